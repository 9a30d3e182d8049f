"""Starting builds, and following them."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile

from eigenterm.builds.cleaning import remove_collection, rename_collection
from eigenterm.builds.deliveries import deliveries
from eigenterm.core.errors import UserError
from eigenterm.files.json_files import name_from, valid_name
from eigenterm.store import catalog
from eigenterm.store.catalog import Kind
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
    mode: Annotated[Literal["add", "revise", "replace"], Form()] = "add",
) -> Response:
    if not all(file.filename for file in files):
        raise UserError("Choose a file of reports.")
    name = _collection_for(collection.strip(), files[0].filename or "")
    paths = keep_upload(name, files)
    options = {
        "collection": name,
        "edition": edition,
        "id-column": id_column,
        "text-column": text_column,
        "narrative-column": narrative_column,
        "sheet": sheet,
        "date-order": date_order,
    }
    given = [f"--{option}={value.strip()}" for option, value in options.items() if value.strip()]
    arguments = ["build", "reports", *map(str, paths), f"--{mode}", *given]
    return start(
        request, Job(f"The collection {name}", arguments, f"/screen?collection={name}", str(paths[0].parent))
    )


@router.get("/collections/{name}")
def manage(request: Request, name: str) -> Response:
    return render("overview/collection.html", name=name, deliveries=deliveries(name))


@router.post("/collections/{name}/deliveries/{number}/{action}")
def change_delivery(
    request: Request, name: str, number: int, action: Literal["take-back", "put-back"]
) -> Response:
    arguments = ["collection", action, valid_name(name, "a collection"), str(number)]
    return start(request, Job(f"The collection {name}", arguments, f"/screen?collection={name}"))


@router.post("/collections/{name}/rename")
def rename(request: Request, name: str, new_name: Option) -> Response:
    rename_collection(name, new_name.strip())
    request.app.state.jobs.dismiss_done()  # their links name the collection
    return Response(status_code=204, headers={"HX-Redirect": f"/collections/{new_name.strip()}"})


@router.post("/collections/{name}/remove")
def remove(request: Request, name: str) -> Response:
    remove_collection(name)
    request.app.state.jobs.dismiss_done()
    return Response(status_code=204, headers={"HX-Redirect": "/"})


@router.post("/demo")
def build_demo(request: Request) -> Response:
    return start(request, Job("The demo", ["demo"], "/screen?collection=demo"))


@router.post("/rebuild/{kind}/{name}")
def rebuild(request: Request, kind: Kind, name: str) -> Response:
    arguments = [*catalog.BUILD_COMMANDS[kind].split()[1:], f"--{kind}={valid_name(name, 'a build')}"]
    page = "/lookup" if kind == "edition" else "/screen"
    return start(request, Job(f"The {kind} {name}", arguments, f"{page}?{kind}={name}"))


@router.get("/jobs/{number}")
def follow(request: Request, number: int) -> Response:
    if (job := request.app.state.jobs.all.get(number)) is None:  # it was dismissed on another page
        return Response(headers={"HX-Trigger": "built"})
    job = replace(job)  # a copy, so that the header and the page tell of one moment
    return render("overview/job.html", 200, {"HX-Trigger": "built"} if job.is_over else {}, job=job)


@router.post("/jobs/{number}/dismiss")
def dismiss(request: Request, number: int) -> Response:
    request.app.state.jobs.dismiss(number)
    return Response()


def start(request: Request, job: Job) -> Response:
    started = request.app.state.jobs.start(job)
    return follow(request, job.number) if started is job else Response(status_code=204)


def _collection_for(typed: str, file_name: str) -> str:
    """Next month's file must not land in a new collection for a capital letter or a blank field."""
    known = {name.lower(): name for name in catalog.names("collection")}
    name = typed or name_from(file_name.partition(".")[0])
    own = [other for other in known.values() if other != "demo"]
    if not typed and own and name.lower() not in known:
        raise UserError(f"Name the collection: {', '.join(own[:10])} to add to it, or a new name.")
    return known.get(name.lower(), name)
