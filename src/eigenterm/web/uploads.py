"""Uploaded reports. They wait at `uploads/<collection>/<upload>/` until they are built."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fastapi import UploadFile

from eigenterm.core.errors import UserError
from eigenterm.core.home import make_home
from eigenterm.files.json_files import name_from, valid_name


def keep_upload(collection: str, files: Sequence[UploadFile]) -> list[Path]:
    """The files' paths within the home folder. They are in a folder of their own."""
    names = [_file_name(file.filename or "") for file in files]
    if len(set(names)) < len(names):
        raise UserError("Two of the files have one name. Rename one, or upload them one at a time.")
    parent = make_home() / "uploads" / valid_name(collection, "a collection")
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="upload-", dir=parent))
    try:
        for name, file in zip(names, files, strict=True):
            with (folder / name).open("wb") as stream:
                shutil.copyfileobj(file.file, stream)
    except OSError:
        shutil.rmtree(folder)
        raise
    return [(folder / name).relative_to(make_home()) for name in names]


def _file_name(given: str) -> str:
    """The readers go by a file's endings, so those outlast any tidying of the rest."""
    stem, dot, endings = given.replace("\\", "/").rpartition("/")[2].partition(".")
    return name_from(stem) + (dot and f".{name_from(endings[-100:])}")
