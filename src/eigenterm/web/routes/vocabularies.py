"""Building an edition from the Overview: one that ships, or one from uploaded files."""

import shutil
from typing import Literal

from fastapi import APIRouter, Request, Response, UploadFile

from eigenterm.builds.drafting import edition_name
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.files.json_files import valid_name
from eigenterm.store import catalog
from eigenterm.web.jobs import Job
from eigenterm.web.routes.builds import Option, start
from eigenterm.web.uploads import keep_upload

router = APIRouter()


@router.post("/vocabularies/{name}")
def build_shipped(request: Request, name: Literal["icd10cm", "mondo", "mesh"]) -> Response:
    return start(request, Job(f"The edition {name}", ["build", "terms", name], f"/lookup?edition={name}"))


@router.post("/vocabularies")
def upload_vocabulary(
    request: Request, files: list[UploadFile], edition: Option = "", family: Option = ""
) -> Response:
    if not all(file.filename for file in files):
        raise UserError("Choose a vocabulary's files.")
    options = [f"--family={valid_name(family.strip(), 'a family')}"] if family.strip() else []
    paths = keep_upload("vocabularies", files)
    try:
        name = edition_name([home() / path for path in paths], edition.strip())
    except UserError:
        shutil.rmtree(home() / paths[0].parent)
        raise
    # Other files under a name that is taken get a longer one, which only the build knows.
    page = "/" if name in catalog.names("edition") else f"/lookup?edition={name}"
    arguments = ["build", "terms", *map(str, paths), f"--edition={name}", *options]
    return start(request, Job(f"The edition {name}", arguments, page, str(paths[0].parent)))
