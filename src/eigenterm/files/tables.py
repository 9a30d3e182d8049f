"""The one reader of users' tables: it finds the sheet, the header and our columns, and gives text cells."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile, expand, source_file
from eigenterm.files.export import FORMULA_STARTS
from eigenterm.files.grids import Grid, Row, grids_of

if TYPE_CHECKING:
    import pyarrow as pa

    from eigenterm.files.accounting import Ledger

_GUARDED = tuple(f"'{start}" for start in FORMULA_STARTS)
_INVISIBLE = str.maketrans({"\0": None, "\u200b": None, "\ufeff": None, "\xa0": " ", "\u202f": " "})
_TRUTHS = dict.fromkeys(("yes", "y", "true", "t"), True) | dict.fromkeys(("no", "n", "false", "f"), False)
_LONGEST_NAME = 200
_DECORATION = ("#", "```", "sep=")
_HEADER_WORD = re.compile(r"(?i)(?:\b|_)(?:id|name|text|date|code|number|description)$|^\w+_\w+$")


@dataclass(frozen=True)
class Column:
    """A column that we look for. Letter case, spaces and punctuation in its name do not matter."""

    accepted: tuple[str, ...]  # best first; `|` joins equally good names, of which two are ambiguous
    required: bool = True
    option: str | None = None  # the command-line option that picks it
    chosen: str | None = None  # what the user gave that option

    def matches(self, header: list[str]) -> tuple[int, list[int]]:
        """The rank of the best accepted name in the header, and the columns that have it."""
        if self.chosen in header:
            return 0, [header.index(self.chosen)]
        keys = [header_key(cell) if len(cell) <= _LONGEST_NAME else "" for cell in header]
        tiers = [[self.chosen]] if self.chosen is not None else [tier.split("|") for tier in self.accepted]
        for rank, tier in enumerate(tiers):
            wanted = set(map(header_key, tier)) - {""}
            if found := [index for index, key in enumerate(keys) if key in wanted]:
                return rank, found
        return len(tiers), []

    @property
    def needed(self) -> bool:
        return self.required or self.chosen is not None


class NoSuchColumns(UserError):
    """No row of the file names the columns that we need."""


def header_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def clean(cell: str) -> str:
    """A cell without outer spaces, invisible characters or the guard that our own CSV files add."""
    if not cell.isascii() or "\0" in cell:
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    return unguarded(cell.strip())


def yes_or_no(cell: str) -> bool | None:
    """The meaning of yes/no, true/false or 1/0, however a spreadsheet formatted it."""
    try:
        return {1.0: True, 0.0: False}.get(float(cell.replace(",", ".")))
    except ValueError:
        return _TRUTHS.get(header_key(cell))


def listed(cell: str) -> list[str]:
    """The values of a cell that joins several with `|`."""
    return [value for part in cell.split("|") if (value := part.strip())]


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith(_GUARDED) else cell


@dataclass(frozen=True)
class Table:
    file: SourceFile
    grid: Grid
    start: int  # how many of the grid's rows come before the data
    header: list[str]  # the user's names, made unique
    positions: dict[str, int]  # of those of our columns that the table has

    @property
    def label(self) -> str:
        return self.file.label if self.grid.sheet is None else f"{self.file.label} [{self.grid.sheet}]"

    def rows(self, ledger: "Ledger | None" = None, keep_blank: bool = False) -> Iterator[Row]:
        """Each data row's line number and its cells as saved, one for each column of the header.

        A row with too many cells is an error, or with a ledger is set aside. The ledger is told of
        every row that is not yielded; the caller accounts for the others.
        """
        width = len(self.header)
        # Files that were joined end to end repeat their header. `keep_blank` wants every row in its place.
        repeat = None if keep_blank or width == 1 else self.grid.head[self.start - 1][1]
        for count, (line, cells) in enumerate(self.grid.rows(width)):
            if count < self.start:
                if ledger and line:
                    ledger.add(self.label, "filtered_out", "header or title", first_line=line)
            elif not "".join(cells).strip() or (cells[0].strip() == "```" and len(cells) == 1):
                if keep_blank:
                    yield line, [""] * width
                elif ledger:
                    ledger.add(self.label, "filtered_out", "empty row", first_line=line)
            elif repeat and cells[1:] == repeat[1:] and clean(cells[0]) == clean(repeat[0]):
                if ledger:
                    ledger.add(self.label, "filtered_out", "header or title", first_line=line)
            elif len(cells) == width:
                yield line, cells
            elif not "".join(cells[width:]).strip():
                yield line, cells[:width] + [""] * (width - len(cells))
            elif ledger:
                ledger.add(self.label, "set_aside", "more cells than the header has", first_line=line)
            else:
                raise UserError(
                    f"Line {line:,} of {self.label} has {len(cells)} cells but the header has {width}. "
                    f"Put quotes around a value that holds {self.grid.separator!r}."
                )

    def records(self, ledger: "Ledger | None" = None) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line number and the cleaned cells of our columns. A column that is absent has no key."""
        for line, cells in self.rows(ledger):
            yield line, {name: clean(cells[index]) for name, index in self.positions.items()}

    def batches(self, ledger: "Ledger | None" = None, size: int = 8192) -> "Iterator[pa.RecordBatch]":
        """`records` as Arrow batches, with the line number in the column `line`."""
        import pyarrow as pa

        rows = self.rows(ledger)
        while batch := list(islice(rows, size)):
            columns: dict[str, Any] = {
                name: pa.array([clean(cells[index]) for _, cells in batch], pa.string())
                for name, index in self.positions.items()
            }
            yield pa.record_batch({"line": pa.array([line for line, _ in batch], pa.int64()), **columns})


def table_file(source: Path | SourceFile) -> SourceFile:
    """The file itself, or the only file in a zip."""
    file = source_file(source) if isinstance(source, Path) else source
    members = list(islice(expand(file), 2))
    if len(members) != 1:
        raise UserError(f"{file.label} must hold exactly one table. Unpack it and name the file.")
    return members[0]


def read_table(
    source: Path | SourceFile,
    columns: Mapping[str, Column],
    sheet: str | None = None,
    sheet_option: str | None = None,
) -> Table:
    """The table that has our columns. Of several such sheets, the one that has most of them."""
    tables = find_tables(source, columns, sheet)
    most = max(len(table.positions) for table in tables)
    best = [table for table in tables if len(table.positions) == most]
    if len(best) > 1:
        names = ", ".join(str(table.grid.sheet) for table in best)
        fix = f"Choose one with {sheet_option}." if sheet_option else "Save the one you mean on its own."
        raise UserError(f"Several sheets of {best[0].file.label} could be the table: {names}. {fix}")
    return best[0]


def find_tables(
    source: Path | SourceFile, columns: Mapping[str, Column], sheet: str | None = None
) -> list[Table]:
    """One table for each sheet that has the columns we need. Raises `NoSuchColumns` if none has."""
    file = table_file(source)
    grids = _chosen_sheet(file, grids_of(file), sheet)
    headed = [(grid, row) for grid in grids if (row := _header_row(grid, columns)) is not None]
    if not headed:
        raise _missing(file, grids, columns)
    if grids[0].separator:
        headed = [max(headed, key=lambda pair: _fit(pair[0].head[pair[1]][1], columns))]
    return [_table(file, grid, row, columns) for grid, row in headed]


def _chosen_sheet(file: SourceFile, grids: list[Grid], sheet: str | None) -> list[Grid]:
    names = [grid.sheet for grid in grids if grid.sheet is not None]
    if sheet is None or not names:
        return grids
    chosen = [grid for grid in grids if str(grid.sheet).strip().casefold() == sheet.strip().casefold()]
    if not chosen:
        raise UserError(f"{file.label} has no sheet named {sheet}. Its sheets are: {', '.join(names)}.")
    return chosen


def _fit(header: list[str], columns: Mapping[str, Column]) -> tuple[int, int]:
    return sum(bool(column.matches(header)[1]) for column in columns.values()), len(header)


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_decoration(cells: list[str]) -> bool:
    """Whether a row above a table is blank, a comment, a code fence or Excel's separator hint."""
    return not filled(cells) or cells[0].startswith(_DECORATION)


def _header_row(grid: Grid, columns: Mapping[str, Column]) -> int | None:
    rows = [cells for _, cells in grid.head[: 1 if grid.keyed else None]]
    candidates = []
    for index, cells in enumerate(rows):
        ranks = {name: rank for name, column in columns.items() for rank, at in [column.matches(cells)] if at}
        if not ranks or any(column.needed and name not in ranks for name, column in columns.items()):
            continue
        if len(ranks) > 1 or 0 in ranks.values() or _is_shaped_like_header(rows, index):
            candidates.append(index)
    if not candidates:
        return None
    # A title can be one of our names too: "Diagnosis" above "Patient, Diagnosis".
    first = candidates[0]
    wider = (index for index in candidates if index <= first + 3 and filled(rows[index]) > 1)
    return next(wider, first)


def _is_shaped_like_header(rows: list[list[str]], index: int) -> bool:
    """In a list, "diagnosis" halfway down is a phrase, and so is "diagnosis, deferred" at the top."""
    above = [filled(cells) for cells in rows[:index] if not is_decoration(cells)]
    below = [len(cells) > 1 for cells in rows[index + 1 :] if filled(cells)]
    if len(rows[index]) == 1:
        return not above
    return filled(rows[index]) > max(above, default=0) and (2 * sum(below) > len(below) or not below)


def _table(file: SourceFile, grid: Grid, row: int, columns: Mapping[str, Column]) -> Table:
    cells = grid.head[row][1]
    header = _unique_names(cells)
    positions = {}
    for name, column in columns.items():
        _, found = column.matches(header if column.chosen else cells)
        if len(found) > 1:
            choices = ", ".join(header[index] for index in found)
            fix = f"Choose one with {column.option}." if column.option else f"Name only one of them {name}."
            raise UserError(f"Several columns of {file.label} could be the {name}: {choices}. {fix}")
        if found:
            positions[name] = found[0]
    return Table(file, grid, row + 1, header, positions)


def _unique_names(cells: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, start=1):
        name = clean(cell) or unnamed(number)
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def unnamed(number: int) -> str:
    """What we call a column whose header cell is empty."""
    return f"column {number}"


def _missing(file: SourceFile, grids: list[Grid], columns: Mapping[str, Column]) -> NoSuchColumns:
    headers = [(grid, header) for grid in grids if (header := _likely_header(grid))]
    if not headers:
        return NoSuchColumns(f"{file.label} is empty.")
    grid, header = max(headers, key=lambda pair: _fit(pair[1], columns))
    lacking = [(name, c) for name, c in columns.items() if c.needed and not c.matches(header)[1]]
    name, column = (lacking or list(columns.items()))[0]
    lack = f"{file.label} has no column {column.chosen or name}"
    is_header = _fit(header, columns)[0] or (column.option and _heads_its_columns(header, grid))
    if not is_header or not _looks_like_names(header):
        needed = " and ".join(c.chosen or name for name, c in columns.items() if c.needed)
        other = f", or choose another column with {column.option}" if column.option else ""
        return NoSuchColumns(f"{lack}. Give it a header row that names {needed}{other}.")
    names = ", ".join(clean(cell) for cell in header[:50] if cell.strip())
    fix = f"Choose one with {column.option}." if column.option else f"Name one of them {name}."
    return NoSuchColumns(f"{lack}. Its columns are: {names}. {fix}")


def _likely_header(grid: Grid) -> list[str] | None:
    """The first row that is more than half as full as the fullest."""
    fullest = max((filled(cells) for _, cells in grid.head), default=0)
    return next((cells for _, cells in grid.head if 2 * filled(cells) > fullest), None)


def _heads_its_columns(cells: list[str], grid: Grid) -> bool:
    """Whether something shows a row to be a header, though it has none of our names."""
    if grid.keyed or any(map(_HEADER_WORD.search, cells)):
        return True
    rows = [row for _, row in grid.head if len(row) == len(cells) and filled(row)]
    digits = [[bool(re.search(r"\d", cell)) for cell in column] for column in zip(*rows, strict=True)]
    return len(rows) > 2 and any(not first and all(below) for first, *below in digits)


def _looks_like_names(cells: list[str]) -> bool:
    """Whether a row may be quoted in a message: with no header, the first row is the user's own text."""
    names = [clean(cell) for cell in cells if cell.strip()]
    return all(
        len(name) <= 60 and len(name.split()) <= 6 and name.isprintable() for name in names
    ) and not any(name.isdecimal() for name in names[:2])
