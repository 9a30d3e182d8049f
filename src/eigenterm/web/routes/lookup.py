"""Looking up a phrase, annotating text, and the curator's decisions. Users' text comes by POST only."""

from threading import Lock
from typing import Annotated, Literal

from cachetools import TTLCache
from fastapi import APIRouter, Form, Response

from eigenterm.store import catalog, curation
from eigenterm.store.curation import COLUMNS, Action
from eigenterm.terms.curation import Curator, finding_in
from eigenterm.terms.mapping.concept_search import search_concepts
from eigenterm.web import library
from eigenterm.web.forms import ChosenLinker, Passage, Phrase, Text
from eigenterm.web.marking import mark
from eigenterm.web.rendering import FileFormat, download, render

CANDIDATES = 8
DECISIONS_A_PAGE = 100

router = APIRouter(prefix="/lookup")
Count = Annotated[int, Form(ge=0, lt=2**63)]
Visit = Annotated[str, Form(max_length=100)]  # a random name for one entry of a browser's history

# What was typed on each visit, so that Back can show it again. In the browser it would reach the disk.
_typed: TTLCache[str, dict[str, str]] = TTLCache(maxsize=64, ttl=3600)
_typed_lock = Lock()


def _keep_typed(visit: str, **fields: str) -> None:
    if visit:
        with _typed_lock:
            _typed[visit] = fields


@router.get("")
def page(
    edition: str = "",
    experiment: str = "",
    tab: Literal["phrase", "text", "decisions"] = "phrase",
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
    )


@router.post("/phrase")
def link(linker: ChosenLinker, phrase: Phrase = "", context: Passage = "", visit: Visit = "") -> Response:
    _keep_typed(visit, phrase=phrase, context=context)
    (result,) = linker.link(phrase, context, CANDIDATES)
    concept = linker.concept(result.best.concept_id) if result.best else None
    subject = finding_in(phrase, bool(result.flags), context)
    return render("lookup/result.html", result=result, subject=subject, concept=concept)


@router.post("/concept")
def describe(linker: ChosenLinker, concept_id: Phrase) -> Response:
    return render("lookup/concept.html", concept=linker.concept(concept_id))


@router.post("/text")
def annotate(text: Passage = "", edition: Text = "", experiment: Text = "", visit: Visit = "") -> Response:
    _keep_typed(visit, text=text)
    (mentions,) = library.annotator(edition, experiment).annotate(text)
    return render("lookup/mentions.html", mentions=mentions, pieces=mark(text, mentions=mentions))


@router.post("/typed")
def typed(visit: Visit) -> dict[str, str]:
    with _typed_lock:
        return _typed.get(visit, {})


@router.post("/corrections")
def corrections(linker: ChosenLinker, subject: Phrase = "", search: Phrase = "") -> Response:
    found = [candidate.target for candidate in search_concepts(linker, search)]
    return render("lookup/corrections.html", subject=subject, search=search, concepts=found)


@router.post("/decide")
def decide(
    linker: ChosenLinker,
    action: Annotated[Action, Form()],
    concept_id: Phrase,
    subject: Phrase = "",
    note: Passage = "",
) -> Response:
    recorded = Curator(linker.build).decide(action, subject, concept_id, note)
    decision = curation.PhraseDecision(action, subject, concept_id)
    values = {"decision": decision, "recorded": recorded, "concept": linker.concept(concept_id)}
    return render("lookup/decided.html", 200, {"HX-Trigger": "decided"}, **values)


@router.post("/withdraw")
def withdraw(linker: ChosenLinker, id: Count) -> Response:
    taken, restored = curation.take_back(Curator(linker.build).family, id)
    return render("lookup/withdrawn.html", 200, {"HX-Trigger": "decided"}, taken=taken, restored=restored)


@router.post("/decisions")
def decisions(linker: ChosenLinker, search: Phrase = "", start: Count = 0) -> Response:
    rows = list(Curator(linker.build).rows_by_id(search).items())[::-1]
    start = min(start, max(len(rows) - 1, 0) // DECISIONS_A_PAGE * DECISIONS_A_PAGE)
    values = {
        "search": search,
        "start": start,
        "step": DECISIONS_A_PAGE,
        "total": len(rows),
        "build": linker.build,
    }
    return render("lookup/decisions.html", rows=rows[start : start + DECISIONS_A_PAGE], **values)


@router.get("/decisions.{format}")
def export_decisions(format: FileFormat, edition: str = "", experiment: str = "") -> Response:
    curator = Curator(library.linker(edition, experiment).build)
    return download(f"{curator.family}-decisions", format, COLUMNS, curator.rows())
