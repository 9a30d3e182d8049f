"""Searching and counting reports."""

from typing import Any

from pydantic import BaseModel, Field

from eigenterm.core import progress
from eigenterm.reports.events.verdicts import State
from eigenterm.reports.search import results
from eigenterm.reports.search.event_links import EventLink, event_links, judge_link
from eigenterm.reports.themes.clusters import Theme, find_themes
from eigenterm.web import library
from eigenterm.web.limits import API_ITEMS
from eigenterm.web.routes.api.common import Body, Name, Passage, api_router

router = api_router()


class SearchRequest(Body):
    collection: Name
    query: Passage = Field("", description="Such as `(fire OR burn*) -stapler maker:acme`.")
    like: Name | None = Field(None, description="Keep the 100 reports most like this report id.")
    about: Passage | None = Field(None, description="Keep the 100 reports nearest in meaning to this text.")
    by: list[Name] = Field([], description="Count by one or two fields, and list no reports.")
    question: Name | None = Field(None, description="Whose labels, tags and notes to use.")
    start: int = Field(0, ge=0, lt=2**31, description="How many rows to skip.")
    top: int = Field(100, ge=1, le=API_ITEMS)


class SearchAnswer(BaseModel):
    reports: int
    events: int
    rows: list[dict[str, Any]] = Field(description="Records, or with `by` values, `reports` and `events`.")
    notes: list[str]


@router.post("/search", operation_id="search")
def search(body: SearchRequest) -> SearchAnswer:
    """The reports that match a query, newest first, or their counts."""
    collection, page = (
        library.collection(body.collection, body.experiment),
        slice(body.start, body.start + body.top),
    )
    with progress.listening() as notes:
        matches = results.search(
            collection, body.query, like=body.like, about=body.about, question=body.question
        )
    rows = matches.count_by(*body.by)[page].to_pylist() if body.by else list(matches[page])
    return SearchAnswer(reports=len(matches), events=matches.events, rows=rows, notes=notes)


class SubsetRequest(Body):
    collection: Name
    query: Passage = ""
    question: Name | None = None

    def matches(self) -> results.Matches:
        collection = library.collection(self.collection, self.experiment)
        return results.search(collection, self.query, question=self.question)


class VerdictRequest(Body):
    collection: Name
    report_id: Name
    other_id: Name
    state: State = Field(description="`suggested` withdraws a verdict.")
    reviewer: Name | None = None


@router.post("/themes", operation_id="themes")
def themes(body: SubsetRequest) -> list[Theme]:
    """The themes of the reports that match a query, largest first."""
    return find_themes(body.matches())


@router.post("/same-event", operation_id="same_event")
def same_event(body: SubsetRequest) -> list[EventLink]:
    """The pairs of reports that may tell of one event, with the verdicts so far."""
    return event_links(body.matches())


@router.post("/same-event/verdict", operation_id="judge_link", status_code=204)
def verdict(body: VerdictRequest) -> None:
    """Confirm or reject a link."""
    collection = library.collection(body.collection, body.experiment)
    judge_link(collection, body.report_id, body.other_id, body.state, body.reviewer)
