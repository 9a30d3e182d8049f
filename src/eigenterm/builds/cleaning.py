"""Freeing disk. Labels, curators' decisions, sources and downloads are never touched."""

import shutil
import time
from pathlib import Path

from eigenterm.builds.outcomes import problems, record_problem
from eigenterm.builds.recipes import RECIPES
from eigenterm.builds.status import disk_use
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.store import catalog
from eigenterm.store.catalog import Kind
from eigenterm.store.families import families, family_file
from eigenterm.store.outputs import stages_root
from eigenterm.store.stages import no_build_running

DAY_SECONDS = 86_400


def unreferenced() -> list[Path]:
    """Stage outputs that no published build uses: replaced ones, sweep points, and what a crash left."""
    used = {
        folder for kind in catalog.KINDS for build in catalog.builds(kind) for folder in build.stages.values()
    }
    # Queries spill here too, and take no lock, so only old spills are known to be abandoned.
    spills = [path for path in home().glob("scratch/*") if _is_old(path)]
    return [path for path in stages_root().glob("*/*") if path not in used] + spills


def _is_old(path: Path) -> bool:
    try:
        return time.time() - path.stat().st_mtime > DAY_SECONDS
    except FileNotFoundError:
        return False


def clean(dry_run: bool = False) -> int:
    """Delete what nothing refers to, and return its size in bytes."""
    with no_build_running():
        paths = unreferenced()
        size = sum(map(disk_use, paths))
        for path in [] if dry_run else paths:
            if path.is_dir():
                # Renamed first, so that a half-deleted folder never passes for an output.
                doomed = path.with_name(f"{path.name}.deleted")
                shutil.rmtree(doomed, ignore_errors=True)
                shutil.rmtree(path.rename(doomed))
            else:
                path.unlink(missing_ok=True)
    return size


def forget(kind: Kind, name: str, experiment: str | None = None) -> None:
    """Unpublish an edition or collection, or one experiment of it, so that `clean` can free its outputs."""
    with no_build_running():
        folder = catalog.folder_of(kind, name)
        if not folder.exists():
            raise UserError(f"There is no {kind} named {name}.")
        remaining = [other for other in catalog.experiments(kind, name) if experiment and other != experiment]
        if experiment and experiment not in (*catalog.experiments(kind, name), *problems(kind, name)):
            raise UserError(f"The {kind} {name} has no experiment {experiment}.")
        if not remaining:
            if kind == "edition":
                _leave_family(name)
            shutil.rmtree(folder)
        elif experiment and (recipe := RECIPES[kind].find(name)):
            own = {key: value for key, value in recipe.own_experiments.items() if key != experiment}
            recipe.model_copy(update={"experiments": tuple(remaining), "own_experiments": own}).save()
            catalog.pointer(kind, name, experiment).unlink(missing_ok=True)
            record_problem(kind, name, experiment, None)


def _leave_family(edition: str) -> None:
    for family in families():
        if family.current == edition:
            if any(
                build.family == family.name and build.name != edition for build in catalog.builds("edition")
            ):
                raise UserError(
                    f"{edition} is the current edition of {family.name}. Promote another one first."
                )
            family_file(family.name).unlink()
