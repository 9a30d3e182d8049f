"""The inbox: folders where a new edition or more reports can be dropped to be built unattended.

inbox/terms/DROP, inbox/terms/FAMILY/DROP     an edition: an archive, an OBO file or a folder
inbox/reports/COLLECTION/FILE                 reports to add to a collection
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from eigenterm.builds.drafting import draft_reports, draft_terms
from eigenterm.builds.recipes import Recipe, ReportsRecipe, TermsRecipe
from eigenterm.core.errors import UserError
from eigenterm.core.home import make_home
from eigenterm.files.archives import files_under
from eigenterm.files.json_files import name_from
from eigenterm.store import catalog
from eigenterm.store.catalog import Kind
from eigenterm.store.families import families
from eigenterm.store.fingerprints import digest, path_hash

# What browsers and copying tools call a file that is still arriving.
UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", ".filepart")
KNOWN_FAMILIES = ("umls", "medgen")


def inbox_folder(kind: Kind) -> Path:
    folder = make_home() / "inbox" / ("terms" if kind == "edition" else "reports")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@dataclass(frozen=True)
class Drop:
    kind: Kind
    path: Path
    family: str | None = None

    @property
    def name(self) -> str:
        return name_from(self.path.name if self.path.is_dir() else self.path.name.partition(".")[0])

    def signature(self) -> str | None:
        """What the files look like now. None while there are none, or while one is plainly unfinished."""
        try:
            files = files_under(self.path)
            stamps = [(file, (status := file.stat()).st_size, status.st_mtime_ns) for file in files]
        except (OSError, UserError):  # renamed as we looked, or not ours to read yet
            return None
        return (
            digest(stamps) if files and not any(file.suffix.lower() in UNFINISHED for file in files) else None
        )

    def recipe(self) -> Recipe:
        return self._edition() if self.kind == "edition" else self._collection()

    def _edition(self) -> TermsRecipe:
        recipe = draft_terms([self.path], family=self.family)
        built = catalog.builds("edition", recipe.name)
        content = path_hash(self.path)
        if not built or content in built[-1].files.values():
            return recipe
        # Other files under a built edition's name become a new edition, which has to earn its promotion.
        return draft_terms([self.path], f"{recipe.name[:90]}-{content[:6]}", recipe.family)

    def _collection(self) -> ReportsRecipe:
        arrivals = [self.path] if self.path.is_file() else sorted(_entries(self.path), key=_arrival)
        return draft_reports(arrivals, self.name, add=True)


def drops() -> Iterator[Drop]:
    family_names = {*KNOWN_FAMILIES, *(family.name for family in families())}
    for entry in _entries(inbox_folder("edition")):
        if entry.is_dir() and entry.name in family_names:
            yield from (Drop("edition", inner, entry.name) for inner in _entries(entry))
        else:
            yield Drop("edition", entry)
    yield from (Drop("collection", entry) for entry in _entries(inbox_folder("collection")))


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if entry.name[0] != ".")


def _arrival(path: Path) -> tuple[int, str]:
    return path.stat().st_mtime_ns, path.name
