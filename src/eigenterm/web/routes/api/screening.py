"""Ranking and labelling reports."""

from typing import Annotated, Any

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from eigenterm.reports.screening.offers import Strategy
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


class RankRequest(OfQuestion):
    labels: dict[Name, GivenLabel] | None = Field(None, description="Use these alone, and store nothing.")
    top: int | None = Field(100, ge=1, description="null lists every unlabelled report.")


class NextRequest(OfQuestion):
    strategy: Strategy = "relevance"
    where: Phrase | None = Field(None, description="A filter, such as `code:FRN event:Death alarm`.")


class LabelRequest(OfQuestion):
    report_id: Name
    label: GivenLabel
    how: Name = Field("chosen", description="The card's `how`, if /api/next offered it.")
    duplicates: bool = Field(True, description="Also label the report's near-duplicates.")


class UndoRequest(OfQuestion):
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
    screening = library.screening(body.collection, body.experiment, body.question)
    card = screening.next_card(body.strategy, body.where)
    return OfferedCards(card=card.as_dict() if card else None, progress=screening.progress())


@router.post("/label", operation_id="label")
def label(body: LabelRequest) -> LabelReceipt:
    """Label a report. The label is on disk when this answers."""
    screening = library.screening(body.collection, body.experiment, body.question)
    return LabelReceipt(**screening.label(body.report_id, body.label, body.how, body.duplicates)._asdict())


@router.post("/undo", operation_id="undo")
def undo(body: UndoRequest) -> LabelReceipt | None:
    """Take back a decision. null if the question has no such decision standing."""
    undone = library.screening(body.collection, body.experiment, body.question).undo(body.decision)
    return LabelReceipt(**undone._asdict()) if undone else None
