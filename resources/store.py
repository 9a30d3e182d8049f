"""The stage store, as an asset sees it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, cast

import dagster as dg

from eigenterm.builds.experiments import TermsExperiment, parameters_of
from eigenterm.builds.recipes import RECIPES, ReportsRecipe, TermsRecipe
from eigenterm.core.errors import UserError
from eigenterm.reports.settings import ReportsExperiment
from eigenterm.resources.compute import Compute
from eigenterm.store.catalog import BUILD_COMMANDS, Kind
from eigenterm.store.checks import Check
from eigenterm.store.outputs import Output, stage_folder
from eigenterm.store.stages import run_stage, store_lock

RecipeType = TypeVar("RecipeType", TermsRecipe, ReportsRecipe)
ExperimentType = TypeVar("ExperimentType", TermsExperiment, ReportsExperiment)

UNUSED = "unused"  # the data version of an asset that a build has no use for
RECENT_MATERIALIZATIONS = 25


class Store(dg.ConfigurableResource):
    """Stage outputs under EIGENTERM_HOME, kept by fingerprint."""

    # A new or changed recipe travels with its run as JSON, and is stored only when the build is whole.
    recipe: str | None = None

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with closing(store_lock()) as lock, lock.read_lock():
            yield self

    def recipe_for(self, kind: Kind, name: str) -> TermsRecipe | ReportsRecipe:
        recipe = RECIPES[kind].model_validate_json(self.recipe) if self.recipe else RECIPES[kind].find(name)
        if recipe is None or recipe.name != name:
            raise UserError(f"The {kind} {name} has no recipe. Build it once with `{BUILD_COMMANDS[kind]}`.")
        return recipe


def materializations(context: dg.AssetExecutionContext, key: dg.AssetKey) -> list[dg.EventLogRecord]:
    """The latest materializations of an asset in this partition: this run's first, then newest first."""
    wanted = dg.AssetRecordsFilter(asset_key=key, asset_partitions=[context.partition_key])
    records = context.instance.fetch_materializations(wanted, limit=RECENT_MATERIALIZATIONS).records
    return sorted(records, key=lambda record: record.run_id != context.run.run_id)


def data_version(record: dg.EventLogRecord) -> str:
    assert record.asset_materialization
    return (record.asset_materialization.tags or {}).get("dagster/data_version", UNUSED)


@dataclass
class Run(Generic[RecipeType, ExperimentType]):
    """One asset's view of a build: its recipe, its experiment and its upstream outputs."""

    context: dg.AssetExecutionContext
    recipe: RecipeType
    experiment_name: str
    compute: Compute
    checks: Sequence[Check] = ()
    computed: bool = field(default=False, init=False)

    @cached_property
    def experiment(self) -> ExperimentType:
        return cast(ExperimentType, self.recipe.experiment(self.experiment_name))

    @property
    def settings(self) -> dict[str, Any]:
        return parameters_of(self.experiment)

    def input(self, asset: dg.AssetsDefinition) -> Path:
        """The folder of an upstream asset."""
        folder = self.optional_input(asset)
        if folder is None:
            raise UserError(
                f"Materialize {asset.key.to_user_string()} first: this partition has no output of it."
            )
        return folder

    def optional_input(self, asset: dg.AssetsDefinition) -> Path | None:
        records = materializations(self.context, asset.key)
        if not records or (fingerprint := data_version(records[0])) == UNUSED:
            return None
        folder = stage_folder(asset.key.to_user_string(), fingerprint)
        if not folder.exists():
            raise UserError(
                f"Materialize {asset.key.to_user_string()} again: its output has been cleaned away."
            )
        return folder

    def inputs(self, assets: Iterable[dg.AssetsDefinition]) -> dict[str, Path]:
        """The folders of those upstream assets that this build uses, by stage name."""
        used = (asset for asset in assets if serves(asset, self.experiment.method))
        folders = {asset.key.to_user_string(): self.optional_input(asset) for asset in used}
        return {stage: folder for stage, folder in sorted(folders.items()) if folder}

    def stage(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Output:
        """Run `function(out, *arguments, **keywords)`, unless the store holds its output already."""
        output, self.computed = run_stage(
            self.context.asset_key.to_user_string(),
            function,
            *arguments,
            checks=self.checks,
            open_executor=self.compute.open_executor,
            **keywords,
        )
        return output


def serves(asset: dg.AssetsDefinition, method: str) -> bool:
    """Whether a method needs an asset."""
    methods = asset.metadata_by_key[asset.key].get("methods")
    return not methods or method in methods


TermsRun = Run[TermsRecipe, TermsExperiment]
ReportsRun = Run[ReportsRecipe, ReportsExperiment]
