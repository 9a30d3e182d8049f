"""Finding the header among a table's first rows, by the names of the columns that we look for."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

from eigenterm.files.delimited import SEPARATORS
from eigenterm.files.grids import Grid

_LONGEST_NAME = 200
_LONGEST_TITLE = 3  # in rows
_DECORATION = ("#", "```", "sep=")  # a comment, a code fence and Excel's separator hint


@dataclass(frozen=True)
class Column:
    """A column that we look for. Letter case, spaces and punctuation in its name do not matter."""

    accepted: tuple[str, ...]  # best first; `|` joins equally good names, of which two are ambiguous
    required: bool = True
    option: str | None = None  # the option that picks it, as `option` spells it
    chosen: str | None = None  # what the user gave that option
    # Of `words`, a column of codes is the last choice. `ids` and `codes` are mended, as `cells.as_id` says.
    holds: Literal["anything", "words", "ids", "codes"] = "anything"

    @cached_property
    def _ranks(self) -> dict[str, int]:
        tiers = [[self.chosen]] if self.chosen is not None else [tier.split("|") for tier in self.accepted]
        ranks = [(header_key(name), rank) for rank, tier in enumerate(tiers) for name in tier]
        return {key: rank for key, rank in reversed(ranks) if key}

    def matches(self, header: list[str]) -> list[int]:
        """The columns that have the best of the accepted names in the header."""
        if self.chosen in header:
            return [header.index(self.chosen)]
        ranks = [self._ranks.get(header_key(cell)) if len(cell) <= _LONGEST_NAME else None for cell in header]
        best = min(set(ranks) - {None}, default=-1)  # type: ignore[type-var]
        return [index for index, rank in enumerate(ranks) if rank == best]

    @property
    def needed(self) -> bool:
        return self.required or self.chosen is not None


class Header(NamedTuple):
    first_row: int  # its place among the grid's rows
    height: int  # 1, or 2 where a name spans several columns that have names of their own below it
    cells: list[str]


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_decoration(cells: list[str]) -> bool:
    return not filled(cells) or cells[0].startswith(_DECORATION)


def named_in(cells: list[str], columns: Collection[Column]) -> int:
    """How many of our columns a row names."""
    return sum(bool(column.matches(cells)) for column in columns)


def find_header(grid: Grid, columns: Collection[Column]) -> Header | None:
    rows = [cells for _, cells in grid.head[: 1 if grid.keyed else None]]
    needed = [column for column in columns if column.needed]
    candidates = []
    for index, (cells, below) in enumerate(pairwise([*rows, []])):
        if grid.separator and len(cells) == 1 and set(SEPARATORS) & set(cells[0]):
            continue  # names ignore punctuation, so the row `Diagnosis,,` would pass for a list's header
        stacked = _stacked(cells, below, columns)
        header = Header(index, 2, stacked) if stacked else Header(index, 1, cells)
        count = named_in(header.cells, columns) if named_in(header.cells, needed) == len(needed) else 0
        is_sure = count > 1 or stacked or any(column.chosen for column in columns)
        if count and (is_sure or _is_shaped_like_header(rows, index)):
            candidates.append(header)
    # A title can be one of our names too: "Diagnosis" above "Patient, Diagnosis".
    near = (each for each in candidates if each.first_row <= candidates[0].first_row + _LONGEST_TITLE)
    return max(near, key=lambda each: filled(each.cells) > 1, default=None)


def _stacked(upper: list[str], lower: list[str], columns: Collection[Column]) -> list[str] | None:
    """The names in a two-row header: `Event` above `Type, Text` gives `Event Type, Event Text`."""
    pairs = [(top.strip(), bottom.strip()) for top, bottom in zip_longest(upper, lower, fillvalue="")]
    spans = any(bottom and not top for top, bottom in pairs[1:])
    is_needed_above = any(top and not bottom for top, bottom in pairs) or named_in(upper, columns)
    if filled(upper) < 2 or not spans or not is_needed_above or any(cell[:1].isdigit() for cell in lower):
        return None
    names, group = [], ""
    for top, bottom in pairs:
        group = top or group
        joined = f"{group} {bottom}".strip() if bottom else top
        names.append(bottom if named_in([bottom], columns) > named_in([joined], columns) else joined)
    is_header = any(
        named_in([name], columns) for name, (_, bottom) in zip(names, pairs, strict=True) if bottom
    )
    return names if is_header else None


def _is_shaped_like_header(rows: list[list[str]], index: int) -> bool:
    """In a list, "diagnosis" halfway down is a phrase, and so is "diagnosis, deferred" at the top."""
    above = [filled(cells) for cells in rows[:index] if not is_decoration(cells)]
    below = [len(cells) > 1 for cells in rows[index + 1 :] if filled(cells)]
    if len(rows[index]) > 1 and below and 2 * sum(below) <= len(below):
        return False
    is_alone = len(rows[index]) > 1 and not filled(rows[index][1:])
    if is_alone and 2 * sum(filled(cells) > 1 for cells in rows) > len(rows):
        return False  # alone in the first of several columns, it is a title
    is_under_title = len(above) <= _LONGEST_TITLE and (filled(rows[index]) > 1 or not filled(rows[index - 1]))
    return filled(rows[index]) > max(above, default=0) or is_under_title
