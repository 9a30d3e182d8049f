"""The Brief page: a month's findings, and the table of reporting ratios."""

from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Response

from eigenterm.core.errors import UserError
from eigenterm.reports.brief.document import as_html
from eigenterm.reports.brief.monthly import Briefs
from eigenterm.reports.brief.ratios import reporting_ratios
from eigenterm.reports.search.export import report_rows
from eigenterm.store import catalog
from eigenterm.web import library
from eigenterm.web.forms import Text, choices
from eigenterm.web.rendering import FileFormat, download, render

MOST_RATIOS = 100

router = APIRouter(prefix="/brief")


def _briefs(collection: str, experiment: str) -> Briefs:
    build = library.page_build("collection", collection, experiment)
    return Briefs(library.collection(build.name, build.experiment))


@dataclass
class Asked:
    collection: Text = ""
    experiment: Text = ""
    month: Text = ""
    finding: Text = ""

    def __post_init__(self) -> None:
        self.briefs = _briefs(self.collection, self.experiment)


Posted = Annotated[Asked, Depends()]


def _values(briefs: Briefs, month: str) -> dict[str, Any]:
    build, months = briefs.collection.build, briefs.calendar.months
    values: dict[str, Any] = {"build": build, "months": months, "brief": None}
    try:
        # Choosing another collection keeps the month, which that one may not have.
        values["brief"] = briefs.of(month if month in months else None)
        month = values["brief"].month
    except UserError as error:
        values["why_none"] = str(error)
    return values | {"asked": {"collection": build.name, "experiment": build.experiment, "month": month}}


@router.get("")
def page(collection: str = "", experiment: str = "", question: str = "", month: str = "") -> Response:
    if not catalog.names("collection"):
        return render("nothing_built.html", kind="collection", section="brief")
    screening = library.page_screening(collection, experiment, question)
    return render("brief/page.html", **choices(screening) | _values(_briefs(collection, experiment), month))


@router.post("/dismiss")
def dismiss(asked: Posted) -> Response:
    asked.briefs.dismiss(asked.finding, asked.month)
    return render("brief/body.html", **_values(asked.briefs, asked.month))


@router.post("/restore")
def restore(asked: Posted) -> Response:
    asked.briefs.dismiss(asked.finding, asked.month, restore=True)
    return render("brief/body.html", **_values(asked.briefs, asked.month))


@router.post("/ask")
def ask(asked: Posted) -> Response:
    question = asked.briefs.ask(asked.finding, asked.month)
    address = urlencode(
        {"collection": asked.collection, "experiment": asked.experiment, "question": question}
    )
    return Response(headers={"HX-Redirect": f"/screen?{address}"})


@router.post("/ratios")
def ratios(asked: Posted, problem: Text = "problem", device: Text = "", where: Text = "") -> Response:
    table = reporting_ratios(asked.briefs.collection, where, device=device, problem=problem, top=MOST_RATIOS)
    return render("brief/ratios.html", rows=table.to_pylist(), most=MOST_RATIOS)


@router.get("/file")
def file(collection: str, experiment: str = "", month: str = "") -> Response:
    brief = _briefs(collection, experiment).of(month)
    headers = {"Content-Disposition": f'attachment; filename="{brief.collection}-{brief.month}.html"'}
    return Response(as_html(brief), headers=headers, media_type="text/html")


@router.get("/reports.{format}")
def reports(
    format: FileFormat, collection: str, finding: str, experiment: str = "", month: str = ""
) -> Response:
    briefs = _briefs(collection, experiment)
    found = briefs.finding(finding, month)
    rows = briefs.collection.features.rows_of(found.report_ids)
    return download(f"{collection}-finding-{found.id}", format, *report_rows(briefs.collection, rows))
