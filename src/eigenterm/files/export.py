"""Writing tables for people and programs. Users' text stays text: no cell becomes a formula."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, Any

from eigenterm.core.errors import UserError
from eigenterm.core.parallel import run_in_threads
from eigenterm.files.writing import whole_file

if TYPE_CHECKING:
    import pyarrow as pa

Row = Mapping[str, Any]

XLSX_ROWS = 1_048_575
XLSX_CELL_CHARACTERS = 32_767
_NESTED = (list, tuple, dict)
_PLAIN_CELL = r'^[[:alnum:]][^,"\r\n]*$'  # which needs neither a guard nor quotes
_PLAIN_FLOAT = r"^-?([1-9]\d*\.|0\.0{0,3}[1-9])\d*$"  # which Arrow and Python spell alike


def flatten(value: Any) -> Any:
    """A value fit for one cell: a list of scalars is `|`-joined, and anything deeper is JSON."""
    if not isinstance(value, _NESTED):
        return value
    if isinstance(value, dict) or any(isinstance(item, dict | list) for item in value):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "|".join(map(str, value))


def _csv_cell(value: Any) -> Any:
    if value is None or (type(value) is str and value[:1].isalnum()):  # as nearly every cell is
        return value
    value = flatten(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and is_like_formula(value) and not _is_number(value):
        return f"'{value}"
    return value


def is_like_formula(text: str) -> bool:
    return text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))


def _is_number(text: str) -> bool:
    return text[0] in "+-" and text[1:].replace(".", "", 1).isdecimal()


def write_csv(stream: IO[str], columns: Sequence[str], rows: Iterable[Row], delimiter: str = ",") -> None:
    # Told to end its lines with LF alone, the writer would leave a CR inside a cell unquoted.
    lines = SimpleNamespace(write=lambda line: stream.write(line.removesuffix("\r\n") + "\n"))
    writer = csv.writer(lines, delimiter=delimiter)
    writer.writerow(map(_csv_cell, columns))
    writer.writerows([_csv_cell(row.get(column)) for column in columns] for row in rows)


def write_csv_tables(stream: IO[str], columns: Sequence[str], tables: Iterable["pa.Table"]) -> None:
    """The text of `write_csv` for two or more columns, made a column at a time, which is much quicker."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def text_of(batch: pa.RecordBatch) -> str:
        lines = pc.binary_join_element_wise(*(_csv_column(batch[name]) for name in columns), ",")
        return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_py() + "\n"

    write_csv(stream, columns, [])
    batches = (batch for table in tables for batch in table.to_batches() if len(batch))
    for text in run_in_threads(text_of, batches):
        stream.write(text)


def _csv_column(column: "pa.Array") -> "pa.Array":
    """Python sees each distinct value once, unless it is a plain number or plain text."""
    import pyarrow as pa
    import pyarrow.compute as pc

    writer = csv.writer(SimpleNamespace(write=lambda line: line.removesuffix("\r\n")))

    def each_distinct(values: pa.Array, write: Callable[[Any], str]) -> pa.Array:
        encoded = values.dictionary_encode()
        cells = pa.array(list(map(write, encoded.dictionary.to_pylist())), pa.string())
        return cells.take(encoded.indices).fill_null("")

    def guarded(value: Any) -> str:
        return writer.writerow([_csv_cell(value)])

    if pa.types.is_integer(column.type):
        return column.cast(pa.string()).fill_null("")
    if column.type not in (pa.string(), pa.large_string(), pa.float64()):
        return each_distinct(column, guarded)
    texts = column.cast(pa.string()).fill_null("")
    plain = _PLAIN_FLOAT if column.type == pa.float64() else _PLAIN_CELL
    special = pc.invert(pc.match_substring_regex(texts, f"^$|{plain}"))
    return pc.replace_with_mask(texts, special, each_distinct(column.filter(special), guarded))


def write_jsonl(stream: IO[str], rows: Iterable[Row]) -> None:
    stream.writelines(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)


def write_xlsx(stream: IO[bytes], columns: Sequence[str], rows: Iterable[Row]) -> None:
    import xlsxwriter

    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd",
        "remove_timezone": True,
        "in_memory": True,
    }
    with xlsxwriter.Workbook(stream, options) as book:
        sheet = book.add_worksheet()
        # Left to itself, XlsxWriter turns "{=...}" into an array formula whatever the options say.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        bold = book.add_format({"bold": True})
        sheet.write_row(0, 0, columns, bold)
        sheet.freeze_panes(1, 0)
        continued: dict[
            str, int
        ] = {}  # text that is too long for a cell goes on in columns added at the right
        for number, row in enumerate(rows, start=1):
            if number > XLSX_ROWS:
                raise UserError(f"A worksheet holds {XLSX_ROWS:,} rows. Write a .csv file instead.")
            for place, column in enumerate(columns):
                if (value := flatten(row.get(column))) in (None, ""):
                    continue
                first, *rest = _cell_sized(value)
                sheet.write(number, place, first)
                for part, text in enumerate(rest, start=2):
                    header = f"{column} (part {part})"
                    added = continued.setdefault(header, len(columns) + len(continued))
                    sheet.write_string(0, added, header, bold)
                    sheet.write_string(number, added, text)


def _cell_sized(value: Any) -> list[Any]:
    if not isinstance(value, str) or len(value) <= XLSX_CELL_CHARACTERS:
        return [value]
    return [value[at : at + XLSX_CELL_CHARACTERS] for at in range(0, len(value), XLSX_CELL_CHARACTERS)]


def write_file(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write a table in the format that the path's ending names. The file appears whole or not at all."""
    ending = path.suffix.lower()
    if ending not in (".csv", ".tsv", ".jsonl", ".xlsx"):
        raise UserError(f"Cannot write {path}: its name must end in .csv, .tsv, .jsonl or .xlsx.")
    with whole_file(path) as binary:
        if ending == ".xlsx":
            return write_xlsx(binary, columns, rows)
        with io.TextIOWrapper(binary, encoding="utf-8", newline="") as text:
            if ending == ".jsonl":
                return write_jsonl(text, rows)
            return write_csv(text, columns, rows, "," if ending == ".csv" else "\t")
