"""The JSON API. Its objects are those that the CLI prints as JSON Lines."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from eigenterm.reports.screening.offers import Strategy
from eigenterm.reports.screening.state import Progress
from eigenterm.terms.annotation.annotator import Mention
from eigenterm.terms.linking.linker import MOST_MATCHES
from eigenterm.terms.linking.method import LONGEST_PHRASE
from eigenterm.terms.results import LinkResult
from eigenterm.web import library
from eigenterm.web.limits import API_ITEMS, TEXT_CHARACTERS

Name = Annotated[str, Field(max_length=200)]
Phrase = Annotated[str, Field(max_length=LONGEST_PHRASE)]
Passage = Annotated[str, Field(max_length=TEXT_CHARACTERS)]
GivenLabel = Annotated[
    Name | bool,
    Field(description="interesting, uninteresting or unsure; yes/no, true/false and 1/0 will do."),
]


class Failure(BaseModel):
    detail: str


# The guard checks the token; this only puts it in the OpenAPI document.
_TOKEN = HTTPBearer(auto_error=False, description="Only if the server was started with a token.")
router = APIRouter(prefix="/api", dependencies=[Depends(_TOKEN)], responses={"4XX": {"model": Failure}})


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    experiment: Name | None = Field(None, description="By default `default`, or the only one built.")


class OfEdition(Body):
    edition: Name | None = Field(None, description="By default the current one.")
    semantic_types: list[Name] = Field([], description="Keep concepts of these types, by id or name.")


class OfQuestion(Body):
    collection: Name
    question: Name | None = Field(None, description="A name for one set of labels among several.")


class LinkRequest(OfEdition):
    phrases: list[Phrase | None] = Field(max_length=API_ITEMS)
    contexts: list[Passage | None] | None = Field(None, description="The text that each phrase came from.")
    top: int = Field(5, ge=1, le=MOST_MATCHES)
    target_source: Name | None = Field(None, description="Add this vocabulary's codes, such as MSH.")
    explain: bool = False


class AnnotateRequest(OfEdition):
    texts: list[Passage | None] = Field(max_length=API_ITEMS)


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


class Annotation(BaseModel):
    edition: str
    mentions: list[Mention]


class Neighbour(BaseModel):
    report_id: str
    label: str
    similarity: float


class Ranked(BaseModel):
    rank: int
    report_id: str
    score: float | None = Field(description="Uncalibrated. null for a report with no text.")
    nearest: list[Neighbour]


class Decision(BaseModel):
    id: int
    report_id: str | None
    label: str | None
    reports: int = Field(description="How many reports it labelled, duplicates included.")
    how: str
    model: str
    decided_at: str
    undone_at: str | None


class Offer(BaseModel):
    card: dict[str, Any] | None = Field(
        description="`report_id`, `report`, `how`, `reason`, `words` and more."
    )
    progress: Progress


@router.post("/link", response_model=list[LinkResult], operation_id="link")
def link(body: LinkRequest) -> Response:
    """One result for each phrase, in order."""
    results = library.linker(body.edition, body.experiment).link(
        body.phrases,
        body.contexts,
        body.top,
        semantic_types=body.semantic_types,
        target_source=body.target_source,
        explain=body.explain,
    )
    return JSONResponse([result.as_dict() for result in results])


@router.post("/annotate", operation_id="annotate")
def annotate(body: AnnotateRequest) -> list[Annotation]:
    """For each text, the concepts that it mentions. Offsets count Unicode code points."""
    annotator = library.annotator(body.edition, body.experiment)
    found = annotator.annotate(body.texts, semantic_types=body.semantic_types)
    return [Annotation(edition=annotator.edition, mentions=mentions) for mentions in found]


@router.post("/rank", response_model=list[Ranked], operation_id="rank")
def rank(body: RankRequest) -> Response:
    """The unlabelled reports, most interesting first."""
    collection = library.collection(body.collection, body.experiment)
    return JSONResponse(collection.rank(body.labels, question=body.question, top=body.top).to_pylist())


@router.post("/next", operation_id="next")
def next_card(body: NextRequest) -> Offer:
    """The report to read next, or null, and whether you can stop."""
    screening = library.screening(body.collection, body.experiment, body.question)
    card = screening.next_card(body.strategy, body.where)
    return Offer(card=card.as_dict() if card else None, progress=screening.progress())


@router.post("/label", operation_id="label")
def label(body: LabelRequest) -> Decision:
    """Label a report. The label is on disk when this answers."""
    screening = library.screening(body.collection, body.experiment, body.question)
    return Decision(**screening.label(body.report_id, body.label, body.how, body.duplicates)._asdict())


@router.post("/undo", operation_id="undo")
def undo(body: UndoRequest) -> Decision | None:
    """Take back a decision. null if the question has no such decision standing."""
    undone = library.screening(body.collection, body.experiment, body.question).undo(body.decision)
    return Decision(**undone._asdict()) if undone else None
