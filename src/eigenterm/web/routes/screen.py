"""Screening: one card at a time, beside the progress made. Each answer redraws both."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Response, UploadFile

from eigenterm.core.errors import UserError
from eigenterm.files.archives import bytes_file
from eigenterm.reports.screening.cards import REASONS, TEXTS, Card
from eigenterm.reports.screening.loop import Screening
from eigenterm.store import catalog
from eigenterm.web import library
from eigenterm.web.forms import ChosenScreening, Fields, Text, choices
from eigenterm.web.limits import SHEET_ROWS
from eigenterm.web.marking import mark
from eigenterm.web.rendering import FileFormat, download, render

UNDO_DEPTH = 100
HISTORY_PAGE = 100
CURVE_POINTS = 200

router = APIRouter(prefix="/screen")
DecisionId = Annotated[int, Form(ge=0, lt=2**63)]


@dataclass
class Desk:
    """One browser tab's view of a screening."""

    screening: ChosenScreening
    fields: Fields
    # This tab's own decisions. Undo takes back no others, as someone else may be labelling too.
    made: Annotated[list[DecisionId] | None, Form()] = None

    def draw(self, card: Card | None = None, said: str = "") -> Response:
        return render("screen/desk.html", **self.values(card), said=said)

    def values(self, card: Card | None) -> dict[str, Any]:
        screening, problem = self.screening, None
        try:
            strategy = self.fields.get("strategy", "relevance")
            card = card or screening.next_card(strategy, self.fields.get("query"))
        except UserError as error:  # a bad filter must not hide that the label was saved
            problem = str(error)
        progress = screening.progress()
        step = len(progress.curve) // CURVE_POINTS + 1
        return {
            "card": card,
            "texts": _marked_texts(screening, card) if card else {},
            "problem": problem,
            "progress": progress,
            "curve": [*progress.curve[::step], progress.curve[-1]],
            "changed": screening.changed()[:1],
            "made": (self.made or [])[-UNDO_DEPTH:],
            "is_started": bool(screening.sentence or progress.read),
        }


PostedDesk = Annotated[Desk, Depends()]


@router.get("")
def page(collection: str = "", experiment: str = "", question: str = "", report: str = "") -> Response:
    if not catalog.names("collection"):
        return render("nothing_built.html", kind="collection", section="screen")
    screening = library.page_screening(collection, experiment, question)
    desk = Desk(screening, {}).values(screening.card(report) if report else None)
    return render("screen/page.html", **choices(screening), **desk, said="", sentence=screening.sentence)


@router.post("/next")
def next_card(desk: PostedDesk) -> Response:
    return desk.draw()


@router.post("/card")
def chosen_card(desk: PostedDesk, report: Text) -> Response:
    return desk.draw(desk.screening.card(report))


@router.post("/start")
def start(desk: PostedDesk, sentence: Text = "") -> Response:
    desk.screening.start_from(sentence)
    return desk.draw(said="The sentence is saved." if sentence.strip() else "The sentence is cleared.")


@router.post("/label")
def label(desk: PostedDesk, report_id: Text, label: Text, how: Text) -> Response:
    decision = desk.screening.label(report_id, label, how)
    desk.made = [*(desk.made or []), decision.id]
    return desk.draw(said=f"Saved: report {decision.report_id} is {decision.label}.")


@router.post("/undo")
def undo(desk: PostedDesk) -> Response:
    undone = desk.screening.undo(desk.made.pop()) if desk.made else None
    if undone is None or undone.report_id is None:
        return desk.draw(said="There was nothing to undo.")
    card = replace(desk.screening.card(undone.report_id), how=undone.how, reason=REASONS[undone.how])
    return desk.draw(card, f"Undone: report {undone.report_id} was {undone.label}.")


@router.get("/history")
def history(
    collection: str, experiment: str = "", question: str = "", start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    screening = library.page_screening(collection, experiment, question)
    decisions = screening.history()
    return render(
        "screen/history.html",
        **choices(screening),
        decisions=decisions[start : start + HISTORY_PAGE],
        total=len(decisions),
        start=start,
        labelled=len(screening.labels()),
    )


@router.post("/history/undo")
def undo_earlier(screening: ChosenScreening, decision: DecisionId) -> Response:
    screening.undo(decision)
    return Response(status_code=204, headers={"HX-Refresh": "true"})


@router.post("/import")
def import_labels(screening: ChosenScreening, file: UploadFile) -> Response:
    if (
        screening.import_labels(bytes_file(file.filename or "The upload", file.file.read(), SHEET_ROWS))
        is None
    ):
        raise UserError("Every label in that file is stored already.")
    return Response(status_code=204, headers={"HX-Refresh": "true"})


@router.get("/labels.{format}")
def export(format: FileFormat, collection: str, experiment: str = "", question: str = "") -> Response:
    screening = library.page_screening(collection, experiment, question)
    return download(f"{collection}-{screening.question}-labels", format, *screening.export_with_reports())


def _marked_texts(screening: Screening, card: Card) -> dict[str, Any]:
    texts = {field: text for field in TEXTS if (text := card.report[field])}
    annotator = library.annotator_of(screening.collection.build)
    found = annotator.annotate(list(texts.values())) if annotator else [[] for _ in texts]
    words = [(span, word.weight) for word in card.words for span in word.spans]
    return {
        field: mark(text, [(s.start, s.end, weight) for s, weight in words if s.field == field], mentions)
        for (field, text), mentions in zip(texts.items(), found, strict=True)
    }
