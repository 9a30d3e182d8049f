"""Each table format as rows of text cells. `tables.py` finds the header and the columns in them."""

import datetime
import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import text_lines
from eigenterm.files.delimited import SEPARATORS, split_rows
from eigenterm.files.export import flatten

Row = tuple[int, list[str]]  # the line or row number as the user's editor shows it, and the cells

HEAD_ROWS = 60
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Grid:
    """One way to read a file: a sheet of a workbook, or text split at one separator."""

    rows: Callable[[int | None], Iterator[Row]]  # takes the header's width, once that is known
    sheet: str | None = None
    separator: str | None = None
    keyed: bool = False  # the format names its columns: they are row 0, and every later row is data

    @cached_property
    def head(self) -> list[Row]:
        return list(islice(self.rows(None), HEAD_ROWS))


def grids_of(file: SourceFile) -> list[Grid]:
    """The readings of a file, by its content and not its name."""
    signature = file.head(8)
    if signature.startswith(b"PAR1"):
        return [Grid(lambda width: _parquet_rows(file), keyed=True)]
    if signature.startswith(_WORKBOOK_SIGNATURES):
        return _sheets(file)
    if (signature and file.suffix in (".xlsx", ".parquet")) or signature.startswith(b"%PDF"):
        raise UserError(f"{file.label} is not a table that we can read. Save it as CSV or xlsx.")
    lines = partial(text_lines, file)
    start = "".join(line.strip()[:100] for line in islice(lines(), 5)).replace(" ", "")
    if start.startswith(('{"', '[{"')) or (start and file.suffix in (".jsonl", ".ndjson", ".json")):
        records = partial(_json_array if start.startswith("[") else _json_lines, file, lines)
        keys = list(dict.fromkeys(chain.from_iterable(record for _, record in records())))
        return [Grid(lambda width: _record_rows(keys, records()), keyed=True)]

    def split(separator: str, width: int | None) -> Iterator[Row]:
        return split_rows(lines(), separator, width, file.label)

    return [Grid(partial(split, separator), separator=separator) for separator in SEPARATORS]


def cell_text(value: Any) -> str:
    """A typed cell as the user would type it, so that the id 123 does not become 123.0."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(flatten(value))


def _sheets(file: SourceFile) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def rows(sheet: Any, width: int | None) -> Iterator[Row]:
        if sheet.start is not None:
            for number, row in enumerate(sheet.iter_rows(), start=1):
                cells = list(map(cell_text, row))
                yield number, cells if any(cells) else []

    with file.open() as stream:
        content = io.BytesIO(stream.read())
    try:
        book = CalamineWorkbook.from_filelike(content)
        return [
            Grid(partial(rows, book.get_sheet_by_name(sheet.name, load_merged_cells=False)), sheet=sheet.name)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except CalamineError:
        raise UserError(
            f"{file.label} is damaged, locked, too vast or not a workbook. Save it as CSV."
        ) from None


def _parquet_rows(file: SourceFile) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def texts(column: pa.Array) -> list[str]:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            return [text or "" for text in column.to_pylist()]
        return list(map(cell_text, column.to_pylist()))

    with file.open() as stream:
        try:
            table = pq.ParquetFile(stream, pre_buffer=False)
            yield 0, table.schema_arrow.names
            batches = table.iter_batches(2048, use_threads=False)
            rows = chain.from_iterable(zip(*map(texts, batch.columns), strict=True) for batch in batches)
            yield from enumerate(map(list, rows), start=1)
        except pa.ArrowInvalid:
            raise UserError(f"{file.label} is a Parquet file that is cut short or damaged.") from None


def _json_lines(file: SourceFile, lines: Callable[[], Iterator[str]]) -> Iterator[tuple[int, dict]]:
    for number, line in enumerate(lines(), start=1):
        if line.strip() and not line.startswith("```"):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise UserError(f"Line {number:,} of {file.label} is not one JSON object.")
            yield number, record


def _json_array(file: SourceFile, lines: Callable[[], Iterator[str]]) -> Iterator[tuple[int, dict]]:
    try:
        records = json.loads("".join(lines()))
    except (ValueError, RecursionError):
        records = [None]
    if not all(isinstance(record, dict) for record in records):
        raise UserError(f"{file.label} is neither a JSON list of objects nor one object a line.")
    return enumerate(records, start=1)


def _record_rows(keys: list[str], records: Iterator[tuple[int, dict]]) -> Iterator[Row]:
    yield 0, keys
    for number, record in records:
        # JSON can spell half of a surrogate pair, which no file can hold.
        yield number, [cell_text(record.get(key)).encode(errors="replace").decode() for key in keys]
