"""The one reader of users' tables: it finds the sheet, the header and our columns, and gives text cells."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.files.archives import SourceFile, expand, source_file
from eigenterm.files.cells import Rounded, are_codes, are_whole_numbers, as_id, clean, is_total
from eigenterm.files.decoding import DAMAGED, SMALL_BLOCK_BYTES, encoding_of
from eigenterm.files.grids import MAX_COLUMNS, Grid, Row, grids_of, within_limits
from eigenterm.files.headers import Column, Header, filled, find_header, header_key, is_decoration, named_in

if TYPE_CHECKING:
    import pyarrow as pa

    from eigenterm.files.accounting import Ledger

_ABOUT_THE_DATA = re.compile("codebook|datadictionary|readme|legend|instructions|about")  # names of sheets
_LIKE_A_NAME = re.compile(r"(\D|(?<=[A-Za-z_]{2})\d\d?(?!\d)){1,40}")  # `icd10 code`, but not `A-17`
_ASSUMED = "It is not UTF-8, so it is read as Windows-1252. If accents look wrong, save it as CSV UTF-8."
_NAME_OF_AN_ID = re.compile(r"(?i)(\w+[ _])?id|mrn")


class NoSuchColumns(UserError):
    """No row of the file names the columns that we need."""


@dataclass(frozen=True)
class Table:
    file: SourceFile
    grid: Grid
    start: int  # how many of the grid's rows come before the data
    header: list[str]  # the user's names, made unique
    positions: dict[str, int]  # of those of our columns that the table has
    columns: Mapping[str, Column]
    remarks: tuple[str, ...] = ()  # what was passed over, as sentences

    @property
    def label(self) -> str:
        return self.file.label if self.grid.sheet is None else f"{self.file.label} [{self.grid.sheet}]"

    @property
    def note(self) -> str:
        """Which sheet and columns are read. It quotes only names that we know, or that the user chose."""
        uses: dict[str, str] = {}
        for name, index in self.positions.items():
            if name.isidentifier():  # any other is a column of the user's own, which is only carried along
                uses.setdefault(self.header[index], name)
        columns = [
            name if header_key(name) == header_key(own) else f"“{own}” as {name}"
            for own, name in uses.items()
        ]
        plural = "s" if len(columns) > 1 else ""
        read = f"Read {self.label}, column{plural} {', '.join(columns)}."
        return " ".join([read, *self.remarks, *([_ASSUMED] if self._is_windows_1252 else [])])

    @cached_property
    def _is_windows_1252(self) -> bool:
        if not self.grid.separator or (head := self.file.head(SMALL_BLOCK_BYTES)).isascii():
            return False
        return encoding_of(head, self.file) == "cp1252"

    def _damage(self, line: int) -> str:
        """A note. A byte that Windows-1252 lacks shows that the other accents are misread too."""
        if self._is_windows_1252:
            raise UserError(
                f"Line {line:,} of {self.label} is in neither UTF-8 nor Windows-1252. Save it as CSV UTF-8."
            )
        return f"Line {line:,} of {self.label} is the first with a damaged character ({DAMAGED})."

    def sample(self, index: int) -> list[str]:
        """A column's first cells."""
        return [clean(cells[index]) for _, cells in self.grid.head[self.start :] if index < len(cells)]

    def rows(self, ledger: "Ledger | None" = None, keep_blank: bool = False) -> Iterator[Row]:
        """Each data row's line number and its cells as saved, one for each column of the header.

        It says its `note`, and a row with too many cells is an error. With a ledger, that gets the note
        and every row that is not yielded; the caller accounts for the others.
        `keep_blank` keeps the empty rows that stand for a blank value, but not those that are only spacing.
        """
        tell = ledger.notes.append if ledger else say
        tell(self.note)
        width = len(self.header)
        is_list = sum(name != unnamed(number) for number, name in enumerate(self.header, start=1)) == 1
        # Files that were joined end to end repeat their header.
        repeat = [] if is_list or self.grid.keyed else self.grid.head[self.start - 1][1]
        names = {cell.strip().lower() for cell in repeat} - {""}
        is_sound = True
        blank_lines: list[int] = []  # held back, as those at the end are a spreadsheet's padding
        for count, (line, cells) in enumerate(
            within_limits(self.file, self.grid.rows(width), self.start, width)
        ):
            text = "".join(cells)
            if is_sound and DAMAGED in text:
                tell(self._damage(line))
                is_sound = False
            is_blank = not text.strip() or cells == ["```"]
            may_be_header = not names.isdisjoint(map(str.lower, map(str.strip, cells[:2])))
            if count < self.start or (may_be_header and self._is_header_again(line, cells, repeat)):
                if ledger and line:
                    ledger.add(self.label, "filtered_out", "header or title", first_line=line)
            elif not is_blank and is_total(cells):
                tell(f"Line {line:,} of {self.label} holds totals, and is left out.")
                if ledger:
                    ledger.add(self.label, "filtered_out", "row of totals", first_line=line)
                elif keep_blank:
                    blank_lines.append(line)
            elif is_blank and not (keep_blank and (self.grid.keyed or cells == [""])):  # CSV spells it ""
                if keep_blank and (cells or is_list):
                    blank_lines.append(line)
                elif ledger:
                    ledger.add(self.label, "filtered_out", "empty row", first_line=line)
            elif len(cells) <= width or not "".join(cells[width:]).strip():
                if blank_lines:
                    yield from ((blank, [""] * width) for blank in blank_lines)
                    blank_lines.clear()
                yield line, cells if len(cells) == width else cells[:width] + [""] * (width - len(cells))
            elif ledger:
                ledger.add(self.label, "set_aside", "more cells than the header has", first_line=line)
            else:
                raise UserError(
                    f"Line {line:,} of {self.label} has {len(cells)} cells but the header has {width}. "
                    f"Put quotes around a value that holds {self.grid.separator!r}."
                )

    def _is_header_again(self, line: int, cells: list[str], header: list[str]) -> bool:
        """Raises if the row heads other columns, as the rows below it would be read from the wrong ones."""
        keys, known = ([header_key(cell) for cell in row] for row in (cells, header))
        shared = set(keys) & set(known) - {""}
        if len(shared) < min(2, filled(header)) or 2 * len(shared) <= filled(cells):
            return False
        if all(key in (own, "") for key, own in zip_longest(keys, known, fillvalue="")):
            return True
        raise UserError(
            f"Line {line:,} of {self.label} is a second header, with other columns or another order. "
            "Save the rows from there on as a file of their own."
        )

    def record(self, line: int, cells: list[str]) -> dict[str, str]:
        """The cleaned cells of our columns in one of the `rows`. A column that is absent has no key."""
        found = {name: clean(cells[index]) for name, index in self.positions.items()}
        for name, mend in self._id_menders.items():
            try:
                found[name] = mend(found[name])
            except Rounded:
                raise UserError(
                    f"A spreadsheet has rounded the {name} on line {line:,} of {self.label} to a form like "
                    "1.2E+11. Export the table again with that column as text."
                ) from None
        return found

    def records(self, ledger: "Ledger | None" = None) -> Iterator[tuple[int, dict[str, str]]]:
        return ((line, self.record(line, cells)) for line, cells in self.rows(ledger))

    def batches(self, ledger: "Ledger | None" = None, size: int = 8192) -> "Iterator[pa.RecordBatch]":
        """`records` as Arrow batches, with the line number in the column `line`."""
        import pyarrow as pa

        records = self.records(ledger)
        while batch := list(islice(records, size)):
            columns = {
                name: pa.array([row[name] for _, row in batch], pa.string()) for name in self.positions
            }
            yield pa.record_batch({"line": pa.array([line for line, _ in batch], pa.int64()), **columns})

    @cached_property
    def _id_menders(self) -> dict[str, Callable[[str], str]]:
        return {
            name: partial(
                as_id,
                may_be_dotted=column.holds == "codes"
                and not are_whole_numbers(self.sample(self.positions[name])),
            )
            for name, column in self.columns.items()
            if name in self.positions and column.holds in ("ids", "codes")
        }


def table_file(source: Path | SourceFile) -> SourceFile:
    """The file itself, or the only file in a zip."""
    file = source_file(source) if isinstance(source, Path) else source
    members = list(islice(expand(file), 2))
    if len(members) != 1:
        raise UserError(f"{file.label} must hold exactly one table. Unpack it and name the file.")
    return replace(members[0], most_rows=file.most_rows)


def read_table(
    source: Path | SourceFile,
    columns: Mapping[str, Column],
    sheet: str | None = None,
    sheet_option: str | None = None,
) -> Table:
    """The table that has the columns we need. Raises `NoSuchColumns` if there is none."""
    file = table_file(source)
    every_grid = grids_of(file)
    grids, wanted = data_grids(file, every_grid, sheet), columns.values()
    headed = [(grid, header) for grid in grids if (header := find_header(grid, wanted))]
    if not headed:
        raise _missing(file, grids, columns)
    if len(headed) > 1 and grids[0].sheet is not None:
        names = ", ".join(str(grid.sheet) for grid, _ in headed)
        fix = f"Choose one with {sheet_option}." if sheet_option else "Save the one you mean on its own."
        raise UserError(f"Several sheets of {file.label} could be the table: {names}. {fix}")
    grid, header = max(headed, key=lambda pair: (named_in(pair[1].cells, wanted), len(pair[1].cells)))
    if len(header.cells) > MAX_COLUMNS:
        raise UserError(f"{file.label} has more than the limit of {MAX_COLUMNS:,} columns.")
    remarks = []
    if titles := sum(not is_decoration(cells) for _, cells in grid.head[: header.first_row]):
        remarks.append(f"The header is on line {grid.head[header.first_row][0]}; {titles} above it left out.")
    if sheet is None and (
        others := [each.sheet for each in every_grid if each.sheet != grid.sheet and each.head]
    ):
        remarks.append(f"Sheets not read: {', '.join(map(str, others))}.")
    table = Table(
        file, grid, header.first_row + header.height, _unique(header.cells), {}, columns, tuple(remarks)
    )
    return replace(table, positions=_positions(table, header))


def data_grids(file: SourceFile, grids: list[Grid], sheet: str | None) -> list[Grid]:
    """The chosen sheet, or else the readings that are neither empty nor a codebook."""
    if sheet is not None and grids and grids[0].sheet is not None:
        chosen = [grid for grid in grids if str(grid.sheet).strip().casefold() == sheet.strip().casefold()]
        if not chosen:
            names = ", ".join(str(grid.sheet) for grid in grids)
            raise UserError(f"{file.label} has no sheet named {sheet}. Its sheets are: {names}.")
        grids = chosen
    grids = [grid for grid in grids if any(filled(cells) for _, cells in grid.head)]
    return [grid for grid in grids if not _ABOUT_THE_DATA.fullmatch(header_key(grid.sheet or ""))] or grids


def _positions(table: Table, header: Header) -> dict[str, int]:
    positions = {}
    for name, column in table.columns.items():
        found = column.matches(table.header if column.chosen else header.cells)
        if column.holds == "words" and not column.chosen:
            worded = [
                "" if are_codes(table.sample(index)) else cell for index, cell in enumerate(header.cells)
            ]
            found = column.matches(worded) or found
        if len(found) > 1:
            choices = ", ".join(table.header[index] for index in found)
            fix = f"Choose one with {column.option}." if column.option else f"Name only one of them {name}."
            raise UserError(f"Several columns of {table.label} could be the {name}: {choices}. {fix}")
        if found:
            positions[name] = found[0]
    return positions


def _unique(cells: list[str]) -> list[str]:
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
    """The message may reach a log, so it quotes a row only if that is surely a header, and no patient's."""
    if not grids:
        return NoSuchColumns(f"{file.label} is empty.")
    rows = [(grid, cells) for grid in grids for _, cells in grid.head[: 1 if grid.keyed else 10]]
    grid, cells = max(rows, key=lambda pair: (named_in(pair[1], columns.values()), filled(pair[1])))
    needed = {column.chosen or name: column for name, column in columns.items() if column.needed}
    lacking = [name for name, column in needed.items() if not column.matches(cells)]
    name = next(iter([*lacking, *needed, *columns]))
    option = (needed.get(name) or columns[name]).option
    names = [clean(cell) for cell in cells[:50] if cell.strip()]
    has_known_name = len(lacking) < len(needed) or any(map(_NAME_OF_AN_ID.fullmatch, names))
    if grid.keyed or (has_known_name and len(names) > 1 and all(map(_LIKE_A_NAME.fullmatch, names))):
        fix = f"Choose one with {option}." if option else f"Name one of them {name}."
        return NoSuchColumns(f"{file.label} has no column {name}. Its columns are: {', '.join(names)}. {fix}")
    other = f", or choose another column with {option}" if option else ""
    return NoSuchColumns(
        f"{file.label} has no column {name}. Give it a header row that names {' and '.join(needed)}{other}."
    )
