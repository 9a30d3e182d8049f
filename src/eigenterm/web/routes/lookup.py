"""Looking up a phrase, annotating text, and the curator's decisions. Users' text comes by POST only."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from eigenterm.store import catalog
from eigenterm.store.curation import COLUMNS, Action
from eigenterm.terms.mapping.curation import Curator
from eigenterm.web import library
from eigenterm.web.forms import ChosenLinker, Passage, Phrase, Text
from eigenterm.web.marking import mark
from eigenterm.web.rendering import FileFormat, download, render

ChosenAction = Annotated[Action, Form()]
CANDIDATES = 8
DECISIONS_SHOWN = 200

router = APIRouter(prefix="/lookup")


@router.get("")
def page(
    request: Request,
    edition: str = "",
    experiment: str = "",
    tab: Literal["phrase", "text", "sheet", "decisions"] = "phrase",
) -> Response:
    if not (names := catalog.names("edition")):
        return render("nothing_built.html", kind="edition", section="lookup")
    build = library.page_build("edition", edition, experiment)
    return render(
        "lookup/page.html",
        build=build,
        names=names,
        experiments=catalog.experiments("edition", build.name),
        tab=tab,
        reviews=list(request.app.state.reviews.values()),
    )


@router.post("/phrase")
def link(linker: ChosenLinker, phrase: Phrase = "", context: Passage = "") -> Response:
    (result,) = linker.link(phrase, context, CANDIDATES)
    concept = linker.concept(result.best.concept_id) if result.best else None
    return render("lookup/result.html", result=result, concept=concept)


@router.post("/concept")
def describe(linker: ChosenLinker, concept_id: Phrase) -> Response:
    return render("lookup/concept.html", concept=linker.concept(concept_id))


@router.post("/text")
def annotate(text: Passage = "", edition: Text = "", experiment: Text = "") -> Response:
    (mentions,) = library.annotator(edition, experiment).annotate(text)
    return render("lookup/mentions.html", mentions=mentions, pieces=mark(text, mentions=mentions))


@router.post("/decide")
def decide(linker: ChosenLinker, action: ChosenAction, subject: Phrase, concept_id: Phrase) -> Response:
    Curator(linker.build).decide(action, subject, concept_id)
    concept = linker.concept(concept_id)
    decision = {"action": action, "subject": subject, "concept_id": concept_id}
    return render("lookup/decided.html", 200, {"HX-Trigger": "decided"}, decision=decision, concept=concept)


@router.post("/withdraw")
def withdraw(linker: ChosenLinker, action: ChosenAction, subject: Phrase, concept_id: Phrase) -> Response:
    Curator(linker.build).withdraw(subject, concept_id, action)
    return render("lookup/decided.html", 200, {"HX-Trigger": "decided"}, decision=None)


@router.post("/decisions")
def decisions(linker: ChosenLinker) -> Response:
    rows = Curator(linker.build).rows()[::-1]
    return render("lookup/decisions.html", rows=rows[:DECISIONS_SHOWN], total=len(rows), build=linker.build)


@router.get("/decisions.{format}")
def export_decisions(format: FileFormat, edition: str = "", experiment: str = "") -> Response:
    curator = Curator(library.linker(edition, experiment).build)
    return download(f"{curator.family}-decisions", format, COLUMNS, curator.rows())
