"""A mapping project: a list of local codes, mapped to an edition by any number of reviewers."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from eigenterm.core.collector import collector_paused
from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.core.progress import say
from eigenterm.files.archives import SourceFile
from eigenterm.files.json_files import valid_name
from eigenterm.store import catalog, mapping_store
from eigenterm.store.families import find_family
from eigenterm.store.mapping_records import (
    SETTLED,
    STATES,
    ProjectRecord,
    Relation,
    RowDecision,
    SourceRow,
    State,
    Target,
)
from eigenterm.store.mapping_store import RowFilter
from eigenterm.terms.linking.linker import Linker, load_linker
from eigenterm.terms.mapping import deciding
from eigenterm.terms.mapping.concept_search import concept_named_by
from eigenterm.terms.mapping.deciding import Choice, Outcome, reviewer_name
from eigenterm.terms.mapping.exporting import STANDARDS, format_of, write_export
from eigenterm.terms.mapping.formats.cells import Handover
from eigenterm.terms.mapping.formats.code_systems import CodeSystems
from eigenterm.terms.mapping.progress import ProjectProgress, progress_of
from eigenterm.terms.mapping.rows import MappedRow, Page, log_line, needs_suggestion
from eigenterm.terms.mapping.source_lists import ListColumns, read_longer_list, read_source_list
from eigenterm.terms.mapping.suggestions import Suggester, Suggestion, unaided_answers
from eigenterm.terms.mapping.updating import Update, update_project

OpenLinker = Callable[[str | None, str | None], Linker]
ListFile = str | Path | SourceFile


@collector_paused()
def new_project(
    name: str,
    file: ListFile,
    edition: str | None = None,
    experiment: str | None = None,
    **columns: str | None,
) -> "MappingProject":
    """Start a project from a table, or from a Usagi or SSSOM file. `columns` are those of `ListColumns`."""
    valid_name(name, "a mapping project")
    if any(record.name == name for record in mapping_store.project_records()):
        raise UserError(
            f"There is already a mapping project named {name}. `eigenterm map update` adds to it."
        )
    linker = load_linker(edition, experiment)
    rows, layout = read_source_list(file, CodeSystems(linker), ListColumns(**columns))
    links = {asked: answer.links for asked, answer in unaided_answers(linker, rows)}
    with mapping_store.creating(name, linker.build, layout) as tables:
        tables.save_list(rows, layout)
        tables.save_links({row.id: links[row.phrase, row.context] for row in rows})
        step = tables.add_step("import", "")
        for row in rows:
            if row.decision:
                tables.decide(step, row, row.decision)
    given = {target.concept_id for row in rows if row.decision for target in row.decision.targets}
    if absent := sum(linker.concepts.row(concept_id) is None for concept_id in given):
        say(f"{linker.edition} lacks {absent:,} of the file's {len(given):,} concepts. They are kept.")
    return load_project(name)


def load_project(name: str) -> "MappingProject":
    return MappingProject(mapping_store.find_project(name).id)


class MappingProject:
    """It may be kept and shared between threads. Every call sees what colleagues have stored."""

    def __init__(self, project_id: int, open_linker: OpenLinker = load_linker) -> None:
        self.id, self._open_linker = project_id, open_linker
        self._suggester = Suggester(project_id)

    @property
    def record(self) -> ProjectRecord:
        with mapping_store.opened(self.id) as tables:
            return tables.record

    def linker(self) -> Linker:
        record = self.record
        return self._linker_of(record.edition, record.experiment)

    def _linker_of(self, edition: str, experiment: str) -> Linker:
        """With the project's experiment, if the edition has it."""
        return self._open_linker(
            edition, experiment if experiment in catalog.experiments("edition", edition) else None
        )

    def rows(self, state: str | None = None, status: str | None = None, search: str = "") -> list[MappedRow]:
        """In the list's order. `status` is that of an unreviewed row's suggestion."""
        if state not in (None, *STATES):
            raise UserError(f"{option('state')} is one of {', '.join(STATES)}.")
        with mapping_store.opened(self.id) as tables:
            found = sorted(tables.rows(RowFilter(state, search=search)), key=lambda row: row.number)
        return [row for row in self.with_suggestions(found) if status in (None, row.status)]

    def page(self, wanted: RowFilter, after_rank: int = 0, size: int = 50) -> Page:
        """The commonest rows after a rank. Ranks hold still while rows are decided, as offsets would not."""
        with mapping_store.opened(self.id) as tables:
            ranks = tables.ranks(wanted)
            start = bisect_right(ranks, after_rank)
            found = tables.rows_where("rank", ranks[start : start + size])
        earlier = ranks[max(start - size, 0)] - 1 if start else None
        later = found[-1].rank if start + size < len(ranks) else None
        return Page(self.with_suggestions(found), start, len(ranks), earlier, later)

    def stored_rows(self, row_ids: Iterable[int]) -> list[SourceRow]:
        with mapping_store.opened(self.id) as tables:
            return tables.rows_where("id", row_ids)

    @collector_paused()
    def with_suggestions(self, rows: Sequence[SourceRow]) -> list[MappedRow]:
        """Those that need one get a suggestion as of now, and the filters remember it."""
        waiting = [row for row in rows if needs_suggestion(row)]
        if not waiting:
            return list(map(MappedRow, rows))
        suggestions = dict(zip((row.id for row in waiting), self.suggest(waiting), strict=True))
        with mapping_store.opened(self.id, write=True) as tables:
            tables.save_links({row_id: suggestion.links for row_id, suggestion in suggestions.items()})
        return [MappedRow(row, suggestions.get(row.id)) for row in rows]

    def suggest(self, rows: Sequence[SourceRow]) -> list[Suggestion]:
        return list(self._suggester.suggest(self.linker(), rows))

    def find(self, code: str, row: int | None = None) -> list[SourceRow]:
        """The rows that have a code: several only if they say the same. `row` chooses among others."""
        with mapping_store.opened(self.id) as tables:
            found = [
                each for each in tables.rows_where("code", [str(code).strip()]) if row in (None, each.number)
            ]
        if not found:
            raise UserError(f"The project has no row{f' {row}' if row else ''} with that code.")
        if len({(each.phrase, each.context) for each in found}) > 1:
            numbers = ", ".join(map(str, sorted(each.number for each in found)[:20]))
            raise UserError(f"The rows {numbers} have that code. Choose one with {option('row')}.")
        return found

    def decide(
        self,
        code: str,
        concept_ids: str | Sequence[str] = (),
        *,
        none: bool = False,
        flag: bool = False,
        relation: Relation | None = None,
        assertions: Sequence[str] | None = None,
        comment: str = "",
        assign_to: str = "",
        reviewer: str | None = None,
        same_phrase: bool = False,
        alias: bool = False,
        replace: bool = False,
        revision: int | None = None,
        row: int | None = None,
    ) -> Outcome:
        """Approve a row with some concepts, by default those proposed; give it none; or flag it.

        `assertions` are by default what the phrase says. A colleague's decision is replaced only with
        `replace`, or with the `revision` at which the caller saw it.
        """
        rows, reviewer = self.find(code, row), reviewer_name(reviewer)
        if none and (flag or assign_to):
            raise UserError("A row cannot both have no concept and be flagged.")
        state: State = "no_concept" if none else "flagged" if flag or assign_to else "approved"
        ids = [concept_ids] if isinstance(concept_ids, str) else concept_ids
        targets = () if none and not ids else self._targets(rows[0], ids)
        stated: dict[str, Any] = {"relation": relation} if relation else {}
        stated |= {} if assertions is None else {"assertions": tuple(assertions)}
        decision = RowDecision(
            state, tuple(each._replace(**stated) for each in targets), comment.strip(), assign_to.strip()
        )
        if not replace and revision is None:
            for each in rows:
                deciding.require_consent(each, reviewer)
        choices = [Choice(each.id, each.decision_id, decision) for each in rows]
        if revision is not None:
            choices[0] = choices[0]._replace(revision=revision)
        return self.save(choices, reviewer, same_phrase, alias)

    def _targets(self, row: SourceRow, concept_ids: Sequence[str]) -> Sequence[Target]:
        (suggestion,) = self.suggest([row])
        if not concept_ids:
            return MappedRow(row, suggestion).targets
        linker = self.linker()
        roles = {each.concept_id: each.role for each in MappedRow(row).targets}
        found = [concept_named_by(linker, str(given)) for given in concept_ids]
        return [
            Target(id, name, assertions=suggestion.assertions_for(id), role=roles.get(id, ""))
            for id, name in found
        ]

    def save(
        self, choices: Sequence[Choice], reviewer: str | None, same_phrase: bool = False, alias: bool = False
    ) -> Outcome:
        """Store decisions on any number of rows as one step."""
        linker = self.linker()
        choices = [choice._replace(decision=deciding.checked(linker, choice.decision)) for choice in choices]
        return deciding.record(self.id, linker, choices, reviewer_name(reviewer), same_phrase, alias)

    def approve_matched(
        self, search: str = "", reviewer: str | None = None, as_counted: bool = False
    ) -> Outcome:
        """Approve every unreviewed row whose suggestion is `matched`, as one step.

        `as_counted` leaves out rows that have become matched since `progress` last counted them.
        """
        with mapping_store.opened(self.id) as tables:
            rows = tables.rows(RowFilter("unreviewed", "matched" if as_counted else None, search))
        choices = [
            Choice(row.source.id, row.source.decision_id, RowDecision("approved", row.targets))
            for row in self.with_suggestions(rows)
            if row.status == "matched"
        ]
        if not choices:
            raise UserError("No unreviewed row has a matched suggestion.")
        return deciding.record(self.id, self.linker(), choices, reviewer_name(reviewer))

    def undo(self, reviewer: str | None = None, step: int | None = None) -> Outcome:
        """Bring back what stood before a step: by default, the reviewer's latest."""
        return deciding.undo(self.id, reviewer_name(reviewer), step)[0]

    def progress(self) -> ProjectProgress:
        return progress_of(self.id)

    def history(self, code: str | None = None, row: int | None = None) -> list[dict[str, Any]]:
        """Every change, or one row's, oldest first."""
        row_id = None if code is None else self.find(code, row)[0].id
        with mapping_store.opened(self.id) as tables:
            return [log_line(*entry) for entry in tables.log(row_id)]

    def handover(
        self, format: str, approved_only: bool = False, source_vocabulary: str | None = None
    ) -> Handover:
        record = self.record
        with mapping_store.opened(self.id) as tables:
            rows = sorted(tables.rows(), key=lambda row: row.number)
        unsettled = sum(row.state not in SETTLED for row in rows)
        notes = []
        if approved_only or (format in STANDARDS and not STANDARDS[format].has_unsettled_rows):
            rows = [row for row in rows if row.state in SETTLED]
            notes += (
                [f"Rows left out, as they are unreviewed or flagged: {unsettled:,}."] if unsettled else []
            )
        elif unsettled:
            notes.append(
                f"Rows marked as unreviewed or flagged, whose concepts are only suggested: {unsettled:,}."
            )
        vocabulary = source_vocabulary or (record.name[:20] if format == "stcm" else record.name)
        return Handover(
            record, self.with_suggestions(rows), CodeSystems(self.linker()), vocabulary, not unsettled, notes
        )

    @collector_paused()
    def export(
        self,
        file: str | Path,
        format: str | None = None,
        approved_only: bool = False,
        source_vocabulary: str | None = None,
    ) -> list[str]:
        """Write table, usagi, stcm, sssom or conceptmap. Returns what the user should know about the file."""
        format = format_of(Path(file), format)
        handover = self.handover(format, approved_only, source_vocabulary)
        write_export(Path(file), format, handover)
        return handover.notes

    def update(
        self, edition: str | None = None, file: ListFile | None = None, **columns: str | None
    ) -> Update:
        """Take another edition, a longer list, or both. With neither, the family's current edition."""
        record = self.record
        if edition is None:
            family = None if file else find_family(record.family)
            edition = family.current if family else record.edition
        linker = self._linker_of(edition, record.experiment)
        old = None
        with suppress(UserError):  # its records may be lost
            old = self.linker().concepts
        longer = read_longer_list(file, CodeSystems(linker), record.layout, columns) if file else None
        return update_project(self.id, linker, old, longer)

    def remove(self) -> None:
        """Delete the project with all its decisions."""
        with mapping_store.opened(self.id, write=True) as tables:
            tables.remove()
