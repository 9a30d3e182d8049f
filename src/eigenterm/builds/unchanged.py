"""Seeing that a build has nothing to do, without importing Dagster or any stage.

A build that ends well leaves a stamp of all that its stages might have read. Any doubt means an ordinary
build, whose fingerprints decide.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from eigenterm.builds.experiments import parameters_of
from eigenterm.builds.outcomes import problems
from eigenterm.builds.recipes import Recipe, ReportsRecipe, TermsRecipe
from eigenterm.core.home import home
from eigenterm.core.site_settings import site_settings
from eigenterm.files.json_files import Damaged, read_json, write_json
from eigenterm.store import catalog
from eigenterm.store.catalog import Build
from eigenterm.store.families import find_family
from eigenterm.store.fingerprints import PACKAGE, digest
from eigenterm.store.records import FILES, is_whole


def stamp_of(recipe: Recipe, experiment: str) -> str:
    """Take it before the build, so that what changes meanwhile is seen by the next."""
    files = []
    for file in sorted(_files_read(recipe)):
        with suppress(FileNotFoundError):
            status = file.stat()
            files.append((file, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    settings = parameters_of(recipe.experiment(experiment))
    return digest([recipe.inputs(), recipe.own_experiments.get(experiment), settings, site_settings(), files])


def remember(recipe: Recipe, experiment: str, stamp: str) -> None:
    if build := _published(recipe, experiment):
        write_json(_memo(build), {"stamp": stamp, "built_at": build.built_at})


def unchanged_build(recipe: Recipe, experiment: str) -> Build | None:
    """The published build, if building would compute, store, promote and log nothing."""
    build, stored = _published(recipe, experiment), recipe.find(recipe.name)
    if not (build and stored) or stored.inputs() != recipe.inputs():
        return None
    if experiment in problems(recipe.kind, recipe.name):
        return None
    if isinstance(recipe, TermsRecipe):
        family, has_encoder = find_family(recipe.family), build.settings.get("hybrid", {}).get("encoder")
        if not family or family.current != recipe.name or has_encoder:  # whose folder may be anywhere
            return None
    with suppress(FileNotFoundError, Damaged):
        if read_json(_memo(build)) == {"stamp": stamp_of(recipe, experiment), "built_at": build.built_at}:
            sealed = [record for record in recipe.records() if record.parent.name != FILES]
            return build if all(map(is_whole, sealed)) and not build.fault() else None
    return None


def _files_read(recipe: Recipe) -> Iterator[Path]:
    """Our code, the word lists, labels and decisions, analysts' corrections, and other editions."""
    for root in (PACKAGE, home() / "conf"):
        for folder, subfolders, names in os.walk(root, followlinks=True):
            subfolders[:] = set(subfolders) - {"__pycache__"}
            yield from (Path(folder, name) for name in names)
    yield from home().glob("*.sqlite*")
    yield from (file for file in recipe.folder.glob("*.json") if file.name != "recipe.json")
    if isinstance(recipe, TermsRecipe) and recipe.previous:
        yield catalog.folder_of("edition", recipe.previous) / "recipe.json"
    if isinstance(recipe, ReportsRecipe) and recipe.edition:
        yield from (*home().glob("families/*.json"), *home().glob("editions/*/builds/*.json"))


def _published(recipe: Recipe, experiment: str) -> Build | None:
    return next((it for it in catalog.builds(recipe.kind, recipe.name) if it.experiment == experiment), None)


def _memo(build: Build) -> Path:
    return home() / "hashes" / f"{digest([build.kind, build.name, build.experiment])}.json"
