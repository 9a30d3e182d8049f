"""What screening has produced: its history, its disagreements, and files in and out."""

import zlib
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response, UploadFile

from eigenterm.files.archives import bytes_file
from eigenterm.files.json_files import name_from
from eigenterm.reports.screening.loop import Screening
from eigenterm.reports.screening.transfer import ranking_with_reports
from eigenterm.store.labels import LabelDecision, may_undo
from eigenterm.store.votes import name_key
from eigenterm.web.forms import Phrase, Text, choices
from eigenterm.web.limits import SHEET_ROWS
from eigenterm.web.rendering import FileFormat, download, render
from eigenterm.web.reviewers import PageScreening, PostedScreening, remembering

PAGE_ROWS = 50
RANKED_REPORTS = 5000

router = APIRouter(prefix="/screen")
Count = Annotated[int, Form(ge=0, lt=2**63)]


def _page(template: str, screening: Screening, **values: Any) -> Response:
    frame = choices(screening) | {"reviewer": screening.reviewer, "progress": screening.progress()}
    return remembering(screening, render(template, **frame, **values))


def _refresh() -> Response:
    return Response(status_code=204, headers={"HX-Refresh": "true"})


def _texts(screening: Screening, report_ids: list[str]) -> dict[str, str | None]:
    features, row_of = screening.collection.features, screening.state().row_of
    return {id: features.text_of(row_of[id]) for id in report_ids if id in row_of}


def _history(
    screening: Screening, query: str = "", label: str = "", by: str = "", start: int = 0
) -> dict[str, Any]:
    state, features = screening.state(), screening.collection.features
    decisions = screening.history()
    if query.strip():
        passing = set(
            features.ids.filter(screening.collection.matching(query, screening.question)).to_pylist()
        )
        decisions = [made for made in decisions if made.report_id in passing]

    def is_wanted(made: LabelDecision) -> bool:
        has_label = not label or (made.report_id is not None and made.label == label)
        return has_label and (not by or name_key(made.reviewer) == name_key(by))

    decisions = list(filter(is_wanted, decisions))
    shown = decisions[start : start + PAGE_ROWS]
    ids = list({made.report_id for made in shown if made.report_id})
    rows = zip(ids, features.rows_of(ids).tolist(), strict=True)
    return {
        "decisions": [(made, state.is_replaced(made), may_undo(made, screening.reviewer)) for made in shown],
        "texts": {id: features.text_of(row) for id, row in rows if row >= 0},
        "remarks": state.stored.remarks,
        "total": len(decisions),
        "start": start,
        "page_rows": PAGE_ROWS,
    }


@router.get("/history")
def history(screening: PageScreening) -> Response:
    reviewers = sorted({made.reviewer for made in screening.history()})
    values = {"reviewers": reviewers, "exported": len(screening.export()), "ranked": RANKED_REPORTS}
    return _page("screen/history.html", screening, **values, **_history(screening))


@router.post("/history")
def history_rows(
    screening: PostedScreening, query: Phrase = "", label: Text = "", by: Text = "", start: Count = 0
) -> Response:
    return render(
        "screen/decisions.html", **choices(screening), **_history(screening, query, label, by, start)
    )


@router.post("/history/undo")
def undo_earlier(screening: PostedScreening, decision: Count) -> Response:
    screening.undo(decision)
    return _refresh()


@router.get("/conflicts")
def conflicts(screening: PageScreening) -> Response:
    found = screening.conflicts()
    # Settling a report that was read settles the near-duplicates that took its label.
    shown = ([each for each in found if not each.duplicate_of] or found)[:PAGE_ROWS]
    return _page(
        "screen/conflicts.html",
        screening,
        conflicts=shown,
        texts=_texts(screening, [each.report_id for each in shown]),
        remarks=screening.state().stored.remarks,
        agreement=screening.agreement(),
    )


@router.post("/conflicts")
def settle(screening: PostedScreening, report_id: Text, label: Text) -> Response:
    screening.settle(report_id, label)
    return _refresh()


@router.post("/import")
def import_labels(screening: PostedScreening, file: UploadFile, whose: Text = "") -> Response:
    name = file.filename or "The upload"
    # A colleague's file must not replace the labels of whoever uploads it.
    of_file = PurePath(name).stem[:100] + " (file)"
    screening.import_labels(
        bytes_file(name, file.file.read(), SHEET_ROWS), reviewer=whose.strip(), or_else=of_file
    )
    return _refresh()


@router.get("/labels.{format}")
def labels(screening: PageScreening, format: FileFormat) -> Response:
    return download(_file_name(screening, "labels"), format, *screening.export_with_reports())


@router.get("/ranking.{format}")
def ranking(screening: PageScreening, format: FileFormat) -> Response:
    collection, question = screening.collection, screening.question
    ranked = collection.rank(question=question, top=RANKED_REPORTS)
    return download(
        _file_name(screening, "ranking"), format, *ranking_with_reports(collection, question, ranked)
    )


@router.get("/record.html")
def record_page(screening: PageScreening) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{_file_name(screening, "record")}.html"'}
    return Response(screening.record().html(), headers=headers, media_type="text/html")


@router.get("/record.{format}")
def record_table(screening: PageScreening, format: FileFormat) -> Response:
    return download(_file_name(screening, "record"), format, *screening.record().table())


def _file_name(screening: Screening, kind: str) -> str:
    """A question that a file's name cannot spell gets a number, so that two questions never share a name."""
    spelled, question = name_from(screening.question)[:40], screening.question
    number = (
        "" if spelled == question.replace(" ", "-") else f"-{zlib.crc32(name_key(question).encode()):08x}"
    )
    return f"{screening.collection.name[:40]}-{spelled}{number}-{kind}"
