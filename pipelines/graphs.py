"""The two asset graphs, and the job that builds one partition of each."""

import importlib
import pkgutil
from functools import cache

import dagster as dg

from eigenterm import assets
from eigenterm.assets.mappings import project_reviewer
from eigenterm.assets.partitions import PARTITIONS
from eigenterm.assets.publishing import collection_publisher, edition_publisher
from eigenterm.assets.running import pipeline
from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import GROUPS, assets_in
from eigenterm.pipelines.automation import when_its_edition_changes
from eigenterm.resources.store import STAGES
from eigenterm.store.catalog import KINDS, Kind

PUBLISHERS = {"edition": edition_publisher, "collection": collection_publisher}

BUILD_TAG = {"eigenterm/build": "true"}
# Stages print their own progress; Dagster's events still go to its UI.
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

JOBS = {
    kind: dg.define_asset_job(
        f"build_{GROUPS[kind]}",
        dg.AssetSelection.groups(GROUPS[kind]),
        run_tags=BUILD_TAG,
        description=f"Build one experiment on one {kind}, from its recipe.",
    )
    for kind in KINDS
}


@cache
def graph(kind: Kind) -> list[dg.AssetSpec]:
    """Every stage of a pipeline, and last the asset that publishes them."""
    modules = pkgutil.iter_modules(assets.__path__, f"{assets.__name__}.")
    everything = assets_in(importlib.import_module(module.name) for module in modules)
    stages = [asset for asset in everything if asset.partitions_def == PARTITIONS[kind]]
    return [*stages, PUBLISHERS[kind](stages)]


@cache
def after_publishing(kind: Kind) -> list[dg.AssetSpec]:
    return [project_reviewer(graph(kind)[-1])] if kind == "edition" else []


@cache
def all_assets() -> list[dg.AssetsDefinition | dg.AssetSpec]:
    terms, reports = ([*graph(kind), *after_publishing(kind)] for kind in ("edition", "collection"))
    condition = when_its_edition_changes(graph("collection")[-1].key)
    reports = [spec.replace_attributes(automation_condition=condition) for spec in reports]
    return [*SOURCES.values(), pipeline("edition", terms), pipeline("collection", reports)]


def needed_keys(kind: Kind, method: str, publish: bool = True) -> list[dg.AssetKey]:
    needed = [*graph(kind), *after_publishing(kind)] if publish else graph(kind)[:-1]
    return [asset.key for asset in needed if STAGES[asset.key].serves(method)]
