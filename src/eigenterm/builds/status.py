"""What is built, current and stale, what is on its way, and the disk that it takes. Nothing is computed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from eigenterm.builds.experiments import parameters_of
from eigenterm.builds.inbox import drops
from eigenterm.builds.outcomes import FAILED, problems, sensor_problems
from eigenterm.builds.recipes import RECIPES
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.reports.concepts.folder import HarmVocabulary, ReportConcepts
from eigenterm.store import catalog
from eigenterm.store.catalog import Build, Kind
from eigenterm.store.families import families
from eigenterm.store.fingerprints import code_version, conf_hash
from eigenterm.store.repairs import without_repairs

INBOX = "inbox"  # stands for the experiment of a drop


@dataclass(frozen=True)
class BuildStatus:
    kind: Kind | Literal["sensor"]
    name: str
    experiment: str
    family: str = ""
    current: bool = False  # its family's current edition
    built_at: str | None = None  # None if no build has succeeded
    size: int | None = None  # concepts or reports
    disk_bytes: int = 0  # its records and stages, those shared with other builds included
    stale: str | None = None  # what has changed since the build
    problem: str | None = None  # why the latest attempt failed or was not promoted
    drop: str | None = None  # a path in the inbox
    activity: str | None = None  # of a drop: waiting or building

    @property
    def state(self) -> str:
        parts = ["current" if self.current else None, self.stale and f"stale: {self.stale}", self.problem]
        state = "; ".join(filter(None, [*parts, self.activity])) or "built"
        return f"{self.drop}: {state}" if self.drop else state


def status() -> list[BuildStatus]:
    """One entry for each experiment of each edition and collection, failed first attempts included.

    Then one for each drop in the inbox that is not built, and for each sensor that fails.
    """
    current = {family.current for family in families()}
    entries = []
    for kind in catalog.KINDS:
        for folder in sorted((home() / f"{kind}s").glob("[!.]*/")):
            try:
                entries += list(_of_name(kind, folder.name, kind == "edition" and folder.name in current))
            except UserError as error:
                entries.append(BuildStatus(kind, folder.name, "", problem=f"{FAILED}: {error}"))
    return entries + unattended_status()


def unattended_status() -> list[BuildStatus]:
    entries = []
    for drop in drops():
        progress = drop.progress()
        if progress.state != "done" and (progress.signature or drop.path.is_file()):
            problem = progress.problem and f"{FAILED}: {progress.problem}"
            activity = None if problem else progress.state
            entries.append(
                BuildStatus(drop.kind, drop.name, INBOX, problem=problem, drop=drop.place, activity=activity)
            )
    failing = sensor_problems().items()
    return entries + [BuildStatus("sensor", name, "", problem=f"{FAILED}: {why}") for name, why in failing]


def _of_name(kind: Kind, name: str, current: bool) -> Iterator[BuildStatus]:
    unresolved = problems(kind, name)
    for build in catalog.builds(kind, name):
        yield BuildStatus(
            kind=kind,
            name=name,
            experiment=build.experiment,
            family=build.family,
            current=current,
            built_at=build.built_at,
            size=build.size,
            disk_bytes=sum(map(disk_use, [catalog.folder_of(kind, name), *build.folders().values()])),
            stale=staleness(build),
            problem=unresolved.pop(build.experiment, None),
        )
    yield from (BuildStatus(kind, name, experiment, problem=why) for experiment, why in unresolved.items())


def staleness(build: Build) -> str | None:
    """Why a rebuild would compute something, if it would."""
    recipe = RECIPES[build.kind].find(build.name)
    if recipe is None:
        return "its recipe is gone"
    if fault := build.fault():
        return f"{fault}; it is computed again on first use"
    if recipe.inputs() != RECIPES[build.kind].model_validate(build.recipe).inputs():
        return "its recipe has changed"
    try:
        if parameters_of(recipe.experiment(build.experiment)) != build.settings:
            return "its experiment has changed"
    except UserError as error:
        return str(error).rstrip(".")
    for name, known in build.conf_hashes.items():
        if conf_hash(name) != known:
            return f"conf/{name} has changed"
    for output in build.outputs():
        if code_version(output.module) != output.code_version:
            return f"the code of {output.stage} has changed"
    return "its edition has been rebuilt, replaced or curated" if has_newer_edition(build) else None


def has_newer_edition(build: Build) -> bool:
    if ReportConcepts.stage not in build.folders() or build.fault():
        return False
    if HarmVocabulary.stage in build.folders() and not catalog.is_edition_or_family(build.recipe["edition"]):
        return False  # it names none, or a rebuild has already done without one that was removed
    from eigenterm.reports.concepts.mentions import edition_changed  # slow to import

    with without_repairs(), suppress(UserError):
        return edition_changed(build)
    return False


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
