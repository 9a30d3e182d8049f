"""Freeing disk, and renaming or removing what is built. Labels and curators' decisions are never deleted."""

import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

from eigenterm.builds.deliveries import stored_collection
from eigenterm.builds.inbox import move_drops
from eigenterm.builds.outcomes import problems, record_problem
from eigenterm.builds.recipes import RECIPES
from eigenterm.builds.status import disk_use
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.store import catalog
from eigenterm.store.catalog import Kind
from eigenterm.store.families import families, family_file
from eigenterm.store.locks import no_build_running
from eigenterm.store.mapping_store import project_records
from eigenterm.store.names import has_stored_rows
from eigenterm.store.outputs import stages_root
from eigenterm.store.recipe_files import read_recipe
from eigenterm.store.records import FILES, SHELVES

DAY_SECONDS = 86_400


def unreferenced() -> list[Path]:
    """What nothing names: replaced outputs, sweep points, the records of refused builds, what a crash left.

    It raises if some name cannot be read, as nobody can tell what that one needs.
    """
    used, found = set(), list(stages_root().glob("*/*"))
    for kind in catalog.KINDS:
        found += (home() / f"{kind}s").glob(".*.deleted")
        for folder in (home() / f"{kind}s").glob("[!.]*/"):
            if recipe := RECIPES[kind].find(folder.name):
                # A copy that is no longer used may still be the only one of its file.
                used |= {*recipe.records(), *(folder / FILES).glob("[!.]*")}
            used |= {
                stage for build in catalog.builds(kind, folder.name) for stage in build.folders().values()
            }
            found += [record for shelf in SHELVES for record in (folder / shelf).glob("*")]
    # Queries spill here too, and take no lock, so only old spills are known to be abandoned.
    spills = [path for path in home().glob("scratch/*") if _is_old(path)]
    return [path for path in found if path not in used] + spills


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
            _delete(path)
    return size


def _delete(path: Path) -> None:
    if path.is_dir():
        # Renamed first, so that a half-deleted folder never passes for a whole one.
        shutil.rmtree(path.rename(path.with_name(f".{uuid.uuid4().hex}.deleted")))
    else:
        path.unlink(missing_ok=True)


def forget(kind: Kind, name: str, experiment: str | None = None) -> None:
    """Remove an edition or collection with its records, or one experiment of it. Its stages stay."""
    with no_build_running():
        folder = catalog.folder_of(kind, name)
        if not folder.exists():
            raise UserError(f"There is no {kind} named {name}.")
        if experiment:
            _forget_experiment(kind, name, experiment)
            return
        if kind == "edition":
            if projects := [record.name for record in project_records() if record.edition == name]:
                raise UserError(
                    f"These mapping projects are on {name}: {', '.join(projects)}. "
                    "Move them with `eigenterm map update`, or remove them."
                )
            _leave_family(name)
        _delete(folder)


def _forget_experiment(kind: Kind, name: str, experiment: str) -> None:
    built = catalog.experiments(kind, name)
    if experiment not in (*built, *problems(kind, name)):
        raise UserError(f"The {kind} {name} has no experiment {experiment}.")
    if built == [experiment]:
        raise UserError(
            f"{experiment} is the only experiment of {name}. Remove the whole {kind}, or keep it."
        )
    if recipe := RECIPES[kind].find(name):
        own = {key: value for key, value in recipe.own_experiments.items() if key != experiment}
        remaining = tuple(other for other in built if other != experiment)
        recipe.model_copy(update={"experiments": remaining, "own_experiments": own}).save()
    catalog.pointer(kind, name, experiment).unlink(missing_ok=True)
    record_problem(kind, name, experiment, None)


def remove_collection(name: str) -> None:
    """Delete a collection and its deliveries. Its labels stay, for any later collection of the same name."""
    forget("collection", name)


def rename_collection(name: str, new_name: str) -> None:
    """Its deliveries, labels and folder in the inbox follow."""
    with no_build_running():
        old, new = stored_collection(name).folder, catalog.folder_of("collection", new_name)
        if new_name in catalog.names("collection"):
            raise UserError(f"There is already a collection named {new_name}.")
        if has_stored_rows(new_name):
            raise UserError(
                f"The labels of a removed collection are kept under {new_name}. Choose another name."
            )
        with suppress(FileNotFoundError):
            if not new.samefile(old):  # as it is where letter case does not count
                _delete(new)  # all that a refused build left
        move_drops(name, new_name)
        old.rename(new)
        read_recipe("collection", new_name)  # which moves the labels; if we are killed, the next reader does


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
