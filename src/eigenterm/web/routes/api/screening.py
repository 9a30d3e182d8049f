"""Ranking and labelling reports."""

from typing import Annotated, Any, Literal

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from eigenterm.reports.screening.agreement import Conflict
from eigenterm.reports.screening.loop import Screening
from eigenterm.reports.screening.offers import Strategy
from eigenterm.reports.screening.record import ScreeningRecord
from eigenterm.reports.screening.state import Progress
from eigenterm.web import library
from eigenterm.web.routes.api.common import Body, Name, Phrase, api_router

router = api_router()
GivenLabel = Annotated[
    Name | bool,
    Field(description="interesting, uninteresting or unsure; yes/no, true/false and 1/0 will do."),
]


class OfQuestion(Body):
    collection: Name
    question: Name | None = Field(None, description="A name for one set of labels among several.")


class OfReviewer(OfQuestion):
    reviewer: Name | None = Field(None, description="Who is labelling. No label replaces another reviewer's.")

    def screening(self) -> Screening:
        return library.collection(self.collection, self.experiment).screen(self.question, self.reviewer)


class RankRequest(OfQuestion):
    labels: dict[Name, GivenLabel] | None = Field(None, description="Use these alone, and store nothing.")
    top: int | None = Field(100, ge=1, description="null lists every unlabelled report.")


class NextRequest(OfReviewer):
    strategy: Strategy = "relevance"
    where: Phrase | None = Field(None, description="A filter, such as `code:FRN event:Death alarm`.")
    double: bool = Field(False, description="First offer what one other reviewer has read.")


class LabelRequest(OfReviewer):
    report_id: Name
    label: GivenLabel
    how: Name = Field("chosen", description="The card's `how`, or `settled` to end a disagreement.")
    duplicates: bool = Field(True, description="Also label the report's near-duplicates.")


class RemarkRequest(OfReviewer):
    report_id: Name
    tags: list[Name] = Field([], max_length=100, description="Tags to add.")
    remove_tags: list[Name] = Field([], max_length=100)
    note: str | None = Field(None, description="This reviewer's note. A blank one removes it.")


class MarkRequest(OfReviewer):
    word: Name
    sign: Literal[1, -1, 0] = Field(1, description="For, against, or no longer marked.")


class UndoRequest(OfReviewer):
    decision: int = Field(ge=0, lt=2**63, description="The `id` that /api/label returned.")


class Neighbour(BaseModel):
    report_id: str
    label: str
    similarity: float


class Ranked(BaseModel):
    rank: int
    report_id: str
    score: float | None = Field(description="Uncalibrated. null for a report with no text.")
    nearest: list[Neighbour]


class LabelReceipt(BaseModel):
    id: int
    report_id: str | None
    label: str | None
    reports: int = Field(description="How many reports it labelled, duplicates included.")
    how: str
    model: str
    decided_at: str
    undone_at: str | None
    reviewer: str


class OfferedCards(BaseModel):
    card: dict[str, Any] | None = Field(
        description="`report_id`, `report`, `how`, `reason`, `words` and more."
    )
    progress: Progress


@router.post("/rank", response_model=list[Ranked], operation_id="rank")
def rank(body: RankRequest) -> Response:
    """The unlabelled reports, most interesting first."""
    collection = library.collection(body.collection, body.experiment)
    return JSONResponse(collection.rank(body.labels, question=body.question, top=body.top).to_pylist())


@router.post("/next", operation_id="next")
def next_card(body: NextRequest) -> OfferedCards:
    """The report to read next, or null, and whether you can stop."""
    screening = body.screening()
    card = screening.next_card(body.strategy, body.where, body.double)
    return OfferedCards(card=card.as_dict() if card else None, progress=screening.progress())


@router.post("/label", operation_id="label")
def label(body: LabelRequest) -> LabelReceipt:
    """Label a report. The label is on disk when this answers."""
    screening = body.screening()
    return LabelReceipt(**screening.label(body.report_id, body.label, body.how, body.duplicates)._asdict())


@router.post("/undo", operation_id="undo")
def undo(body: UndoRequest) -> LabelReceipt | None:
    """Take back a decision. null if the question has no such decision standing."""
    undone = body.screening().undo(body.decision)
    return LabelReceipt(**undone._asdict()) if undone else None


@router.post("/remark", operation_id="remark")
def remark(body: RemarkRequest) -> dict[str, Any]:
    """Change a report's tags and note, and return its card."""
    screening = body.screening()
    if body.note is not None:
        screening.note(body.report_id, body.note)
    screening.tag(body.report_id, body.tags)
    screening.tag(body.report_id, body.remove_tags, remove=True)
    return screening.card(body.report_id).as_dict()


@router.post("/mark", operation_id="mark")
def mark(body: MarkRequest) -> dict[str, int]:
    """Mark a word for or against, and return the question's marked words."""
    screening = body.screening()
    screening.mark(body.word, body.sign)
    return screening.marked_words()


@router.post("/conflicts", operation_id="conflicts")
def conflicts(body: OfReviewer) -> list[Conflict]:
    """The reports on which reviewers differ."""
    return body.screening().conflicts()


@router.post("/record", operation_id="record")
def record(body: OfReviewer) -> ScreeningRecord:
    """The flow of counts, the reviewers' agreement and the recall curve."""
    return body.screening().record()
