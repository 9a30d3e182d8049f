"""What is built, current and stale, and the disk that it takes."""

from dataclasses import dataclass
from pathlib import Path

from eigenterm.builds.experiments import parameters_of
from eigenterm.builds.outcomes import problems
from eigenterm.builds.recipes import RECIPES
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.reports.concepts.folder import ReportConcepts
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store import catalog
from eigenterm.store.catalog import Build, Kind
from eigenterm.store.families import families
from eigenterm.store.fingerprints import code_version, path_hash
from eigenterm.terms.selected import Selection


@dataclass(frozen=True)
class BuildStatus:
    kind: Kind
    name: str
    experiment: str
    family: str = ""
    current: bool = False  # its family's current edition
    built_at: str | None = None  # None if no build has succeeded
    size: int | None = None  # concepts or reports
    disk_bytes: int = 0  # stages shared with other builds included
    stale: str | None = None  # what has changed since the build
    problem: str | None = None  # why the latest attempt failed or was not promoted

    @property
    def state(self) -> str:
        parts = ["current" if self.current else None, self.stale and f"stale: {self.stale}", self.problem]
        return "; ".join(filter(None, parts)) or "built"


def status() -> list[BuildStatus]:
    """One entry for each experiment of each edition and collection, failed first attempts included."""
    current = {family.current for family in families()}
    entries = []
    for kind in catalog.KINDS:
        for folder in sorted((home() / f"{kind}s").glob("[!.]*/")):
            unresolved = problems(kind, folder.name)
            for build in catalog.builds(kind, folder.name):
                is_current = kind == "edition" and build.name in current
                entries.append(_of_build(build, is_current, unresolved.pop(build.experiment, None)))
            entries += [
                BuildStatus(kind, folder.name, name, problem=text) for name, text in unresolved.items()
            ]
    return entries


def _of_build(build: Build, current: bool, problem: str | None) -> BuildStatus:
    return BuildStatus(
        kind=build.kind,
        name=build.name,
        experiment=build.experiment,
        family=build.family,
        current=current,
        built_at=build.built_at,
        size=build.open(Selection).concept_count if build.kind == "edition" else len(build.open(ReportTable)),
        disk_bytes=sum(disk_use(output.folder) for output in build.outputs()),
        stale=staleness(build),
        problem=problem,
    )


def staleness(build: Build) -> str | None:
    """Why a rebuild would compute something, if it would."""
    recipe = RECIPES[build.kind].find(build.name)
    if recipe is None:
        return "its recipe is gone"
    if recipe.inputs() != RECIPES[build.kind].model_validate(build.recipe).inputs():
        return "its recipe has changed"
    try:
        for path in recipe.files():
            if path_hash(path) != build.files.get(str(path)):
                return f"{path} has changed"
        if parameters_of(recipe.experiment(build.experiment)) != build.settings:
            return "its experiment has changed"
    except UserError as error:
        return str(error).rstrip(".")
    for output in build.outputs():
        if code_version(output.module) != output.code_version:
            return f"the code of {output.stage} has changed"
    if build.has(ReportConcepts):
        from eigenterm.reports.concepts.mentions import edition_changed  # slow to import

        if edition_changed(build):
            return "its edition has been rebuilt, replaced or curated"
    return None


def disk_use(path: Path) -> int:
    """Bytes in a file or under a folder. A running build may delete files while we count."""
    total = 0
    for file in [path, *path.rglob("*")]:
        try:
            total += file.stat().st_size if file.is_file() else 0
        except FileNotFoundError:
            continue
    return total


def readable_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
