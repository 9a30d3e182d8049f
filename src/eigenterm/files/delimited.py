"""Rows of separated text. The `csv` module splits them; this keeps a stray quote from swallowing rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee

from eigenterm.core.errors import UserError
from eigenterm.files.archives import MAX_LINE_BYTES, SourceFile
from eigenterm.files.decoding import text_lines

WHOLE_LINE = "\x1f"  # a separator that no text holds, for a list of one value a line
SEPARATORS = (WHOLE_LINE, "\t", ",", ";", "|")
MAX_LINES_IN_ROW = 10_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


def split_rows(file: SourceFile, separator: str, width: int | None) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and cells. A blank line has no cells.

    A quote that does not close as CSV requires is an ordinary character.
    """
    lines, number, read_again = text_lines(file), 1, 0
    cells: list[str] | None
    while line := next(lines, ""):
        if '"' not in line:
            cells, line_count = _plain(line, separator), 1
        else:
            cells, line_count = _quoted_row(line, (), separator)
        if cells is None:  # the quote does not close on this line
            lines, ahead, again = tee(lines, 3)
            cells, line_count = _quoted_row(line, islice(ahead, MAX_LINES_IN_ROW), separator)
            if cells is not None and _are_rows([line, *islice(again, line_count - 1)], separator, width):
                if separator in ",;":
                    raise UserError(
                        f"A quote on line {number:,} of {file.label} closes {line_count - 1:,} lines later, "
                        "and those look like rows. Remove the quote; if they are one cell, save as xlsx."
                    )
                cells = None
            del ahead, again  # or they would hold every later line in memory
            if cells is None:
                if (read_again := read_again + line_count) > 100 * (number + MAX_LINES_IN_ROW):
                    raise UserError(f"{file.label} has quotes that never close, near line {number:,}.")
                cells, line_count = _with_stray_quotes(line, separator, width), 1
            for _ in range(line_count - 1):
                next(lines)
        yield number, cells
        number += line_count


def _plain(line: str, separator: str) -> list[str]:
    return line.rstrip("\r\n").split(separator) if separator in line or not line.isspace() else []


def _with_stray_quotes(line: str, separator: str, width: int | None) -> list[str]:
    lenient = next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True))
    cells = _plain(line, separator)
    return lenient if len(cells) > len(lenient) == width else cells


def _quoted_row(line: str, later: Iterable[str], separator: str) -> tuple[list[str] | None, int]:
    """The strictly quoted row that starts at `line`, if there is one, and how many lines were read."""
    spaced = f'{separator} "' in line and f'{separator}"' not in line.replace(f'{separator} ""', "")
    reader = csv.reader(chain([line], later), delimiter=separator, strict=True, skipinitialspace=spaced)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None, reader.line_num


def _are_rows(lines: list[str], separator: str, width: int | None) -> bool:
    """Whether the lines between two quotes are each a whole row, and not one cell's paragraphs."""
    if len(lines) == 1 or not width or width == 1:
        return False
    rows = [_plain(line, separator) for line in lines if not line.isspace()]
    if separator in "\t|":  # prose has none of these
        return all(len(cells) == width for cells in rows)
    if any(len(cells) < width for cells in rows):
        return False
    # Prose has commas, but its lines do not all start or end with the same kind of value.
    starts = {(_shape(cells[0]), cells[1].startswith(" ")) for cells in rows}
    ends = {_shape(cells[-1]) for cells in rows}
    return len(starts) == 1 or (len(ends) == 1 and all(cells[-1][:1].strip() for cells in rows))


def _shape(cell: str) -> str:
    """`A-17` and `BC-204` both give `a-9`."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell))
