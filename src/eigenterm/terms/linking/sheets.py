"""Results as flat rows, for tables and for writing back beside a user's own columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from eigenterm.terms.results import LinkResult, Match
from eigenterm.text.assertion.flags import FIELDS, FLAGS

MATCH_COLUMNS = ("concept_id", "name", "score", "matched_name", "source", "code", "semantic_types")
DETAIL_COLUMNS = ("domain", "concept_class", "vocabulary", "concept_code", "assignable", "path", "excludes")
OPTIONAL_COLUMNS = ("imaginary", "target_codes", "explanation")
RESULT_COLUMNS = (*FIELDS, "confidence", "reason", "alternatives", "edition")


def _cell(match: Match | None, column: str) -> Any:
    value = getattr(match, column, None)
    if isinstance(value, dict):
        return ", ".join(f"{name} {amount:+.2f}" for name, amount in value.items())
    return "; ".join(value) if isinstance(value, list | tuple) else value


def _flag_cell(values: list[bool]) -> bool | str:
    return values[0] if len(set(values)) == 1 else "|".join(str(value).lower() for value in values)


def answer(result: LinkResult) -> dict[str, Any]:
    """The best match in one row. A composite's cells hold one `|`-joined value for each part."""
    parts = result.parts or [result]

    def joined(values: list[Any]) -> Any:
        if len(values) == 1 or not any(value not in (None, "") for value in values):
            return values[0]
        return "|".join("" if value is None else str(value) for value in values)

    row = {
        column: joined([_cell(part.best, column) for part in parts])
        for column in MATCH_COLUMNS + DETAIL_COLUMNS + OPTIONAL_COLUMNS
    }
    others = [
        "; ".join(f"{m.concept_id} {m.name} ({m.score:.2f})" for m in part.matches[1:]) for part in parts
    ]
    return {
        **row,
        "status": result.status,
        **{flag: _flag_cell([getattr(part, flag) for part in parts]) for flag in FLAGS},
        "cues": joined(["; ".join(part.cues) for part in parts]),
        "confidence": result.confidence,
        "reason": result.reason,
        "alternatives": joined(others),
        "edition": result.edition,
    }


def beside(
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    results: Iterable[LinkResult],
    optional: Sequence[str] = (),
) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """The user's columns, then the answers: one row out for each row in. A taken name gets a prefix."""
    taken = {column.casefold() for column in columns}
    headings = {}
    for column in ("status", *MATCH_COLUMNS, *optional, *RESULT_COLUMNS):
        headings[column] = column
        while headings[column] in taken:
            headings[column] = f"link_{headings[column]}"

    def joined() -> Iterator[dict[str, Any]]:
        for row, result in zip(rows, results, strict=True):
            cells = answer(result)
            yield {**row, **{heading: cells[column] for column, heading in headings.items()}}

    return [*columns, *headings.values()], joined()


def candidate_rows(results: Iterable[LinkResult]) -> Iterator[dict[str, Any]]:
    """One row for each candidate, for reading in a terminal. Each phrase's details stand on its first row."""
    for result in results:
        status = ", ".join(filter(None, (result.status, result.assertion_in_words())))
        head = {"phrase": result.phrase, "status": status, "note": result.reason}
        if result.parts:
            yield head
            for row in candidate_rows(result.parts):
                yield {**row, "phrase": f"  {row['phrase']}"} if "phrase" in row else row
            continue
        for match in result.matches or [None]:  # type: ignore[list-item]
            yield head | {
                column: _cell(match, column) for column in MATCH_COLUMNS + DETAIL_COLUMNS + OPTIONAL_COLUMNS
            }
            head = {}


def for_reading(
    results: Iterable[LinkResult], optional: Sequence[str] = ()
) -> tuple[list[str], list[dict[str, Any]]]:
    """`candidate_rows` in few enough columns for a terminal, without what only repeats another cell."""
    rows = list(candidate_rows(results))
    for row in rows:
        code = row.get("code") if row.get("code") != row.get("concept_id") else None
        origin = " ".join(filter(None, (row.get("source"), code)))
        if origin and (code or row["matched_name"] != row["name"]):
            row["matched_name"] = f"{row['matched_name']} [{origin}]"
        if row.get("domain"):
            row["semantic_types"] = None  # which repeat it
    # The names of a code's parents and its notes would not fit a terminal's table.
    optional = [column for column in optional if column not in ("assignable", "path", "excludes")]
    extras = [column for column in ("semantic_types", "note") if any(row.get(column) for row in rows)]
    return ["phrase", "status", "concept_id", "name", "score", *optional, "matched_name", *extras], rows
