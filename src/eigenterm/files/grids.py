"""Each table format as rows of text cells. `tables.py` finds the header and the columns in them."""

import datetime
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import NotText, read_text, text_lines
from eigenterm.files.delimited import SEPARATORS, split_rows
from eigenterm.files.export import XLSX_ROWS, flatten

Row = tuple[int, list[str]]  # the line or row number as the user's editor shows it, and the cells

HEAD_ROWS = 60
MAX_COLUMNS = 16_384  # as in a worksheet
MAX_JSON_LIST_BYTES = 1 << 28
CHARACTERS_PER_ROW = 5_000  # on average, in a file whose rows are limited

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(
    r"(?i)<[?!]?(xml|doctype|html|head|body|meta|style|table|div|workbook)|mime-version:|\{\\rtf"
)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class Grid:
    """One way to read a file: a sheet of a workbook, or text split at one separator."""

    rows: Callable[[int | None], Iterator[Row]]  # takes the header's width, once that is known
    sheet: str | None = None
    separator: str | None = None
    keyed: bool = False  # the format names its columns: they are row 0, and every later row is data

    @cached_property
    def head(self) -> list[Row]:
        return [(line, cells[: MAX_COLUMNS + 1]) for line, cells in islice(self.rows(None), HEAD_ROWS)]


def grids_of(file: SourceFile) -> list[Grid]:
    """The readings of a file, by its content and not its name."""
    signature = file.head(8)
    if signature.startswith(b"PAR1"):
        return [Grid(lambda width: _parquet_rows(file), keyed=True)]
    if signature.startswith(_WORKBOOK_SIGNATURES):
        from eigenterm.files.workbooks import Workbook

        book = Workbook(file)
        return [Grid(partial(_sheet_rows, partial(book.rows, name)), sheet=name) for name in book.sheets]
    if (signature and file.suffix in (".xlsx", ".parquet")) or signature.startswith(b"%PDF"):
        raise UserError(f"{file.label} is not a table that we can read. Save it as CSV or xlsx.")
    start = "".join(line.strip()[:100] for line in islice(text_lines(file), 5)).replace(" ", "")
    if "\0" in start[:2]:
        raise NotText(file)
    if _MARKUP.match(start):
        raise UserError(
            f"{file.label} is markup, such as HTML or XML. Open it in a spreadsheet, and save as xlsx."
        )
    if start.startswith(('{"', '[{"')) or (start and file.suffix in (".jsonl", ".ndjson", ".json")):
        objects = partial(_json_list if start.startswith("[") else _json_lines, file)
        keys: dict[str, None] = {}
        for _, names in within_limits(file, ((line, list(each)) for line, each in objects())):
            keys |= dict.fromkeys(names)
        return [Grid(lambda width: _object_rows(list(keys)[: MAX_COLUMNS + 1], objects()), keyed=True)]
    return [Grid(partial(split_rows, file, separator), separator=separator) for separator in SEPARATORS]


def within_limits(
    file: SourceFile, rows: Iterable[Row], header_rows: int = 0, width: int = 0
) -> Iterator[Row]:
    """The rows, up to the file's `most_rows`. A spreadsheet's empty padding is allowed."""
    if file.most_rows is None:
        yield from rows
        return
    filled, size = -header_rows, 0
    for count, (line, cells) in enumerate(rows):
        filled, size = filled + any(cells), size + max(len(cells), width) + sum(map(len, cells))
        if filled > file.most_rows or count > XLSX_ROWS or size > CHARACTERS_PER_ROW * file.most_rows:
            raise UserError(
                f"{file.label} is over the workbench's limit of {file.most_rows:,} rows or "
                f"{CHARACTERS_PER_ROW * file.most_rows:,} characters. The command line takes larger files."
            )
        yield line, cells


def cell_text(value: Any) -> str:
    """A typed cell as the user would type it, so that the id 123 does not become 123.0."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # above that it was rounded
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(flatten(value))


def _sheet_rows(values: Callable[[], Iterator[list[Any]]], width: int | None) -> Iterator[Row]:
    for number, row in enumerate(values(), start=1):
        cells = list(map(cell_text, row))
        yield number, cells if any(cells) else []


def _parquet_rows(file: SourceFile) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with file.open() as stream:
        try:
            table = pq.ParquetFile(stream, pre_buffer=False)
            yield 0, table.schema_arrow.names
            batches = table.iter_batches(2048, use_threads=False)
            rows = chain.from_iterable(
                zip(*(c.to_pylist() for c in batch.columns), strict=True) for batch in batches
            )
            yield from enumerate((list(map(cell_text, row)) for row in rows), start=1)
        except (pa.ArrowException, ValueError, OverflowError):
            raise UserError(f"{file.label} is a Parquet file that is cut short or damaged.") from None


def _json_lines(file: SourceFile) -> Iterator[tuple[int, dict]]:
    for number, line in enumerate(text_lines(file), start=1):
        if line.strip() and not line.startswith("```"):
            try:
                found = json.loads(line)
            except (ValueError, RecursionError):
                found = None
            if not isinstance(found, dict):
                raise UserError(f"Line {number:,} of {file.label} is not one JSON object.")
            yield number, found


def _json_list(file: SourceFile) -> Iterator[tuple[int, dict]]:
    """One object at a time, so that a limit on rows is met before the rest is parsed."""
    text = read_text(file, MAX_JSON_LIST_BYTES).strip()
    parser, at, number = json.JSONDecoder(), 1, 0
    while (at := _BETWEEN_ITEMS.match(text, at).end()) != len(text) - 1 or text[at] != "]":  # type: ignore[union-attr]
        try:
            found, at = parser.raw_decode(text, at)
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise UserError(f"{file.label} is neither a JSON list of objects nor one object a line.")
        yield (number := number + 1), found


def _object_rows(keys: list[str], objects: Iterator[tuple[int, dict]]) -> Iterator[Row]:
    for number, values in chain([(0, dict(zip(keys, keys, strict=True)))], objects):
        # JSON can spell half of a surrogate pair, which no file can hold.
        yield number, [cell_text(values.get(key)).encode(errors="replace").decode() for key in keys]
