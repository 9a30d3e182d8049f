"""Linking phrases and annotating text."""

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from eigenterm.terms.annotation.annotator import Mention
from eigenterm.terms.linking.linker import MOST_MATCHES
from eigenterm.terms.results import LinkResult
from eigenterm.web import library
from eigenterm.web.limits import API_ITEMS
from eigenterm.web.routes.api.common import Body, Name, Passage, Phrase, api_router

router = api_router()


class OfEdition(Body):
    edition: Name | None = Field(None, description="By default the current one.")
    semantic_types: list[Name] = Field([], description="Keep concepts of these types, by id or name.")


class LinkRequest(OfEdition):
    phrases: list[Phrase | None] = Field(max_length=API_ITEMS)
    contexts: list[Passage | None] | None = Field(None, description="The text that each phrase came from.")
    top: int = Field(5, ge=1, le=MOST_MATCHES)
    domains: list[Name] = Field([], description="Keep OMOP concepts of these domains.")
    vocabularies: list[Name] = Field([], description="Keep concepts of these vocabularies, such as SNOMED.")
    target_source: Name | None = Field(None, description="Add this vocabulary's codes, such as MSH.")
    explain: bool = False


class AnnotateRequest(OfEdition):
    texts: list[Passage | None] = Field(max_length=API_ITEMS)


class Annotation(BaseModel):
    edition: str
    mentions: list[Mention]


@router.post("/link", response_model=list[LinkResult], operation_id="link")
def link(body: LinkRequest) -> Response:
    """One result for each phrase, in order."""
    results = library.linker(body.edition, body.experiment).link(
        body.phrases,
        body.contexts,
        body.top,
        semantic_types=body.semantic_types,
        domains=body.domains,
        vocabularies=body.vocabularies,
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
