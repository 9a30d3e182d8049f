"""Rows of separated text, whether it follows CSV's quoting or holds stray quotes."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator

from eigenterm.core.errors import UserError
from eigenterm.files.archives import MAX_LINE_BYTES

WHOLE_LINE = "\x1f"  # a separator that no text holds, for a list of one value a line
SEPARATORS = (WHOLE_LINE, "\t", ",", ";", "|")
MAX_LINES_IN_ROW = 10_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


def split_rows(
    lines: Iterable[str], separator: str, width: int | None, label: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and cells. A blank line has no cells.

    A quote that does not close as CSV requires is an ordinary character, so it never swallows later rows.
    """
    source = _Rewindable(lines)
    number = 1
    for line in source:
        taken = [line]
        if '"' not in line:
            cells = _plain(line, separator) if separator in line or not line.isspace() else []
        else:
            quoted = _quoted(taken, source, separator)
            if quoted is None or _are_rows(taken, separator, width):
                source.rewind(taken[1:])
                if source.rewound > 100 * (number + MAX_LINES_IN_ROW):
                    raise UserError(f"{label} has quotes that never close, near line {number:,}.")
                del taken[1:]
                quoted = _with_stray_quotes(line, separator, width)
            cells = quoted
        yield number, cells
        number += len(taken)


class _Rewindable:
    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._again: deque[str] = deque()
        self.rewound = 0

    def __iter__(self) -> Iterator[str]:
        while line := (self._again.popleft() if self._again else next(self._lines, "")):
            yield line

    def rewind(self, lines: list[str]) -> None:
        self._again.extendleft(reversed(lines))
        self.rewound += len(lines)


def _plain(line: str, separator: str) -> list[str]:
    return line.rstrip("\r\n").split(separator)


def _quoted(taken: list[str], source: _Rewindable, separator: str) -> list[str] | None:
    """The strictly quoted row that starts at `taken[0]`. Further lines that it reads join `taken`."""

    def lines() -> Iterator[str]:
        yield taken[0]
        for line in source:
            taken.append(line)
            yield line
            if len(taken) == MAX_LINES_IN_ROW:
                return

    spaced = f'{separator} "' in taken[0] and f'{separator}"' not in taken[0].replace(f'{separator} ""', "")
    try:
        return next(csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=spaced))
    except csv.Error:
        return None


def _are_rows(lines: list[str], separator: str, width: int | None) -> bool:
    """Whether the lines between two quotes are each a whole row. Prose has commas, but not tabs or pipes."""
    if len(lines) == 1 or separator not in "\t|" or not width or width == 1:
        return False
    return all(line.count(separator) == width - 1 for line in lines if not line.isspace())


def _with_stray_quotes(line: str, separator: str, width: int | None) -> list[str]:
    cells = _plain(line, separator)
    if width is None or len(cells) <= width:
        return cells
    lenient = next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True))
    return lenient if len(lenient) == width else cells
