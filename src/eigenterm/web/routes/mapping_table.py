"""A project's table, and the panel beside it. Each answer holds the parts of the page to replace."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Response
from pydantic import BaseModel, Field

from eigenterm.store import catalog, mapping_store
from eigenterm.store.mapping_records import RELATIONS, RowDecision, SourceRow, State, Target
from eigenterm.store.mapping_store import RowFilter
from eigenterm.terms.mapping import deciding
from eigenterm.terms.mapping.concept_search import search_concepts
from eigenterm.terms.mapping.deciding import Choice, Outcome, in_words, reviewer_name
from eigenterm.terms.mapping.project import MappingProject
from eigenterm.terms.mapping.rows import MappedRow, log_line
from eigenterm.terms.mapping.suggestions import Candidate
from eigenterm.terms.results import Status
from eigenterm.text.assertion.flags import FLAGS
from eigenterm.web import library
from eigenterm.web.rendering import render
from eigenterm.web.routes.api.common import Name, Phrase, RowId

PAGE = 50
MOST_RELATIVES = 200

router = APIRouter(prefix="/mapping/{name}")
Project = Annotated[MappingProject, Depends(library.mapping_project)]


class View(BaseModel):
    state: State | None = "unreviewed"
    status: Status | None = None
    search: Phrase = ""
    after_rank: RowId = 0


class Acting(BaseModel):
    reviewer: Name = ""
    shown: list[RowId] = Field([], max_length=4 * PAGE)  # these rows stay in the table, decided or not


class ChosenRow(BaseModel):
    row_id: RowId
    revision: RowId
    state: Literal["approved", "flagged", "no_concept"]
    targets: list[Target] = []
    comment: Phrase = ""
    assigned_to: Name = ""


class Deciding(Acting):
    rows: list[ChosenRow] = Field(min_length=1, max_length=4 * PAGE)
    same_phrase: bool = False
    alias: bool = False


class Approving(Acting):
    search: Phrase = ""


class Undoing(Acting):
    step: RowId | None = None


class Looking(BaseModel):
    row_id: RowId
    search: Phrase = ""
    concept_id: Phrase = ""
    relatives: Literal["parents", "children"] | None = None


@router.get("")
def page(project: Project, state: State = "unreviewed") -> Response:
    editions = catalog.names("edition")
    values = _page_values(project, View(state=state))
    return render(
        "mapping/page.html", **values, state=state, editions=editions, relations=RELATIONS, flags=FLAGS
    )


@router.post("/rows")
def rows(project: Project, view: View) -> Response:
    return render("mapping/table.html", **_page_values(project, view))


@router.post("/refresh")
def refresh(project: Project, acting: Acting) -> Response:
    return _redraw(project, acting.shown)


@router.post("/decide")
def decide(project: Project, body: Deciding) -> Response:
    choices = [
        Choice(
            row.row_id,
            row.revision,
            RowDecision(row.state, tuple(row.targets), row.comment.strip(), row.assigned_to.strip()),
        )
        for row in body.rows
    ]
    outcome = project.save(choices, body.reviewer, body.same_phrase, body.alias)
    first = _stored(project, choices[0].row_id)
    said = f"“{first.phrase[:80]}” is {in_words(first.decision, signed=False)}"
    if outcome.rows > 1:
        said = (
            f"{said}, in {outcome.rows:,} rows"
            if len(choices) == 1
            else f"{outcome.rows:,} rows are approved"
        )
    return _redraw(project, body.shown, f"{said}.", outcome)


@router.post("/approve")
def approve_matched(project: Project, body: Approving) -> Response:
    outcome = project.approve_matched(body.search, body.reviewer, as_counted=True)
    return _redraw(project, body.shown, f"Rows approved: {outcome.rows:,}.", outcome)


@router.post("/undo")
def undo(project: Project, body: Undoing) -> Response:
    outcome, row_ids = deciding.undo(project.id, reviewer_name(body.reviewer), body.step)
    # The reviewer is taken to the row, so it must be in the table.
    restored = [row_id for row_id in row_ids if row_id in body.shown][:1] or row_ids[:1]
    said = f"Undone. Rows restored: {outcome.rows:,}."
    return _redraw(project, body.shown + restored, said, outcome._replace(step=0), *restored)


@router.post("/row")
def editor(project: Project, body: Looking) -> Response:
    source = _stored(project, body.row_id)
    (suggestion,) = project.suggest([source])
    row = MappedRow(source, suggestion)
    with mapping_store.opened(project.id) as tables:
        history = [log_line(*entry) for entry in tables.log(source.id)]
        values = {"same_phrase": tables.count_with_phrase(source.phrase), "layout": tables.record.layout}
    return render(
        "mapping/editor.html", row=row, candidates=suggestion.candidates(), history=history, **values
    )


@router.post("/candidates")
def candidates(project: Project, body: Looking) -> Response:
    """Those of the row, of a search by words or code, or around a concept."""
    linker = project.linker()
    (suggestion,) = project.suggest([_stored(project, body.row_id)])
    if body.relatives:
        concept = linker.concept(body.concept_id)
        title = f"{body.relatives.capitalize()} of {concept.name}"
        found = [Candidate(Target(*each)) for each in getattr(concept, body.relatives)[:MOST_RELATIVES]]
    elif body.search.strip():
        title, found = "Found", search_concepts(linker, body.search)
    else:
        return render("mapping/candidates.html", title="Candidates", candidates=suggestion.candidates())
    # What is asserted comes from the row's phrase, and not from the words of a search.
    found = [
        each._replace(
            target=each.target._replace(assertions=suggestion.assertions_for(each.target.concept_id))
        )
        for each in found
    ]
    return render("mapping/candidates.html", title=title, candidates=found)


@router.post("/concept")
def concept(project: Project, body: Looking) -> Response:
    linker = project.linker()
    is_known = linker.concepts.row(body.concept_id) is not None
    found = linker.concept(body.concept_id) if is_known else None
    return render("mapping/concept.html", concept=found, concept_id=body.concept_id)


def _stored(project: MappingProject, row_id: int) -> SourceRow:
    for row in project.stored_rows([row_id]):
        return row
    raise HTTPException(404, "The project has no such row.")


def _page_values(project: MappingProject, view: View) -> dict[str, Any]:
    status = view.status if view.state == "unreviewed" else None
    page = project.page(RowFilter(view.state, status, view.search), view.after_rank, PAGE)
    return {"page": page, "rows": page.rows, "progress": project.progress()}


def _redraw(
    project: MappingProject, shown: list[int], said: str = "", outcome: Outcome | None = None, go_to: int = 0
) -> Response:
    return render(
        "mapping/table.html",
        page=None,
        rows=project.with_suggestions(project.stored_rows(shown)),
        progress=project.progress(),
        said=" ".join([said, *(outcome.notes if outcome else ())]),
        step=outcome.step if outcome else 0,
        go_to=go_to,
    )
