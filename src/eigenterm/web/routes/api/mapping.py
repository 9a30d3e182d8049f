"""Mapping projects."""

import io
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile, bytes_file
from eigenterm.files.export import write_csv, write_jsonl
from eigenterm.store.mapping_records import Relation, State
from eigenterm.store.mapping_store import RowFilter
from eigenterm.terms.mapping.exporting import STANDARDS
from eigenterm.terms.mapping.formats import user_table
from eigenterm.terms.mapping.progress import list_projects
from eigenterm.terms.mapping.project import new_project
from eigenterm.terms.mapping.source_lists import ListColumns
from eigenterm.terms.mapping.updating import Update
from eigenterm.terms.results import Status
from eigenterm.web import library
from eigenterm.web.limits import API_ITEMS, SHEET_ROWS
from eigenterm.web.routes.api.common import Body, Name, Phrase, RowId, api_router

router = api_router()


class OfProject(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    project: Name


class WithList(OfProject):
    edition: Name | None = Field(None, description="By default the current one.")
    rows: list[dict[str, Any]] | None = Field(None, description="The list, as one object a row.")
    content: str | None = Field(None, description="Or the text of a table, a Usagi file or an SSSOM file.")
    column: Name | None = None
    code_column: Name | None = None
    frequency_column: Name | None = None
    context_column: Name | None = None

    def file(self) -> SourceFile | None:
        if self.rows is not None:
            write_jsonl(text := io.StringIO(), self.rows)
            return bytes_file("rows.jsonl", text.getvalue().encode(errors="replace"), SHEET_ROWS)
        if self.content is None:
            return None
        name = "content.tsv" if "\t" in self.content[:100_000] else "content.csv"
        return bytes_file(name, self.content.encode(errors="replace"), SHEET_ROWS)

    def columns(self) -> dict[str, Any]:
        return self.model_dump(include=set(ListColumns._fields))


class NewRequest(WithList, Body):
    pass


class RowsRequest(OfProject):
    state: State | None = None
    status: Status | None = Field(None, description="Of the row's suggestion.")
    search: Phrase = ""
    after: RowId = Field(0, description="The `next` of the last answer.")
    limit: int = Field(100, ge=1, le=API_ITEMS)


class ByReviewer(OfProject):
    reviewer: Name | None = None


class DecideRequest(ByReviewer):
    code: Phrase
    concept_ids: list[Name] = Field([], max_length=100, description="By default those suggested.")
    none: bool = False
    flag: bool = False
    relation: Relation | None = None
    assertions: list[Name] | None = Field(None, description="By default what the phrase says.")
    comment: Phrase = ""
    assign_to: Name = ""
    same_phrase: bool = False
    alias: bool = False
    revision: RowId | None = Field(None, description="The row's, as you saw it. If it has changed: 409.")
    replace: bool = Field(False, description="Replace a colleague's decision without a revision.")
    row: RowId | None = Field(None, description="The row's number, where several have the code.")


class ApproveRequest(ByReviewer):
    search: Phrase = ""


class UndoStepRequest(ByReviewer):
    step: RowId | None = Field(None, description="By default the reviewer's latest.")


class HistoryRequest(OfProject):
    code: Phrase | None = None
    row: RowId | None = None


class ExportRequest(OfProject):
    format: Literal["table", "usagi", "stcm", "sssom", "conceptmap"] = "table"
    approved_only: bool = False
    source_vocabulary: Name | None = None


class RowsPage(BaseModel):
    rows: list[dict[str, Any]]
    total: int
    next: int | None


class StepReceipt(BaseModel):
    step: int
    rows: int
    notes: list[str]


@router.post("/map/projects", operation_id="map_projects")
def projects() -> list[dict[str, Any]]:
    """Each project's progress."""
    return [progress.as_dict() for progress in list_projects()]


@router.post("/map/new", operation_id="map_new")
def new(body: NewRequest) -> dict[str, Any]:
    """Start a project from `rows` or `content`."""
    if (file := body.file()) is None:
        raise UserError("Give the list as `rows` or `content`.")
    return (
        new_project(body.project, file, body.edition, body.experiment, **body.columns()).progress().as_dict()
    )


@router.post("/map/list", operation_id="map_list")
def list_rows(body: RowsRequest) -> RowsPage:
    """The objects of `eigenterm map list --format jsonl`, the commonest first."""
    wanted = RowFilter(body.state, body.status, body.search)
    page = library.mapping_project(body.project).page(wanted, body.after, body.limit)
    return RowsPage(rows=[row.as_dict() for row in page.rows], total=page.total, next=page.later)


@router.post("/map/decide", operation_id="map_decide")
def decide(body: DecideRequest) -> StepReceipt:
    """Approve a row, give it no concept, or flag it. The decision is on disk when this answers."""
    outcome = library.mapping_project(body.project).decide(**body.model_dump(exclude={"project"}))
    return StepReceipt(**outcome._asdict())


@router.post("/map/approve", operation_id="map_approve")
def approve(body: ApproveRequest) -> StepReceipt:
    """Approve every unreviewed row whose suggestion is matched."""
    return StepReceipt(
        **library.mapping_project(body.project).approve_matched(body.search, body.reviewer)._asdict()
    )


@router.post("/map/undo", operation_id="map_undo")
def undo(body: UndoStepRequest) -> StepReceipt:
    """Take back a step, and bring back what stood before it."""
    return StepReceipt(**library.mapping_project(body.project).undo(body.reviewer, body.step)._asdict())


@router.post("/map/history", operation_id="map_history")
def history(body: HistoryRequest) -> list[dict[str, Any]]:
    """Who changed what, oldest first."""
    return library.mapping_project(body.project).history(body.code, body.row)


@router.post("/map/update", operation_id="map_update")
def update(body: WithList) -> Update:
    """Take another edition, a longer list, or both."""
    return library.mapping_project(body.project).update(body.edition, body.file(), **body.columns())


@router.post("/map/export", operation_id="map_export")
def export(body: ExportRequest) -> Response:
    """The file that `eigenterm map export` writes. A table is CSV."""
    handover = library.mapping_project(body.project).handover(**body.model_dump(exclude={"project"}))
    if body.format == "table":
        write_csv(text := io.StringIO(), *user_table.table(handover))
        return Response(text.getvalue(), media_type="text/csv")
    STANDARDS[body.format].write(content := io.BytesIO(), handover)
    return Response(content.getvalue(), media_type=STANDARDS[body.format].media_type)
