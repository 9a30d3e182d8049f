"""Records of what users gave us, kept in their edition's or collection's folder, as sources may vanish."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from eigenterm.core.errors import UserError
from eigenterm.files.archives import files_under
from eigenterm.files.json_files import Damaged, read_json, write_json
from eigenterm.files.stage_folder import MANIFEST, Facts
from eigenterm.files.writing import locked, whole_folder
from eigenterm.store.fingerprints import path_hash
from eigenterm.store.locks import lock_file
from eigenterm.store.seals import is_intact, seal

# The subfolders that hold records. Each record is a folder, named by a hash of what it was made from.
THESAURUS, DELIVERIES, FILES = SHELVES = ("thesaurus", "deliveries", "files")
# Stands in for a background corpus that a migration found gone: a folder of pair counts for each experiment.
SAVED_COUNTS = "background-counts.v1"


def is_whole(record: Path) -> bool:
    try:
        return is_intact(record, read_json(record / MANIFEST)["seals"])
    except (FileNotFoundError, Damaged):
        return False


def keep_record(record: Path, write: Callable[[Path], Facts]) -> Path:
    """Have `write` fill the record's folder, unless it is there already. It appears whole or not at all."""
    with locked(lock_file(f"record-{record.name}")):
        if not is_whole(record):
            record.parent.mkdir(parents=True, exist_ok=True)
            with whole_folder(record) as draft:
                facts = asdict(write(draft))
                write_json(draft / MANIFEST, {"facts": facts, "seals": seal(draft)})
    return record


def keep_copy(owner: Path, source: Path) -> str:
    """Copy a user's file or folder into an edition's or collection's. Returns the copy's relative path."""
    content = path_hash(source)
    copy = owner / FILES / content / source.name
    with locked(lock_file(f"record-{content}")):
        if not (copy.exists() and path_hash(copy) == content):
            copy.parent.parent.mkdir(parents=True, exist_ok=True)
            with whole_folder(copy.parent) as draft:
                for file in files_under(source):
                    target = draft / file.relative_to(source.parent)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, target)
                if not (draft / source.name).exists():
                    raise UserError(f"{source} holds no files.")
    return copy.relative_to(owner).as_posix()
