"""The two asset graphs, and the job that builds one partition of each."""

import importlib
from functools import cache

import dagster as dg

from eigenterm.assets.promotion import promotion
from eigenterm.assets.publishing import collection_publisher, edition_publisher
from eigenterm.assets.running import pipeline
from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import GROUPS, assets_in
from eigenterm.pipelines.automation import when_its_edition_changes
from eigenterm.resources.store import STAGES
from eigenterm.store.catalog import KINDS, Kind

# Under `assets/`. Each is imported only by a build that needs it, as the two pipelines take a second to load.
MODULES = {
    "edition": ["terms", "diff", "linker", "lsi", "term_evaluation"],
    "collection": ["reports", "counts", "ranking", "search", "concepts", "language_models", "brief"],
}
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
    stages = assets_in(importlib.import_module(f"eigenterm.assets.{name}") for name in MODULES[kind])
    return [*stages, PUBLISHERS[kind](stages)]


@cache
def after_publishing(kind: Kind) -> list[dg.AssetSpec]:
    return promotion(graph(kind)[-1]) if kind == "edition" else []


@cache
def assets_up_to(kind: Kind) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    """A pipeline and all that lies upstream of it. Editions lie upstream of collections."""
    specs = [*graph(kind), *after_publishing(kind)]
    if kind == "edition":
        return [*SOURCES.values(), pipeline(kind, specs)]
    condition = when_its_edition_changes(graph(kind)[-1].key)
    specs = [spec.replace_attributes(automation_condition=condition) for spec in specs]
    return [*assets_up_to("edition"), pipeline(kind, specs)]


def needed_keys(kind: Kind, method: str, publish: bool = True) -> list[dg.AssetKey]:
    needed = [*graph(kind), *after_publishing(kind)] if publish else graph(kind)[:-1]
    return [asset.key for asset in needed if STAGES[asset.key].serves(method)]
