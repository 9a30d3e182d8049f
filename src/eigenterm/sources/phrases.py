"""Files of phrases to link, and of phrases with their right answers."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Literal

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.core.progress import say
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import are_codes, clean, listed, unguarded
from eigenterm.files.delimited import WHOLE_LINE
from eigenterm.files.grids import Grid, grids_of
from eigenterm.files.headers import Column, filled
from eigenterm.files.tables import NoSuchColumns, Table, data_grids, read_table, table_file, unnamed


def _pairs(firsts: str, seconds: str) -> str:
    return "|".join(map(" ".join, product(firsts.split(), seconds.split())))


_DIAGNOSIS = "diagnosis diagnoses dx"
_QUALIFIERS = "primary principal main secondary final admitting admission discharge working clinical local"
PHRASE = Column(
    (
        "phrase|phrases",
        "mention|term|terms|diagnosis|diagnoses|dx|query|verbatim|verbatim term|diagnosis text|source term",
        "text|condition|problem|description|source name|string",
        _pairs(f"{_DIAGNOSIS} problem condition term code source", "description desc name text"),
        _pairs(_QUALIFIERS, f"{_DIAGNOSIS} term description") + "|chief complaint",
        "note|notes|note text|narrative|sentence",
    ),
    holds="words",
)
TEXT = Column(
    (
        "text",
        "note|notes|note text|event description|event text|foi text|abstract|sentence",
        "description",
        "narrative",
        *PHRASE.accepted,
    ),
    holds="words",
)
CONTEXT = Column(("context",), required=False)
CONCEPT_IDS = Column(
    ("concept_id|concept_ids", "cui|cuis|gold_id|gold_ids|gold", "concept|code", "id"), holds="codes"
)


@dataclass(frozen=True)
class Phrases:
    """One entry in each list for each row of the file, in its order."""

    phrases: list[str]  # cleaned; "" where blank
    contexts: list[str] | None  # None without a context column
    columns: list[str]  # all of the user's columns, to write back
    column: str  # the one that holds the phrases
    rows: list[dict[str, str]]  # the user's cells as saved; offsets into a text refer to `row[column]`


@dataclass(frozen=True)
class Example:
    phrase: str
    concept_ids: tuple[str, ...]  # several for a composite
    context: str | None = None


def read_phrases(
    source: Path | SourceFile,
    column: str | None = None,
    context_column: str | None = None,
    sheet: str | None = None,
    kind: Literal["phrase", "text"] = "phrase",
) -> Phrases:
    """A table with a column of phrases, or a plain list of them. A blank phrase keeps its place.

    Of the columns `diagnosis` and `note`, the first holds phrases and the second running text.
    """
    file = table_file(source)
    columns: dict[str, Column] = {
        kind: replace(TEXT if kind == "text" else PHRASE, option=option("column"), chosen=column),
        "context": replace(CONTEXT, option=option("context_column"), chosen=context_column),
    }
    try:
        table = read_table(file, columns, sheet, option("sheet"))
    except NoSuchColumns:
        grid = None if column or context_column else _plain_list(file, sheet)
        if grid is None:
            raise
        table = _headless(file, grid, kind)
    numbered = list(table.rows(keep_blank=True))
    rows = [cells for _, cells in numbered]
    at, context_at = table.positions[kind], table.positions.get("context")
    broken = [line for line, cells in numbered if "\n" in cells[at].strip()]
    if broken and kind == "phrase" and table.grid.separator:
        say(f"The phrase on line {broken[0]:,} runs over several lines. If those are rows, remove its quote.")
    if not column and are_codes(table.sample(at)):
        say(f"That column seems to hold codes. If another holds words, choose it with {option('column')}.")
    if blank := [line for line, cells in numbered if filled(cells) and not cells[at].strip()]:
        say(f"Rows with no {kind}: {len(blank):,} (first at line {blank[0]:,}).")
    shown = {
        name: index
        for index, name in enumerate(table.header)
        if name != unnamed(index + 1) or any(cells[index].strip() for cells in rows)
    }
    return Phrases(
        phrases=[clean(cells[at]) for cells in rows],
        contexts=None if context_at is None else [clean(cells[context_at]) for cells in rows],
        columns=list(shown),
        column=table.header[at],
        rows=[{name: unguarded(cells[index]) for name, index in shown.items()} for cells in rows],
    )


def _plain_list(file: SourceFile, sheet: str | None) -> Grid | None:
    """The reading with one phrase a row, unless the file is a table of several columns."""
    grids = data_grids(file, grids_of(file), sheet)
    if not grids or any(_has_columns(grid, file) for grid in grids):
        return None
    return grids[0] if len(grids) == 1 or grids[0].separator == WHOLE_LINE else None


def _has_columns(grid: Grid, file: SourceFile) -> bool:
    rows = [cells for _, cells in grid.head if filled(cells)]
    if grid.separator is None:
        return len({index for cells in rows for index, cell in enumerate(cells) if cell.strip()}) > 1
    if grid.separator == "\t":
        return 2 * sum(filled(cells) > 1 for cells in rows) > len(rows)
    # In "diabetes, type 2" the comma is punctuation: a space follows it.
    split = [cells for cells in rows if any(cell and not cell.startswith(" ") for cell in cells[1:])]
    if file.suffix == ".csv":
        return 2 * len(split) > len(rows)
    return len(split) == len(rows) > 2 and len({len(cells) for cells in rows}) == 1


def _headless(file: SourceFile, grid: Grid, kind: str) -> Table:
    if grid.keyed:
        return Table(file, grid, 1, grid.head[0][1], {kind: 0}, {})
    first = next(cells for _, cells in grid.head if filled(cells))
    at = next(index for index, cell in enumerate(first) if cell.strip())
    header = [kind if index == at else unnamed(index + 1) for index in range(len(first))]
    remark = f"It is taken as a list with no header; if it has one, give that as {option('column')}."
    return Table(file, grid, int(first[0].startswith("```")), header, {kind: at}, {}, (remark,))


def read_examples(source: Path | SourceFile) -> list[Example]:
    """A table of phrase, concept_id and optionally context. Rows that lack either are counted aloud."""
    table = read_table(source, {"phrase": PHRASE, "concept_id": CONCEPT_IDS, "context": CONTEXT})
    examples, incomplete = [], []
    for line, record in table.records():
        concept_ids = tuple(listed(record["concept_id"]))
        if record["phrase"] and concept_ids:
            examples.append(Example(record["phrase"], concept_ids, record.get("context") or None))
        else:
            incomplete.append(line)
    if not examples:
        raise UserError(f"{table.label} has no row with both a phrase and a concept_id.")
    if incomplete:
        say(
            f"{table.label}: left out {len(incomplete):,} rows that lack a phrase or a concept_id "
            f"(first at line {incomplete[0]:,})."
        )
    return examples
