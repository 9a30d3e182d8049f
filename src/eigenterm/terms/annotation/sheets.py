"""Texts from users' files, and mentions as the rows that commands print."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from eigenterm.terms.annotation.annotator import Mention
from eigenterm.text.assertion.flags import FIELDS

Rows = Iterator[dict[str, Any]]
MAX_WHOLE_BYTES = 4 << 20  # more than the longest text that is annotated, whatever its script
COLUMNS = ("start", "end", "text", "concept_id", "name", "score")


class Texts(NamedTuple):
    texts: list[str]
    columns: list[str]  # the user's other columns
    rows: list[dict[str, str]]
    column: str = ""


def read_texts(file: Path, column: str | None, sheet: str | None, whole: bool) -> Texts:
    from eigenterm.files.decoding import read_text  # slow to import, and a single text needs none of them
    from eigenterm.files.tables import table_file
    from eigenterm.sources.phrases import read_phrases

    if whole:
        return Texts([read_text(table_file(file), MAX_WHOLE_BYTES)], [], [{}])
    table = read_phrases(file, column, sheet=sheet, kind="text")
    others = [name for name in table.columns if name != table.column]
    return Texts([row.get(table.column, "") for row in table.rows], others, table.rows, table.column)


def objects(edition: str, found: Iterable[list[Mention]]) -> Rows:
    for number, mentions in enumerate(found, start=1):
        yield {"row": number, "edition": edition, "mentions": [each.as_dict() for each in mentions]}


def beside(given: Texts, found: Iterable[list[Mention]]) -> tuple[list[str], Rows]:
    """One row for each mention, with the user's other columns. A text with no mention keeps one row."""
    own = ("row", *COLUMNS, *FIELDS)
    headings = {}
    for column in given.columns:
        headings[column] = column
        while headings[column].casefold() in own or (
            headings[column] != column and headings[column] in given.columns
        ):
            headings[column] = f"input_{headings[column]}"

    def rows() -> Rows:
        for number, (row, mentions) in enumerate(zip(given.rows, found, strict=True), start=1):
            cells = {"row": number} | {heading: row[column] for column, heading in headings.items()}
            yield from [each.as_dict() | {"cues": "; ".join(each.cues)} | cells for each in mentions] or [
                cells
            ]

    return ["row", *headings.values(), *COLUMNS, *FIELDS], rows()


def for_reading(found: Iterable[list[Mention]], numbered: bool) -> tuple[list[str], Rows]:
    rows = (
        each.as_dict() | {"row": number, "assertion": each.assertion_in_words()}
        for number, mentions in enumerate(found, start=1)
        for each in mentions
    )
    return [*(["row"] if numbered else []), *COLUMNS, "assertion"], rows
