"""Moving a project to another edition or a longer list. What still holds is kept; the rest is flagged."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from eigenterm.core.collector import collector_paused
from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.headers import header_key
from eigenterm.store import mapping_store
from eigenterm.store.database import now
from eigenterm.store.mapping_records import SETTLED, Layout, RowDecision, SourceRow, Target, same_phrase_key
from eigenterm.store.mapping_store import ProjectTables
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.mapping.suggestions import Suggestion, unaided_answers
from eigenterm.text.normal import phrase_key
from eigenterm.text.same_phrase import are_same_phrase

SourceList = tuple[list[SourceRow], Layout]


@dataclass
class Update:
    """Counts of rows. Each that was settled before is kept, carried or flagged."""

    kept: int = 0
    carried: int = 0  # to the concept that its own was merged into
    flagged: int = 0  # with the reason as its comment
    added: int = 0
    absent: int = 0  # from the new list; they stay in the project

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in asdict(self).items() if count) or "no change"


@collector_paused()
def update_project(
    project_id: int, linker: Linker, old: Concepts | None, longer: SourceList | None
) -> Update:
    """`old` holds the concepts of the edition that the project is on, if that still exists."""
    with mapping_store.opened(project_id) as tables:
        rows = tables.rows() + (longer[0] if longer else [])
    # Linking is the slow part, so reviewers may go on meanwhile.
    answers = dict(unaided_answers(linker, rows))
    with mapping_store.opened(project_id, write=True) as tables:
        is_move = tables.record.edition != linker.edition
        is_return = is_move and _undo_move_from(tables, linker.edition)
        rows = sorted(tables.rows(), key=lambda row: row.number)
        if any((row.phrase, row.context) not in answers for row in rows):
            raise UserError("Someone else has just updated the project. Try again.")
        before = {row.id: row.decision for row in rows if row.decision and row.state in SETTLED}
        update = _extend(tables, rows, *longer) if longer else Update()
        review = _Review(linker, old)
        changes = [
            (row, changed)
            for row in (rows if is_move else ())
            # On a return, only what was decided meanwhile is new to this edition.
            if row.decision and (not is_return or row.decision.edition == tables.record.edition)
            if (changed := review.of(row.decision, answers[row.phrase, row.context]))
        ]
        now_standing = {row.id: row.decision for row in rows} | {row.id: changed for row, changed in changes}
        _count(update, before, now_standing)
        if is_move:
            step = tables.add_step(
                "update", "", old_edition=tables.record.edition, is_return=is_return, **asdict(update)
            )
            for row, changed in changes:
                tables.decide(step, row, changed)
        tables.set_edition(linker.build)
        tables.save_links({row.id: answers[row.phrase, row.context].links for row in rows})
    return update


def _count(
    update: Update, before: Mapping[int, RowDecision], after: Mapping[int, RowDecision | None]
) -> None:
    for row_id, was in before.items():
        decision = after[row_id]
        if decision is None or decision.state not in SETTLED:
            update.flagged += 1
        elif [each.concept_id for each in decision.targets] != [each.concept_id for each in was.targets]:
            update.carried += 1
        else:
            update.kept += 1


def _undo_move_from(tables: ProjectTables, edition: str) -> bool:
    """Going back to the edition before brings back what stood under it."""
    step = tables.standing_step("update")
    if step is None or step.details["old_edition"] != edition or step.details["is_return"]:
        return False
    tables.undo(step, "")
    return True


def _flagged(decision: RowDecision, reasons: list[str]) -> RowDecision:
    comment = " ".join([*reasons, decision.comment]).strip()
    return decision._replace(state="flagged", comment=comment, decided_at=now(), file_lines=())


class _Review:
    def __init__(self, linker: Linker, old: Concepts | None) -> None:
        self._linker, self._old, self._new = linker, old, linker.concepts
        self._fates: dict[tuple[str, str], tuple[str, str, str]] = {}

    def of(self, decision: RowDecision, answer: Suggestion) -> RowDecision | None:
        """What should stand under the new edition, or None if the decision holds as it is."""
        targets: dict[str, Target] = {}
        reasons = []
        for target in decision.targets:
            if (key := (target.concept_id, target.name)) not in self._fates:
                self._fates[key] = self._fate(target)
            concept_id, name, reason = self._fates[key]
            reasons += [reason] if reason else []
            if concept_id:
                targets.setdefault(concept_id, target._replace(concept_id=concept_id, name=name))
        if decision.state in SETTLED and (arrival := self._new_concept_in(answer, targets)):
            reasons.append(f"The phrase now matches the new concept {arrival.concept_id} {arrival.name}.")
        changed = decision._replace(targets=tuple(targets.values()))
        if reasons and decision.state != "unreviewed":
            changed = _flagged(changed, reasons)
        return None if changed == decision else changed._replace(edition=self._linker.edition, file_lines=())

    def _fate(self, target: Target) -> tuple[str, str, str]:
        """The id and name to use now, if any, and why a person must look, if one must."""
        old_row = self._old.row(target.concept_id) if self._old else None
        was = self._old.describe(old_row, {}) if self._old and old_row is not None else None
        old_name = was.name if was else target.name
        if self._new.row(target.concept_id) is None:
            if self._old and was is None:  # it came from a file, and neither edition knows it
                return target.concept_id, target.name, ""
            gone = f"{target.concept_id} {old_name} is not in {self._linker.edition}."
            (namesake,) = self._linker.link([old_name], top=1)
            if namesake.status == "matched" and namesake.best and not namesake.parts:
                return (
                    namesake.best.concept_id,
                    namesake.best.name,
                    f"{gone} Its name now leads to {namesake.best.concept_id}.",
                )
            return "", "", gone
        concept = self._linker.concept(target.concept_id)
        reason = ""
        if concept.concept_id == target.concept_id and phrase_key(old_name) not in map(
            phrase_key, concept.names
        ):
            reason = f"{target.concept_id} was {old_name}, and is now {concept.name}."
        elif concept.assignable is False and (was is None or was.assignable):
            reason = f"{target.concept_id} can no longer be assigned: choose a code under it."
        return concept.concept_id, concept.name, reason

    def _new_concept_in(self, answer: Suggestion, chosen: Mapping[str, Target]) -> Target | None:
        """A concept that the reviewer could not have chosen, and that the linker is sure of."""
        if self._old is None or answer.status != "matched":
            return None
        unseen = (each for each in answer.targets if self._old.row(each.concept_id) is None)
        return next((each for each in unseen if each.concept_id not in chosen), None)


def _extend(tables: ProjectTables, rows: list[SourceRow], listed: list[SourceRow], layout: Layout) -> Update:
    """Makes `rows` the new list, followed by the rows that it lacks."""
    known = tables.record.layout
    if known.code_column and not layout.code_column:
        raise UserError(f"The project's rows have codes. Name the new list's with {option('code_column')}.")
    layout = _renamed_as(known, layout, listed)
    unpaired = {row.id: row for row in rows}
    partners: dict[int, SourceRow] = {}  # by place in the new list
    for key in _pairing_keys(has_codes=bool(known.code_column)):
        waiting: dict[Hashable, deque[SourceRow]] = defaultdict(deque)
        for row in unpaired.values():
            waiting[key(row)].append(row)
        for at, new in enumerate(listed):
            if at not in partners and waiting[key(new)]:
                partners[at] = unpaired.pop(waiting[key(new)].popleft().id)

    rows.clear()
    decided: list[tuple[SourceRow, RowDecision]] = []
    for at, new in enumerate(listed):
        row = new
        if old := partners.get(at):
            row = replace(old, code=new.code, phrase=new.phrase, cells=old.cells | new.cells)
            row.context = new.context or old.context
            row.frequency = old.frequency if new.frequency is None else new.frequency
        rows.append(row)
        if old and old.decision and old.state in SETTLED and not are_same_phrase(old.phrase, new.phrase):
            decided.append((row, _flagged(old.decision, [f"The phrase was “{old.phrase}”."])))
        elif new.decision and (old is None or old.state == "unreviewed"):
            decided.append((row, new.decision._replace(edition=tables.record.edition)))
    rows += unpaired.values()
    if not layout.code_column:
        for number, row in enumerate(rows, start=1):
            row.code = str(number)

    tables.save_list(rows, layout)
    step = tables.add_step("extend", "")
    for row, decision in decided:
        tables.decide(step, row, decision)
    return Update(added=len(listed) - len(partners), absent=len(unpaired))


def _renamed_as(known: Layout, layout: Layout, listed: list[SourceRow]) -> Layout:
    """The new list's layout, with the columns of both. One that the project has keeps its name there."""
    roles = ("phrase_column", "code_column", "frequency_column", "context_column")
    spellings = {header_key(name): name for name in known.columns}
    names = {
        name: name if name in known.columns else spellings.get(header_key(name), name)
        for name in layout.columns
    }
    names |= {
        getattr(layout, role): getattr(known, role)
        for role in roles
        if getattr(layout, role) and getattr(known, role)
    }
    for row in listed:
        row.cells = {names[name]: cell for name, cell in row.cells.items()}
    return replace(
        known,
        columns=list(dict.fromkeys([*known.columns, *names.values()])),
        metadata=_merged_metadata(known.metadata, layout.metadata),
        **{role: getattr(known, role) or getattr(layout, role) for role in roles},
    )


def _merged_metadata(known: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    prefixes = known.get("curie_map", {}) | new.get("curie_map", {})
    return known | new | ({"curie_map": prefixes} if prefixes else {})


def _pairing_keys(has_codes: bool) -> list[Callable[[SourceRow], Hashable]]:
    """What makes a row of the new list one that the project has, the surest first."""
    if not has_codes:
        return [lambda row: (same_phrase_key(row.phrase), row.context)]
    return [
        lambda row: (row.code, same_phrase_key(row.phrase), row.context),
        lambda row: (row.code, same_phrase_key(row.phrase)),
        lambda row: row.code,
    ]
