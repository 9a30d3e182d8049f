"""Storing reviewers' decisions on a project's rows, and taking them back."""

import getpass
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.store import curation, mapping_store
from eigenterm.store.database import now
from eigenterm.store.mapping_records import (
    RELATIONS,
    SETTLED,
    RowDecision,
    SourceRow,
    Target,
    same_phrase_key,
)
from eigenterm.store.mapping_store import ProjectTables
from eigenterm.terms.curation import Curator, finding_in
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.mapping.concept_search import concept_named_by
from eigenterm.text.assertion.flags import FLAGS

LONGEST_NAME = 200
MOST_TARGETS = 50


class Conflict(UserError):
    """Someone has decided a row since the caller looked at it."""


class Choice(NamedTuple):
    """A decision for a row, by someone who saw the row at this revision."""

    row_id: int
    revision: int
    decision: RowDecision


class Outcome(NamedTuple):
    step: int  # to undo it by
    rows: int
    notes: list[str]


def reviewer_name(given: str | None) -> str:
    """By default EIGENTERM_REVIEWER, or else the login name."""
    name = " ".join((given or os.environ.get("EIGENTERM_REVIEWER", "")).split())
    if len(name) > LONGEST_NAME:
        raise UserError(f"A reviewer's name has at most {LONGEST_NAME} characters.")
    try:
        return name or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unnamed"


def flagged_name(target: Target) -> str:
    flags = ", ".join(target.assertions).replace("_", " ")
    return f"{target.name} ({flags})" if flags else target.name


def in_words(decision: RowDecision | None, signed: bool = True) -> str:
    if decision is None:
        return "unreviewed"
    concepts = " and ".join(
        f"{target.concept_id} {flagged_name(target)}".strip() for target in decision.targets
    )
    state = {"approved": f"approved as {concepts}", "no_concept": "given no concept"}.get(decision.state)
    by = f" by {decision.reviewer}" if signed and decision.reviewer else ""
    on = f" on {decision.decided_at[:10]}" if signed and decision.decided_at else ""
    return f"{state or decision.state}{by}{on}"


def is_anothers(row: SourceRow, reviewer: str) -> bool:
    return row.decision is not None and row.decision.reviewer.casefold() != reviewer.casefold()


def require_consent(row: SourceRow, reviewer: str) -> None:
    """For a caller who has not said what it saw: a colleague's decision is not replaced in passing."""
    if row.state in SETTLED and is_anothers(row, reviewer):
        raise Conflict(
            f"Row {row.number:,} was {in_words(row.decision)}. To replace that, give {option('replace')}."
        )


def checked(linker: Linker, decision: RowDecision) -> RowDecision:
    """With each concept as the edition has it. A flagged row may keep one that the edition lacks."""
    if decision.state == "approved" and not decision.targets:
        raise UserError("There is no concept to approve. Choose one, or give the row no concept.")
    if decision.state == "no_concept" and decision.targets:
        raise UserError("A row cannot have both a concept and no concept.")
    if len(decision.targets) > MOST_TARGETS:
        raise UserError(f"A row has at most {MOST_TARGETS} concepts.")
    targets: dict[str, Target] = {}
    for target in decision.targets:
        if target.relation not in RELATIONS:
            raise UserError(f"A relation is one of {', '.join(RELATIONS)}.")
        if not set(target.assertions) <= set(FLAGS):
            raise UserError(f"An assertion is one of {', '.join(FLAGS)}.")
        if (
            decision.state == "approved"
            or not target.name
            or linker.concepts.row(target.concept_id) is not None
        ):
            concept_id, name = concept_named_by(linker, target.concept_id)
            target = target._replace(concept_id=concept_id, name=name)
        assertions = tuple(flag for flag in FLAGS if flag in target.assertions)
        targets.setdefault(target.concept_id, target._replace(assertions=assertions))
    return decision._replace(targets=tuple(targets.values()))


def record(
    project_id: int,
    linker: Linker,
    choices: Sequence[Choice],
    reviewer: str,
    same_phrase: bool = False,
    alias: bool = False,
) -> Outcome:
    """One step, stored whole or not at all. The decisions have been `checked`."""
    stamp: dict[str, Any] = {"reviewer": reviewer, "decided_at": now(), "edition": linker.edition}
    with mapping_store.opened(project_id, write=True) as tables:
        if tables.record.edition != linker.edition:
            raise Conflict(f"The project has just moved to {tables.record.edition}. Nothing was saved.")
        found = {row.id: row for row in tables.rows_where("id", (choice.row_id for choice in choices))}
        pending = {
            choice.row_id: (_as_seen(found, choice), choice.decision._replace(**stamp)) for choice in choices
        }
        first_row, first = next(iter(pending.values()))
        notes = [
            f"It replaces: {in_words(row.decision)}."
            for row, _ in pending.values()
            if row.state in SETTLED and len(pending) == 1
        ]
        if len(pending) == 1:
            notes += [
                f"{id} cannot be assigned: there are codes under it." for id in _headings(linker, first)
            ]
        if same_phrase:
            others = _others_with_phrase(tables, first_row, reviewer, notes)
            pending |= {row.id: (row, first) for row in others}
        alias_id = _make_alias(linker, first_row, first, notes) if alias else None
        step = tables.add_step("decide", reviewer, alias_id=alias_id, family=tables.record.family)
        for row, decision in pending.values():
            tables.decide(step, row, decision)
    return Outcome(step, len(pending), notes)


def _headings(linker: Linker, decision: RowDecision) -> list[str]:
    """The approved codes that only group others, such as ICD-10-CM's E11."""
    ids = [target.concept_id for target in decision.targets] if decision.state == "approved" else []
    return [id for id in ids if linker.concepts.details_of(id).get("assignable") is False]


def _as_seen(rows: dict[int, SourceRow], choice: Choice) -> SourceRow:
    if (row := rows.get(choice.row_id)) is None:
        raise UserError("The project has no such row.")
    if row.decision_id != choice.revision:
        raise Conflict(
            f"Row {row.number:,} has changed since you saw it: it is {in_words(row.decision)}. "
            "Nothing was saved. Decide again to replace that."
        )
    return row


def _others_with_phrase(
    tables: ProjectTables, row: SourceRow, reviewer: str, notes: list[str]
) -> list[SourceRow]:
    others = [
        each for each in tables.rows_where("phrase_key", [same_phrase_key(row.phrase)]) if each.id != row.id
    ]
    free = [each for each in others if each.state == "unreviewed" or not is_anothers(each, reviewer)]
    if len(free) < len(others):
        notes.append(f"Rows with this phrase left as a colleague decided them: {len(others) - len(free):,}.")
    return free


def _make_alias(linker: Linker, row: SourceRow, decision: RowDecision, notes: list[str]) -> int | None:
    """Returns its id, unless it stood already."""
    if decision.state != "approved" or len(decision.targets) != 1:
        raise UserError("An alias needs exactly one approved concept.")
    (target,) = decision.targets
    phrase = finding_in(row.phrase, is_asserted=bool(target.assertions))
    recorded = Curator(linker.build).decide("alias", phrase, target.concept_id)
    notes.append(f"“{phrase}” is now an alias in the whole family.")
    notes.extend(f"It replaces the decision that {old}." for old in recorded.replaced)
    return recorded.id if recorded.is_new else None


def undo(project_id: int, reviewer: str, step_id: int | None = None) -> tuple[Outcome, list[int]]:
    """Take back a step, by default the reviewer's latest. Also returns the ids of the rows that changed."""
    with mapping_store.opened(project_id, write=True) as tables:
        step = tables.standing_step("decide", None if step_id else reviewer, step_id)
        if step is None:
            raise UserError(
                "There is no such step to undo." if step_id else f"{reviewer} has nothing to undo."
            )
        row_ids, decided_since = tables.undo(step, reviewer)
        notes = [f"Rows left as someone has decided them since: {decided_since:,}."] if decided_since else []
        if (alias_id := step.details["alias_id"]) and curation.take_back(step.details["family"], alias_id)[0]:
            notes.append("Its alias is withdrawn.")
    return Outcome(step.id, len(row_ids), notes), row_ids
