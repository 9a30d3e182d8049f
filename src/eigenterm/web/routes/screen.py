"""Screening: one card at a time, beside the progress made. Each answer redraws both."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Response

from eigenterm.core.errors import UserError
from eigenterm.reports.screening.cards import TEXTS, Card
from eigenterm.reports.screening.estimate import SAMPLE_SIZE
from eigenterm.reports.screening.loop import Screening
from eigenterm.reports.screening.record import thinned
from eigenterm.store import catalog
from eigenterm.web import library
from eigenterm.web.forms import Fields, Text, choices
from eigenterm.web.marking import mark
from eigenterm.web.rendering import render
from eigenterm.web.reviewers import PostedScreening, Remembered, page_screening, remembering

MOST_TAGS_SHOWN = 30

router = APIRouter(prefix="/screen")
Number = Annotated[int, Form()]


@dataclass
class Desk:
    """One browser tab's view of a screening.

    `report_id` is the card that the analyst acted on. `show` is the card on screen by the time that the
    request left, which differs if the action had to wait for a label to be saved.
    """

    screening: Screening
    fields: dict[str, str]

    @property
    def with_duplicates(self) -> bool:
        return not self.fields.get("alone")

    def draw(self, card: Card | None = None, said: str = "", warning: str = "") -> Response:
        return render("screen/desk.html", **self.values(card) | {"said": said, "warning": warning})

    def redraw(self, said: str = "") -> Response:
        shown = self.fields.get("show")
        return self.draw(self.screening.card(shown, self.fields.get("show_how")) if shown else None, said)

    def values(self, card: Card | None) -> dict[str, Any]:
        screening, problem, matches = self.screening, None, None
        strategy, query = self.fields.get("strategy", "relevance"), self.fields.get("query", "").strip()
        progress = screening.progress()
        if strategy == "estimate" and progress.estimate and progress.estimate.estimate is not None:
            strategy = "relevance"
        try:
            card = card or screening.next_card(strategy, query, bool(self.fields.get("double")))
            matches = self._matches(query) if query else None
        except UserError as error:  # a bad filter must not hide that the label was saved
            problem = str(error)
        if strategy == "estimate" and not progress.estimate:  # that card drew the sample
            progress = screening.progress()
        state = screening.state()
        return {
            "card": card,
            "texts": _marked_texts(screening, card) if card else {},
            "problem": problem,
            "matches": matches,
            "strategy": strategy,
            "progress": progress,
            "curve": thinned(progress.curve),
            "sample_size": SAMPLE_SIZE,
            "to_review": {"changed": state.changed[:1], "unseen": state.unseen[:1]},
            "tags": screening.tags()[:MOST_TAGS_SHOWN],
            "marked": screening.marked_words(),
            "sentence": screening.sentence,
            "said": "",
            "warning": "",
            **choices(screening),
        }

    def _matches(self, query: str) -> dict[str, int]:
        screening = self.screening
        passing, state = screening.collection.matching(query, screening.question), screening.state()
        return {"reports": int(passing.sum()), "unread": state.cards_in(passing & state.unread)}


def _posted_desk(screening: PostedScreening, fields: Fields) -> Desk:
    """Whatever the action, it first saves the tags and the note that were typed on the card."""
    desk, report_id = Desk(screening, fields), fields.get("report_id", "")
    if "note" in fields:
        screening.note(report_id, fields["note"])
    if fields.get("new_tags"):
        screening.tag(report_id, fields["new_tags"], duplicates=desk.with_duplicates)
    return desk


PostedDesk = Annotated[Desk, Depends(_posted_desk)]


@router.get("")
def page(
    collection: str = "", experiment: str = "", question: str = "", report: str = "", name: Remembered = ""
) -> Response:
    if not catalog.names("collection"):
        return render("nothing_built.html", kind="collection", section="screen")
    screening = page_screening(collection, experiment, question, name)
    values = Desk(screening, {}).values(screening.card(report) if report else None)
    return remembering(screening, render("screen/page.html", **values, reviewer=screening.reviewer))


@router.post("/next")
def next_card(desk: PostedDesk) -> Response:
    return desk.draw()


@router.post("/save")
def save_typed(desk: PostedDesk) -> Response:
    return desk.redraw("Saved." if "note" in desk.fields or desk.fields.get("new_tags") else "")


@router.post("/card")
def chosen_card(desk: PostedDesk, report: Text) -> Response:
    return desk.draw(desk.screening.card(report))


@router.post("/start")
def start(desk: PostedDesk, sentence: Text = "") -> Response:
    desk.screening.start_from(sentence)
    return desk.draw(said="The sentence is saved." if sentence.strip() else "The sentence is cleared.")


@router.post("/label")
def label(desk: PostedDesk, report_id: Text, label: Text, how: Text) -> Response:
    screening = desk.screening
    if screening.was_labelled_meanwhile(report_id, how):
        warning = (
            "Not saved: this report was just labelled elsewhere under your name. Answer again to change that."
        )
        return desk.draw(screening.card(report_id), warning=warning)
    made = screening.label(report_id, label, how, desk.with_duplicates)
    stored, warning = screening.state().stored, ""
    if report_id in stored.disputed:
        stands = stored.labels[report_id].label
        warning = f"Another reviewer differs on report {report_id}. It stays {stands} until that is settled."
    return desk.draw(said=f"Saved: report {report_id} is {made.label}.", warning=warning)


@router.post("/undo")
def undo(desk: PostedDesk) -> Response:
    screening = desk.screening
    latest = next((made for made in screening.own_decisions() if made.report_id), None)
    if latest is None or not screening.undo(latest.id):
        return desk.redraw("You have no label to undo.")
    card = screening.card(str(latest.report_id), latest.how)
    return desk.draw(card, f"Undone: report {latest.report_id} was {latest.label}.")


@router.post("/tag")
def tag(desk: PostedDesk, report_id: Text, tag: Text, remove: Text = "") -> Response:
    desk.screening.tag(report_id, [tag], bool(remove), desk.with_duplicates)
    return desk.redraw(f"{'Untagged' if remove else 'Tagged'} report {report_id}.")


@router.post("/mark")
def mark_word(desk: PostedDesk, sign: Number, word: Text = "") -> Response:
    is_first = desk.screening.state().chooser.ranker is None
    desk.screening.mark(word, sign)
    said = "Marked. It counts from the next card." if sign else "The mark is off."
    # The card on screen is kept for its label, unless it was only a random one to begin with.
    return desk.draw(said="Marked.") if is_first and not desk.fields.get("clicked") else desk.redraw(said)


@router.post("/sample")
def sample(desk: PostedDesk, size: Number = SAMPLE_SIZE) -> Response:
    desk.screening.draw_sample(size)
    desk.fields["strategy"] = "estimate"
    return desk.draw(said="The sample is drawn.")


def _marked_texts(screening: Screening, card: Card) -> dict[str, Any]:
    texts = {field: text for field in TEXTS if (text := card.report[field])}
    annotator = library.annotator_of(screening.collection.build)
    found = annotator.annotate(list(texts.values())) if annotator else [[] for _ in texts]
    words = [(span, word.weight) for word in card.words for span in word.spans]
    return {
        field: mark(text, [(s.start, s.end, weight) for s, weight in words if s.field == field], mentions)
        for (field, text), mentions in zip(texts.items(), found, strict=True)
    }
