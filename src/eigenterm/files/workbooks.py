"""A workbook's sheets. Calamine reads the values; it drops number formats, so those are looked up here."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import Any

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.number_formats import general, shown

MAX_BYTES = 1 << 30  # unpacked
_BUILT_IN_FORMATS = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, etree.LxmlError, LookupError, ValueError)

Formats = dict[tuple[int, int], Callable[[float], str]]  # by row and column, from 0


class Workbook:
    def __init__(self, file: SourceFile) -> None:
        self._content, self._label = file.read(MAX_BYTES), file.label
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(self._content)) if self._content[:2] == b"PK" else None
            if self._zip and sum(part.file_size for part in self._zip.infolist()) > MAX_BYTES:
                raise UserError(f"{file.label} unpacks to over the limit of 1 GB. Save it as CSV.")
            book = CalamineWorkbook.from_filelike(io.BytesIO(self._content))
            self.sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            }
            self._formats = {name: self._formats_of(name) for name in self.sheets}
        except (*_DAMAGE, NotImplementedError, EOFError):
            raise UserError(
                f"{file.label} is damaged, locked, too vast or not a workbook. Save it as CSV."
            ) from None

    def rows(self, name: str) -> Iterator[list[Any]]:
        """A sheet's values, with each number as the text that the sheet shows."""
        sheet, formats = self.sheets[name], self._formats[name]
        if sheet.end is None:
            return
        for row, cells in enumerate(sheet.iter_rows()):
            values: list[Any] = cells
            first_column = sheet.end[1] + 1 - len(values)  # empty columns on the left are not given
            yield [
                formats.get((row, column), general)(value) if type(value) in (int, float) else value
                for column, value in enumerate(values, start=first_column)
            ]

    def _formats_of(self, sheet: str) -> Formats:
        if self._zip is None:
            return _xls_formats(self._content, sheet)
        if "content.xml" in self._zip.namelist():
            return _ods_formats(self._zip, sheet)
        if "xl/workbook.bin" in self._zip.namelist():
            raise UserError(
                f"{self._label} is a binary workbook, whose codes could lose zeros. Save it as xlsx."
            )
        return _xlsx_formats(self._zip, sheet)


def _elements(archive: zipfile.ZipFile, part: str, tag: str) -> Iterator[Any]:
    """Each element of a name, emptied once it has been used."""
    with archive.open(part) as stream:
        for _, element in etree.iterparse(stream, tag=f"{{*}}{tag}", resolve_entities=False):
            yield element
            element.clear()


def _attributes(element: Any) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _xlsx_formats(archive: zipfile.ZipFile, sheet: str) -> Formats:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    own = {
        each.get("numFmtId"): each.get("formatCode", "")
        for each in _elements(archive, "xl/styles.xml", "numFmt")
    }
    codes = _BUILT_IN_FORMATS | {key: code for key, code in own.items() if re.search("[0#?]", code)}
    by_style = {
        str(number): partial(shown, codes[style.get("numFmtId")])
        for styles in _elements(archive, "xl/styles.xml", "cellXfs")
        for number, style in enumerate(styles)
        if style.get("numFmtId") in codes
    }
    if not by_style:
        return {}
    ids = {
        each.get("name"): _attributes(each)["id"] for each in _elements(archive, "xl/workbook.xml", "sheet")
    }
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    target = {link.get("Id"): link.get("Target", "") for link in links}[ids[sheet]]
    formats: Formats = {}
    row = -1
    for cells in _elements(archive, target[1:] if target.startswith("/") else f"xl/{target}", "row"):
        row, column = int(cells.get("r", row + 2)) - 1, -1
        for cell in cells:
            letters = cell.get("r", "").rstrip("0123456789")[:3]
            column = _column_index(letters) if letters else column + 1
            if len(cell) and cell.get("s") in by_style:
                formats[row, column] = by_style[cell.get("s")]
    return formats


@cache
def _column_index(letters: str) -> int:
    """A is 0, Z is 25 and AA is 26."""
    return sum(26**place * (int(letter, 36) - 9) for place, letter in enumerate(reversed(letters))) - 1


def _xls_formats(content: bytes, name: str) -> Formats:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()
        )
        sheet = book.sheet_by_name(name)
    except Exception as error:  # it reports damage in errors of any type
        raise ValueError from error
    by_style = [partial(shown, book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    return {
        (row, column): by_style[cell.xf_index]
        for row in range(sheet.nrows)
        for column, cell in enumerate(sheet.row(row))
        if cell.ctype == xlrd.XL_CELL_NUMBER
    }


def _ods_formats(archive: zipfile.ZipFile, sheet: str) -> Formats:
    """OpenDocument stores the text that it shows, beside the value."""
    formats: Formats = {}
    row = 0
    for cells in _elements(archive, "content.xml", "table-row"):
        if [_attributes(table)["name"] for table in cells.iterancestors("{*}table")] != [sheet]:
            continue
        height, column = int(_attributes(cells).get("number-rows-repeated", 1)), 0
        for cell in cells:
            given = _attributes(cell)
            width = int(given.get("number-columns-repeated", 1))
            if given.get("value-type") in ("float", "percentage", "currency"):
                text = partial(_stored_text, "".join(cell.xpath("*[local-name() = 'p']//text()")))
                formats |= dict.fromkeys(
                    product(range(row, row + height), range(column, column + width)), text
                )
            column += width
        row += height
    return formats


def _stored_text(text: str, value: float) -> str:
    return text if text and "E+" not in text else general(value)
