"""Printing results on standard output."""

import io
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenterm.core.errors import UserError
from eigenterm.core.progress import INERT
from eigenterm.files.export import Row, flatten, write_csv, write_csv_tables, write_jsonl

if TYPE_CHECKING:
    import pyarrow as pa

# Escape codes in users' text would otherwise drive the terminal.
_CONTROL_TO_SPACE = dict.fromkeys([*range(32), *range(127, 160)], " ")
_CONTROL_TO_ESCAPE = {code: f"\\u{code:04x}" for code in range(127, 160)}  # JSON escapes the others itself

MOST_WRAPPED_ROWS = 500  # Rich lays out about 3,000 rows a second
WIDEST_PADDING = 80


class Format(StrEnum):
    table = "table"
    csv = "csv"
    jsonl = "jsonl"


FormatOption = Annotated[
    Format, typer.Option("--format", help="How to print the result.", case_sensitive=False)
]


class _Translated(io.StringIO):
    """Standard output, with control characters replaced."""

    def __init__(self, table: dict[int, str]) -> None:
        super().__init__()
        self._table = table

    def write(self, text: str) -> int:
        return sys.stdout.write(text if text[:-1].isprintable() else text.translate(self._table))


def emit(columns: Sequence[str], rows: Iterable[Row], format: Format = Format.table) -> None:
    """Print rows. JSON Lines prints each row whole; the other formats print the named columns."""
    if format is Format.jsonl:
        write_jsonl(_Translated(_CONTROL_TO_ESCAPE), rows)
    elif format is Format.csv:
        write_csv(_Translated(INERT), columns, rows)
    else:
        _print_table(columns, rows)


def emit_csv(columns: Sequence[str], tables: Iterable["pa.Table"]) -> None:
    """Print a long result as `emit` would, with no Python object for each row."""
    write_csv_tables(_Translated(INERT), columns, tables)


def refuse_to_replace(source: Path | None, option: str, output: Path | None) -> None:
    """`source` is the file that the user gave `option`."""
    if source and output and source.exists() and output.exists() and output.samefile(source):
        raise UserError(f"--output would replace {option}. Choose another name.")


def printable(value: Any) -> str:
    """A value as one line of inert terminal text."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.1e}"
    return str(flatten(value)).translate(_CONTROL_TO_SPACE)


def _print_table(columns: Sequence[str], rows: Iterable[Row]) -> None:
    header = [printable(column) for column in columns]
    cells = [[printable(row.get(column)) for column in columns] for row in rows]
    # A pipe has no width to fit, and wrapped cells would defeat grep.
    if sys.stdout.isatty() and len(cells) <= MOST_WRAPPED_ROWS:
        _print_wrapped(header, cells)
    else:
        _print_padded(header, cells)


def _print_padded(header: list[str], cells: list[list[str]]) -> None:
    widths = [min(max(map(len, column)), WIDEST_PADDING) for column in zip(header, *cells, strict=True)]
    lines = (header, ["-" * width for width in widths], *cells)
    sys.stdout.writelines("   ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _print_wrapped(header: list[str], cells: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        table.add_column(Text(title), overflow="fold")
    for line in cells:
        table.add_row(*map(Text, line))
    Console().print(table)
