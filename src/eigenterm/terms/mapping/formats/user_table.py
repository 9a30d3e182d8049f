"""The user's own columns, with each row's mapping beside them. Only an approved row has a `concept_id`."""

from collections.abc import Iterator
from typing import Any

from eigenterm.terms.mapping.formats.cells import Handover
from eigenterm.terms.mapping.rows import MappedRow
from eigenterm.text.assertion.flags import FLAGS

REMARKS = ("comment", "assigned_to", "reviewer", "decided_at")
COLUMNS = (
    "state", "concept_id", "concept_name", "relation", *FLAGS, *REMARKS,
    "suggested_id", "suggested_name", "edition",
)  # fmt: skip


def table(handover: Handover) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """One row out for each row in. A heading that the user has taken gets the prefix `mapping_`."""
    own = handover.project.layout.columns
    taken = {column.casefold() for column in own}
    headings = {}
    for column in COLUMNS:
        headings[column] = column
        while headings[column] in taken:
            headings[column] = f"mapping_{headings[column]}"
    rows = (
        row.source.cells | {headings[column]: cell for column, cell in _cells(row, handover).items()}
        for row in handover.rows
    )
    return [*own, *headings.values()], rows


def _cells(row: MappedRow, handover: Handover) -> dict[str, Any]:
    ids, names = (
        "|".join(getattr(target, name) for target in row.targets) for name in ("concept_id", "name")
    )
    cells = {"state": row.state, "edition": handover.project.edition}
    cells |= {name: getattr(row.decision, name) for name in REMARKS}
    if row.state != "approved":
        return cells | {"suggested_id": ids, "suggested_name": names}
    flags = {flag: _shared([flag in target.assertions for target in row.targets]) for flag in FLAGS}
    relation = _shared([target.relation for target in row.targets])
    return cells | {"concept_id": ids, "concept_name": names, "relation": relation, **flags}


def _shared(values: list[Any]) -> Any:
    """One value where the concepts agree, and otherwise one for each."""
    return values[0] if len(set(values)) == 1 else "|".join(str(value).lower() for value in values)
