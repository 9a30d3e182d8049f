"""The inbox: folders where a new edition or more reports can be dropped to be built unattended.

inbox/terms/DROP, inbox/terms/FAMILY/DROP     an edition: an archive, an OBO file or a folder
inbox/reports/COLLECTION/DROP                 reports to add to a collection

What became of each drop is noted in `inbox/.drops`, so that the daemon, `status` and the workbench agree.
"""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from eigenterm.builds.recipes import ReportsRecipe, TermsRecipe
from eigenterm.core.errors import UserError
from eigenterm.core.home import home, make_home
from eigenterm.files.archives import files_under
from eigenterm.files.json_files import name_from, read_json, write_json
from eigenterm.store.catalog import Kind
from eigenterm.store.families import families
from eigenterm.store.fingerprints import digest, path_hash

# What browsers and copying tools call a file that is still arriving.
UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", ".filepart")
KNOWN_FAMILIES = ("umls", "medgen", "icd10cm", "omop", "snomedct", "mesh")
# The main file of a release that comes as several files.
MAIN_FILE = re.compile(r"(?:concept\.csv|m[rg]conso\.|.*tabular.*\.xml)", re.IGNORECASE)
FOLDERS = {"edition": "terms", "collection": "reports"}


def inbox_folder(kind: Kind) -> Path:
    folder = make_home() / "inbox" / FOLDERS[kind]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@dataclass(frozen=True)
class Progress:
    signature: str | None  # of the files that this is about
    since: float  # when we first saw them so; a copy may keep its files' old dates
    state: Literal["waiting", "building", "done", "failed"] = "waiting"
    attempts: int = 0
    problem: str | None = None


@dataclass(frozen=True)
class Drop:
    kind: Kind
    path: Path
    name: str  # the collection's, or the edition's as far as the path tells
    family: str | None = None

    @property
    def place(self) -> str:
        return self.path.relative_to(home()).as_posix()

    def progress(self) -> Progress:
        """It starts afresh whenever the files change."""
        signature = self._signature()
        with suppress(FileNotFoundError, UserError):
            if (noted := Progress(**read_json(self._note))).signature == signature:
                return noted
        return Progress(signature, time.time())

    def note(self, progress: Progress, **changes: Any) -> None:
        write_json(self._note, asdict(replace(progress, **changes)))

    def is_due(self, quiet_seconds: float) -> bool:
        """Whether its files have stopped changing, and are not built yet. Asking starts the clock."""
        progress = self.progress()
        if not progress.signature or progress.state in ("done", "failed"):
            return False
        if time.time() - progress.since >= quiet_seconds:
            return True
        self.note(progress)
        return False

    def was_delivered(self) -> bool:
        """Whether its collection has had these very files, even if they were taken back since."""
        recipe = ReportsRecipe.find(self.name) if self.kind == "collection" else None
        hashes = {
            source.hash for delivery in (recipe.deliveries if recipe else ()) for source in delivery.sources
        }
        return bool(hashes) and path_hash(self.path) in hashes

    @property
    def _note(self) -> Path:
        return home() / "inbox" / ".drops" / f"{digest(self.place)}.json"

    def _signature(self) -> str | None:
        """What the files look like now. None while there are none, or while one is plainly unfinished."""
        try:
            files = files_under(self.path)
            stamps = [
                (file.relative_to(self.path), (status := file.stat()).st_size, status.st_mtime_ns)
                for file in files
            ]
        except (OSError, UserError):  # renamed as we looked, or not ours to read yet
            return None
        is_whole = files and not any(file.suffix.lower() in UNFINISHED for file in files)
        return digest(stamps) if is_whole else None


def drops() -> Iterator[Drop]:
    family_names = {*KNOWN_FAMILIES, *(family.name for family in families())}
    for entry in _entries(home() / "inbox" / FOLDERS["edition"]):
        if entry.is_dir() and entry.name in family_names and not _is_an_edition(entry):
            yield from (Drop("edition", inner, _name(inner), entry.name) for inner in _entries(entry))
        else:
            yield Drop("edition", entry, _name(entry))
    for entry in _entries(home() / "inbox" / FOLDERS["collection"]):
        yield from (Drop("collection", path, _name(entry)) for path in _entries(entry) or [entry])


def dismiss_drop(place: str) -> None:
    """Stop showing why a drop failed. It is tried again if its files change."""
    for drop in drops():
        if drop.place == place and (progress := drop.progress()).state == "failed":
            drop.note(progress, state="done", problem=None)


def move_drops(collection: str, new_name: str) -> None:
    """Have a renamed collection's drops go on arriving in it."""
    for drop in list(drops()):
        if (drop.kind, drop.name) == ("collection", collection) and (progress := drop.progress()).signature:
            moved = replace(drop, path=inbox_folder("collection") / new_name / drop.path.name, name=new_name)
            if not moved.path.exists():
                moved.path.parent.mkdir(exist_ok=True)
                moved.note(progress)
                drop.path.rename(moved.path)


def _is_an_edition(folder: Path) -> bool:
    """Whether a folder with a family's name is one drop: an unpacked release, or tables that named it."""
    if any(MAIN_FILE.match(entry.name) and entry.is_file() for entry in _entries(folder)):
        return True
    with suppress(UserError):
        recipe = TermsRecipe.find(folder.name)
        was_dropped = recipe and [source.origin.parts[-3:] for source in recipe.sources] == [
            folder.parts[-3:]
        ]
        return bool(was_dropped) and not any(entry.is_dir() for entry in _entries(folder))
    return False


def _name(path: Path) -> str:
    return name_from(path.name if path.is_dir() else path.name.partition(".")[0])


def _entries(folder: Path) -> list[Path]:
    """In the order of their arrival. A file has none, nor has a folder that is gone or closed to us."""
    try:
        visible = [entry for entry in folder.iterdir() if entry.name[0] not in ".~"]
        return sorted(visible, key=lambda entry: (entry.lstat().st_mtime_ns, entry.name))
    except OSError:
        return []
