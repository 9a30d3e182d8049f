"""Reading the list that a project maps: a user's table, or a file of Usagi's or in SSSOM."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.core.progress import say
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import Rounded, as_id, clean
from eigenterm.files.headers import Column, header_key
from eigenterm.files.tables import NoSuchColumns, read_table, table_file
from eigenterm.sources.phrases import read_phrases
from eigenterm.store.mapping_records import Layout, SourceRow
from eigenterm.terms.mapping.formats import sssom, usagi
from eigenterm.terms.mapping.formats.cells import count_in, parse_frequency
from eigenterm.terms.mapping.formats.code_systems import CodeSystems

CODE = Column(
    ("source code|local code|src code", "code|codes", "dx code|diagnosis code|problem code", "local id|id")
)
FREQUENCY = Column(
    ("frequency|source frequency|freq", "count|counts|occurrences|record count|row count", "n")
)
MARK_OF_MAPPINGS = Column(("mapping status|predicate id",))


class ListColumns(NamedTuple):
    """Where a table holds what. Each is found by its name if it is not given."""

    column: str | None = None  # of phrases
    code_column: str | None = None
    frequency_column: str | None = None
    context_column: str | None = None
    sheet: str | None = None


def read_source_list(
    source: str | Path | SourceFile, systems: CodeSystems, given: ListColumns
) -> tuple[list[SourceRow], Layout]:
    file = table_file(Path(source) if isinstance(source, str) else source)
    rows, layout = _read_mappings(file, given.sheet, systems) or _read_plain_table(file, given)
    if not any(row.phrase or row.decision for row in rows):
        raise UserError(f"{file.label} has no phrases.")
    return rows, layout


def read_longer_list(
    source: str | Path | SourceFile, systems: CodeSystems, first: Layout, given: Mapping[str, str | None]
) -> tuple[list[SourceRow], Layout]:
    """With the columns of the first list, where the new one has them."""
    known = ListColumns(first.phrase_column, first.code_column, first.frequency_column, first.context_column)
    chosen = {name: value for name, value in given.items() if value}
    try:
        return read_source_list(source, systems, known._replace(**chosen))
    except NoSuchColumns:
        return read_source_list(source, systems, ListColumns(**chosen))


def _read_mappings(
    file: SourceFile, sheet: str | None, systems: CodeSystems
) -> tuple[list[SourceRow], Layout] | None:
    metadata, file = sssom.split_header(file)
    try:
        table = read_table(file, {"status": MARK_OF_MAPPINGS}, sheet)
    except NoSuchColumns:
        return None
    keys = {header_key(name) for name in table.header}
    if keys >= usagi.REQUIRED:
        return usagi.read(table)
    return sssom.read(table, metadata, systems) if keys >= sssom.REQUIRED else None


def _read_plain_table(file: SourceFile, given: ListColumns) -> tuple[list[SourceRow], Layout]:
    column, code_column, frequency_column, context_column, sheet = given
    table = read_phrases(file, column, context_column, sheet)
    others = [name for name in table.columns if name != table.column]
    code_column = _find(file, table.columns if code_column else others, CODE, code_column, "code_column")
    frequency_column = _find(file, others, FREQUENCY, frequency_column, "frequency_column")
    if (
        frequency_column
        and not given.frequency_column
        and all(count_in(row[frequency_column]) is None for row in table.rows)
    ):
        frequency_column = None  # such as a drug's "twice daily"
    contexts = table.contexts or [""] * len(table.rows)
    rows = []
    for number, (phrase, context, cells) in enumerate(
        zip(table.phrases, contexts, table.rows, strict=True), 1
    ):
        if code_column and not "".join(cells.values()).strip():
            continue
        where = f"Row {number:,} of {file.label}"
        code = (_code(cells[code_column], where) or f"row-{number}") if code_column else str(number)
        frequency = parse_frequency(cells[frequency_column], where) if frequency_column else None
        rows.append(SourceRow(code, phrase, context, frequency, cells))
    for name, found in (("codes", code_column), ("frequencies", frequency_column)):
        say(f"The {name} are in the column “{found}”." if found else f"It has no column of {name}.")
    if table.contexts is not None:
        context_column = _find(file, table.columns, Column(("context",)), context_column, "context_column")
    return rows, Layout(table.columns, table.column, code_column, frequency_column, context_column)


def _code(cell: str, where: str) -> str:
    """A local code may be a word such as NA, so only what looks like a number is mended."""
    code = clean(cell)
    try:
        return as_id(code, may_be_dotted=True) if code[:1].isdigit() else code
    except Rounded:
        raise UserError(
            f"{where} has a code that a spreadsheet rounded. Export the column as text."
        ) from None


def _find(file: SourceFile, header: list[str], wanted: Column, chosen: str | None, name: str) -> str | None:
    places = Column(wanted.accepted, chosen=chosen).matches(header)
    if len(places) > 1:
        rivals = " and ".join(header[at] for at in places)
        raise UserError(f"{file.label} has the columns {rivals}. Choose one with {option(name)}.")
    if chosen and not places:
        raise NoSuchColumns(
            f"{file.label} has no column {chosen} for {option(name)}; it has {', '.join(header)}."
        )
    return header[places[0]] if places else None
