"""Starting builds, and following them."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response, UploadFile

from eigenterm.core.errors import UserError
from eigenterm.files.json_files import name_from, valid_name
from eigenterm.store import catalog
from eigenterm.store.catalog import DEFAULT_EXPERIMENT, Kind
from eigenterm.store.families import default_family
from eigenterm.web.jobs import Job
from eigenterm.web.rendering import render
from eigenterm.web.uploads import keep_upload

router = APIRouter()
Option = Annotated[str, Form(max_length=200, pattern=r"^[^\x00]*$")]


@router.post("/collections")
def upload_reports(
    request: Request,
    files: list[UploadFile],
    collection: Option = "",
    edition: Option = "",
    id_column: Option = "",
    text_column: Option = "",
    narrative_column: Option = "",
    sheet: Option = "",
    date_order: Option = "",
) -> Response:
    if not all(file.filename for file in files):
        raise UserError("Choose a file of reports.")
    name = collection.strip() or name_from((files[0].filename or "").partition(".")[0])
    folder = keep_upload(name, files)
    options = {
        "collection": name,
        "edition": edition or _edition_for(name),
        "id-column": id_column,
        "text-column": text_column,
        "narrative-column": narrative_column,
        "sheet": sheet,
        "date-order": date_order,
    }
    given = [f"--{option}={value.strip()}" for option, value in options.items() if value.strip()]
    arguments = ["build", "reports", str(folder), "--add", *given]
    return _start(request, Job(f"The collection {name}", arguments, f"/screen?collection={name}", folder))


@router.post("/demo")
def build_demo(request: Request) -> Response:
    return _start(request, Job("The demo", ["demo"], "/screen?collection=demo"))


@router.post("/vocabularies/{name}")
def build_vocabulary(request: Request, name: Literal["mondo", "mesh"]) -> Response:
    return _start(request, Job(f"The edition {name}", ["build", "terms", name], f"/lookup?edition={name}"))


@router.post("/rebuild/{kind}/{name}")
def rebuild(request: Request, kind: Kind, name: str) -> Response:
    arguments = [*catalog.BUILD_COMMANDS[kind].split()[1:], f"--{kind}={valid_name(name, 'a build')}"]
    page = "/lookup" if kind == "edition" else "/screen"
    return _start(request, Job(f"The {kind} {name}", arguments, f"{page}?{kind}={name}"))


@router.get("/jobs/{number}")
def follow(request: Request, number: int) -> Response:
    jobs = request.app.state.jobs.all
    if not 0 <= number < len(jobs):
        raise HTTPException(404, "The workbench has restarted since that build began. Reload the page.")
    job = replace(jobs[number])  # a copy, so that the header and the page tell of one moment
    return render(
        "overview/job.html", 200, {"HX-Trigger": "built"} if job.is_over else {}, job=job, number=number
    )


def _edition_for(collection: str) -> str:
    """A new collection finds concepts with the default family, if it can annotate. Others keep their own."""
    family = None if catalog.experiments("collection", collection) else default_family()
    can_annotate = family and DEFAULT_EXPERIMENT in catalog.experiments("edition", family.current)
    return family.name if family and can_annotate else ""


def _start(request: Request, job: Job) -> Response:
    return follow(request, request.app.state.jobs.start(job))
