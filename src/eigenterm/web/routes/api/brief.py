"""The monthly brief."""

from pydantic import Field

from eigenterm.reports.brief.monthly import Brief, Briefs
from eigenterm.web import library
from eigenterm.web.routes.api.common import Body, Name, api_router

router = api_router()


class BriefRequest(Body):
    collection: Name
    month: Name | None = Field(None, description="YYYY-MM. By default the newest.")


@router.post("/brief", operation_id="brief")
def brief(body: BriefRequest) -> Brief:
    """What is new in a month's reports, against the earlier months."""
    return Briefs(library.collection(body.collection, body.experiment)).of(body.month)
