"""Mapping projects: starting, updating, exporting and removing them."""

import io
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Response, UploadFile

from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.files.archives import SourceFile, bytes_file
from eigenterm.files.json_files import name_from
from eigenterm.store import catalog
from eigenterm.terms.mapping.exporting import STANDARDS
from eigenterm.terms.mapping.formats import user_table
from eigenterm.terms.mapping.progress import list_projects
from eigenterm.terms.mapping.project import new_project
from eigenterm.terms.mapping.source_lists import ListColumns
from eigenterm.web import library
from eigenterm.web.forms import Fields, Text
from eigenterm.web.limits import SHEET_ROWS
from eigenterm.web.rendering import download, render

router = APIRouter(prefix="/mapping")


def _given_columns(fields: Fields) -> dict[str, str | None]:
    return {name: fields.get(name, "").strip() or None for name in ListColumns._fields}


GivenColumns = Annotated[dict[str, str | None], Depends(_given_columns)]


def _uploaded(file: UploadFile | None) -> SourceFile | None:
    return bytes_file(file.filename, file.file.read(), SHEET_ROWS) if file and file.filename else None


def _go_to(name: str = "") -> Response:
    return Response(status_code=204, headers={"HX-Redirect": f"/mapping/{name}".rstrip("/")})


@router.get("")
def projects() -> Response:
    editions, found = catalog.names("edition"), list_projects()
    if not editions and not found:
        return render("nothing_built.html", kind="edition", section="mapping")
    current = library.page_build("edition").name if editions else ""
    return render("mapping/projects.html", projects=found, editions=editions, current=current)


@router.post("/new")
def start(
    columns: GivenColumns, file: UploadFile | None = None, name: Text = "", edition: Text = ""
) -> Response:
    if (source := _uploaded(file)) is None:
        raise UserError("Choose a file of codes or phrases.")
    name = name_from(name if name.strip() else source.name.partition(".")[0])
    build = library.page_build("edition", edition)
    new_project(name, source, build.name, build.experiment, **columns)
    return _go_to(name)


@router.post("/update")
def update(name: Text, columns: GivenColumns, file: UploadFile | None = None, edition: Text = "") -> Response:
    say(f"Rows: {library.mapping_project(name).update(edition or None, _uploaded(file), **columns)}.")
    return _go_to(name)


@router.post("/{name}/remove")
def remove(name: str) -> Response:
    library.mapping_project(name).remove()
    return _go_to()


@router.post("/{name}/export")
def export(
    name: str,
    format: Annotated[Literal["xlsx", "csv", "usagi", "stcm", "sssom", "conceptmap"], Form()],
    approved_only: Annotated[bool, Form()] = False,
    source_vocabulary: Text = "",
) -> Response:
    handover = library.mapping_project(name).handover(
        format, approved_only, source_vocabulary.strip() or None
    )
    if format == "xlsx" or format == "csv":
        response = download(f"{name}-mapped", format, *user_table.table(handover))
    else:
        STANDARDS[format].write(content := io.BytesIO(), handover)
        disposition = f'attachment; filename="{name}.{format}{STANDARDS[format].ending}"'
        response = Response(
            content.getvalue(), 200, {"Content-Disposition": disposition}, STANDARDS[format].media_type
        )
    for note in handover.notes:
        say(note)
    return response
