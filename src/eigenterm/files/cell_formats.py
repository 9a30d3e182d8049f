"""Which number format each cell of a sheet has, in each kind of workbook."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any

from lxml import etree

from eigenterm.files.number_formats import general, shown

Formats = dict[tuple[int, int], Callable[[float], str]]  # by row and column, from 0

_BUILT_IN_FORMATS = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_RECORD_HEADER = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_CELLS = range(1, 12)
_SHORT_CELLS = range(12, 19)  # these give no column, and follow the cell before


class _Record(IntEnum):
    """Kinds of record in a binary workbook (MS-XLSB, section 2.3)."""

    ROW = 0
    FORMAT = 44
    STYLE = 47
    SHEET = 156
    START_OF_CELL_STYLES = 617


def _elements(archive: zipfile.ZipFile, part: str, tag: str) -> Iterator[Any]:
    """Each element of a name, emptied once it has been used."""
    with archive.open(part) as stream:
        for _, element in etree.iterparse(stream, tag=f"{{*}}{tag}", resolve_entities=False):
            yield element
            element.clear()


def _attributes(element: Any) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _by_style(format_ids: list[str], own: dict[str, str]) -> dict[int, Callable[[float], str]]:
    """How each style that has a format for numbers shows them."""
    codes = _BUILT_IN_FORMATS | {key: code for key, code in own.items() if re.search("[0#?]", code)}
    return {style: partial(shown, codes[key]) for style, key in enumerate(format_ids) if key in codes}


def _linked_part(archive: zipfile.ZipFile, owner: str, link_id: str) -> str:
    links = _elements(archive, f"xl/_rels/{owner}.rels", "Relationship")
    target = {link.get("Id"): link.get("Target", "") for link in links}[link_id]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def xlsx_formats(archive: zipfile.ZipFile, sheet: str) -> Formats:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    own = {
        each.get("numFmtId"): each.get("formatCode", "")
        for each in _elements(archive, "xl/styles.xml", "numFmt")
    }
    styles = [
        style.get("numFmtId") for each in _elements(archive, "xl/styles.xml", "cellXfs") for style in each
    ]
    by_style = {str(number): show for number, show in _by_style(styles, own).items()}
    if not by_style:
        return {}
    ids = {
        each.get("name"): _attributes(each)["id"] for each in _elements(archive, "xl/workbook.xml", "sheet")
    }
    formats: Formats = {}
    row = -1
    for cells in _elements(archive, _linked_part(archive, "workbook.xml", ids[sheet]), "row"):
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


def xlsb_formats(archive: zipfile.ZipFile, sheet: str) -> Formats:
    own: dict[str, str] = {}
    styles: list[str] = []
    for kind, data in _records(archive, "xl/styles.bin") if "xl/styles.bin" in archive.namelist() else ():
        if kind == _Record.FORMAT:
            own[str(_number(data[:2]))] = _wide_text(data[2:])
        elif kind == _Record.START_OF_CELL_STYLES:
            styles.clear()  # those so far were named styles
        elif kind == _Record.STYLE:
            styles.append(str(_number(data[2:4])))
    by_style = _by_style(styles, own)
    sheets = (data[8:] for kind, data in _records(archive, "xl/workbook.bin") if kind == _Record.SHEET)
    ids = {_wide_text(data[4 + 2 * _number(data[:4]) :]): _wide_text(data) for data in sheets}
    formats: Formats = {}
    row = column = 0
    for kind, data in _records(archive, _linked_part(archive, "workbook.bin", ids[sheet])):
        if kind == _Record.ROW:
            row, column = _number(data[:4]), -1
        elif kind in _CELLS or kind in _SHORT_CELLS:
            column, style = (_number(data[:4]), data[4:7]) if kind in _CELLS else (column + 1, data[:3])
            if show := by_style.get(_number(style)):
                formats[row, column] = show
    return formats


def _records(archive: zipfile.ZipFile, part: str) -> Iterator[tuple[int, bytes]]:
    """Each record's kind and data. Kind and size have seven bits in each byte; the eighth means "more"."""
    content, at = archive.read(part), 0
    while at < len(content):
        if not (header := _RECORD_HEADER.match(content, at)):
            raise ValueError
        kind, size = map(_seven_bit_number, header.groups())
        at = header.end() + size
        yield kind, content[header.end() : at]


@lru_cache(maxsize=4096)
def _seven_bit_number(data: bytes) -> int:
    return sum((byte & 127) << 7 * place for place, byte in enumerate(data))


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _wide_text(data: bytes) -> str:
    return str(data[4 : 4 + 2 * _number(data[:4])], "utf-16-le")


def xls_formats(content: bytes, name: str) -> Formats:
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


def ods_formats(archive: zipfile.ZipFile, sheet: str) -> Formats:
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
