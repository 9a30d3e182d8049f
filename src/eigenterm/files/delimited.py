"""Rows of separated text. The `csv` module splits them; this keeps a stray quote from swallowing rows."""

import csv
import re
from collections.abc import Iterator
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
    while line := next(lines, ""):
        cells = line.rstrip("\r\n").split(separator) if separator in line or not line.isspace() else []
        line_count = 1
        if '"' in line:
            lines, ahead, again = tee(lines, 3)
            quoted, read = _quoted_row(line, ahead, separator)
            taken = [line, *islice(again, read - 1)]
            del ahead, again  # or they would hold every later line in memory
            if quoted is not None and not _are_rows(taken, separator, width):
                cells, line_count = quoted, read
            elif quoted is not None and separator in ",;":
                raise UserError(
                    f"A quote on line {number:,} of {file.label} closes only on line {number + read - 1:,}, "
                    "and those lines look like rows. Remove the quote; if they are one cell, save as xlsx."
                )
            elif (read_again := read_again + read) > 100 * (number + MAX_LINES_IN_ROW):
                raise UserError(f"{file.label} has quotes that never close, near line {number:,}.")
            elif width and len(cells) > width:
                lenient = next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True))
                cells = lenient if len(lenient) == width else cells
            for _ in range(line_count - 1):
                next(lines)
        yield number, cells
        number += line_count


def _quoted_row(line: str, later: Iterator[str], separator: str) -> tuple[list[str] | None, int]:
    """The strictly quoted row that starts at `line`, if there is one, and how many lines were read."""
    spaced = f'{separator} "' in line and f'{separator}"' not in line.replace(f'{separator} ""', "")
    lines = chain([line], islice(later, MAX_LINES_IN_ROW))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None, reader.line_num


def _are_rows(lines: list[str], separator: str, width: int | None) -> bool:
    """Whether the lines between two quotes are each a whole row, and not one cell's paragraphs."""
    if len(lines) == 1 or not width or width == 1:
        return False
    rows = [line.rstrip("\r\n").split(separator) for line in lines if not line.isspace()]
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
