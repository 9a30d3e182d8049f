"""A workbook's sheets. Calamine reads the values; it drops number formats, which `cell_formats.py` finds."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.cell_formats import Formats, ods_formats, xls_formats, xlsb_formats, xlsx_formats
from eigenterm.files.number_formats import general

MAX_BYTES = 1 << 30  # unpacked
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, etree.LxmlError, LookupError, ValueError)


class Workbook:
    def __init__(self, file: SourceFile) -> None:
        self._content = file.read(MAX_BYTES)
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
        except (*_DAMAGE, NotImplementedError, EOFError, OSError):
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
            return xls_formats(self._content, sheet)
        if "content.xml" in self._zip.namelist():
            return ods_formats(self._zip, sheet)
        if "xl/workbook.bin" in self._zip.namelist():
            return xlsb_formats(self._zip, sheet)
        return xlsx_formats(self._zip, sheet)
