"""The file that OHDSI's Usagi 1.4 saves. A code's several concepts are several lines."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Any

from eigenterm.core.errors import UserError
from eigenterm.files.cells import Rounded, as_id, clean, listed
from eigenterm.files.headers import header_key
from eigenterm.files.tables import Table
from eigenterm.store.mapping_records import Layout, Relation, RowDecision, SourceRow, State, Target
from eigenterm.terms.mapping.formats.cells import Handover, invert, named_lines, parse_frequency, write_lines
from eigenterm.terms.mapping.rows import MappedRow
from eigenterm.text.assertion.flags import FLAGS

SOURCE_COLUMNS = ("sourceCode", "sourceName", "sourceFrequency")
AUTO_ASSIGNED = "sourceAutoAssignedConceptIds"
MAPPING_COLUMNS = (
    "matchScore", "mappingStatus", "equivalence", "statusSetBy", "statusSetOn", "conceptId", "conceptName",
    "domainId", "mappingType", "comment", "createdBy", "createdOn", "assignedReviewer",
)  # fmt: skip
REQUIRED = frozenset(map(header_key, ("sourceCode", "sourceName", "mappingStatus", "conceptId")))
EXTRA = "ADD_INFO:"
ASSERTIONS_COLUMN = f"{EXTRA}assertions"  # ours: Usagi has no such field, and carries this one along
# For the columns that a file of an older Usagi lacks, and that 1.4 cannot read blank.
DEFAULTS = {
    "matchScore": 0,
    "equivalence": "UNREVIEWED",
    "statusSetOn": 0,
    "mappingType": "MAPS_TO",
    "createdOn": 0,
}
UNMAPPED = Target("0", "Unmapped")

STATES: dict[str, State] = {
    "APPROVED": "approved",
    "FLAGGED": "flagged",
    "INVALID_TARGET": "flagged",
    "IGNORED": "no_concept",
    **dict.fromkeys(("UNCHECKED", "AUTO_MAPPED", "AUTO_MAPPED_TO_1", ""), "unreviewed"),
}
STATUSES = invert(STATES, ("APPROVED", "FLAGGED", "UNCHECKED")) | {"no_concept": "APPROVED"}
RELATIONS: dict[str, Relation] = {
    "EQUIVALENT": "equivalent",
    "WIDER": "broader",
    "NARROWER": "narrower",
    "INEXACT": "related",
}
EQUIVALENCES = invert(RELATIONS, RELATIONS)


def read(table: Table) -> tuple[list[SourceRow], Layout]:
    own_columns = (AUTO_ASSIGNED, *MAPPING_COLUMNS, ASSERTIONS_COLUMN)
    rows: list[SourceRow] = []
    lines: dict[int, list[dict[str, str]]] = defaultdict(list)
    places: dict[tuple[str, ...], int] = {}
    for where, line in named_lines(table, SOURCE_COLUMNS + own_columns):
        own = {name: line.pop(name) for name in own_columns if name in line}
        if _word(own["mappingStatus"]) not in STATES:
            raise UserError(f"{where} has a mappingStatus that is not one of Usagi's.")
        try:
            own["conceptId"] = as_id(clean(own["conceptId"]))
        except Rounded:
            raise UserError(f"{where} has a conceptId that a spreadsheet has rounded.") from None
        cells = {name.removeprefix(EXTRA): cell for name, cell in line.items()}
        code, phrase = clean(cells["sourceCode"]), clean(cells["sourceName"])
        # Usagi's own lines are adjacent, but a spreadsheet may have sorted them apart.
        at = places.setdefault((code, phrase, _word(own["mappingStatus"])), len(rows))
        if at == len(rows):
            frequency = parse_frequency(cells.get("sourceFrequency", ""), where)
            rows.append(
                SourceRow(code or f"row-{at + 1}", phrase, clean(cells.get("context", "")), frequency, cells)
            )
        lines[at].append(own)
    for at, row in enumerate(rows):
        row.decision = _decision(lines[at])
    columns = list(rows[0].cells) if rows else []
    frequency_column, context_column = (
        name if name in columns else None for name in ("sourceFrequency", "context")
    )
    return rows, Layout(columns, "sourceName", "sourceCode", frequency_column, context_column, "usagi")


def _word(cell: str) -> str:
    return clean(cell).upper().replace(" ", "_")


def _decision(lines: list[dict[str, str]]) -> RowDecision:
    first = defaultdict(str, lines[0])
    targets = [_target(defaultdict(str, line)) for line in lines if line["conceptId"] not in ("", "0")]
    state = STATES[_word(first["mappingStatus"])]
    if state == "approved" and (not targets or _word(first["equivalence"]) == "UNMATCHED"):
        state = "no_concept"
    milliseconds = clean(first["statusSetOn"])
    is_dated = milliseconds.isdecimal() and 0 < int(milliseconds[:20]) < 10**14
    set_on = datetime.fromtimestamp(int(milliseconds) // 1000, UTC).isoformat() if is_dated else ""
    return RowDecision(
        state,
        () if state == "no_concept" else tuple(dict.fromkeys(targets)),
        comment=clean(first["comment"]),
        assigned_to=clean(first["assignedReviewer"]),
        reviewer=clean(first["statusSetBy"]),
        decided_at=set_on,
        file_lines=tuple(lines),
    )


def _target(line: dict[str, str]) -> Target:
    return Target(
        line["conceptId"],
        clean(line["conceptName"]),
        RELATIONS.get(_word(line["equivalence"]), "equivalent"),
        tuple(name for name in FLAGS if name in listed(line[ASSERTIONS_COLUMN])),
        role="" if _word(line["mappingType"]) == "MAPS_TO" else _word(line["mappingType"]),
    )


def write(stream: IO[bytes], handover: Handover) -> None:
    layout = handover.project.layout
    taken = {layout.code_column, layout.phrase_column, layout.frequency_column}
    extras = {name: EXTRA + name for name in layout.columns if name not in taken}
    if layout.context_column in extras and "context" not in extras:
        extras[layout.context_column] = f"{EXTRA}context"
    if ASSERTIONS_COLUMN in extras.values():
        extras["assertions"] = f"{EXTRA}source assertions"
    targets = [target for row in handover.rows for target in row.targets]
    ours = [ASSERTIONS_COLUMN] if any(target.assertions for target in targets) else []
    if ours:
        handover.notes.append(f"Usagi has no negation or history: such flags are in {ASSERTIONS_COLUMN}.")
    if not handover.systems.may_be_omop(target.concept_id for target in targets):
        handover.notes.append("Usagi itself opens only OMOP's concept ids, which these are not.")

    def lines() -> Iterator[dict[str, Any]]:
        for row in handover.rows:
            source = row.source
            frequency = -1 if source.frequency is None else source.frequency
            shared = dict(zip(SOURCE_COLUMNS, (source.code, source.phrase, frequency), strict=True))
            shared |= {heading: source.cells.get(name, "") for name, heading in extras.items()}
            yield from (
                shared | DEFAULTS | line for line in row.file_lines("mappingStatus") or _lines(row, handover)
            )

    write_lines(stream, [*SOURCE_COLUMNS, AUTO_ASSIGNED, *extras.values(), *ours, *MAPPING_COLUMNS], lines())


def _lines(row: MappedRow, handover: Handover) -> Iterator[dict[str, Any]]:
    decision = row.decision
    set_on = (
        round(datetime.fromisoformat(decision.decided_at).timestamp() * 1000) if decision.decided_at else 0
    )
    for target in row.targets or [UNMAPPED]:
        equivalence = {"approved": EQUIVALENCES[target.relation], "no_concept": "UNMATCHED"}
        yield {
            "matchScore": f"{row.score:.2f}",
            "mappingStatus": STATUSES[row.state],
            "equivalence": equivalence.get(row.state, "UNREVIEWED"),
            "statusSetBy": decision.reviewer,
            "statusSetOn": set_on,
            "conceptId": target.concept_id,
            "conceptName": target.name,
            "domainId": handover.systems.domain(target.concept_id),
            "mappingType": target.role or "MAPS_TO",
            "comment": decision.comment,
            "createdBy": decision.reviewer or "<auto>",
            "createdOn": set_on,
            "assignedReviewer": decision.assigned_to,
            ASSERTIONS_COLUMN: target.assertions,
        }
