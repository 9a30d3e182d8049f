"""The stage store, as an asset sees it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import dagster as dg

from eigenterm.builds.experiments import TermsExperiment, parameters_of
from eigenterm.builds.recipes import RECIPES, ReportsRecipe, TermsRecipe
from eigenterm.core.errors import UserError
from eigenterm.reports.settings import ReportsExperiment
from eigenterm.resources.compute import Compute
from eigenterm.store import catalog
from eigenterm.store.catalog import BUILD_COMMANDS, Kind
from eigenterm.store.checks import Check
from eigenterm.store.locks import building, using_store
from eigenterm.store.outputs import Output
from eigenterm.store.stages import StageFunction, run_stage

RecipeType = TypeVar("RecipeType", TermsRecipe, ReportsRecipe)
ExperimentType = TypeVar("ExperimentType", TermsExperiment, ReportsExperiment)


@dataclass(frozen=True)
class Stage:
    """An asset's function and checks, which need no Dagster run to be called."""

    name: str
    body: Callable[[Any], Any]
    methods: Collection[str]  # empty for a stage of every method
    checks: Sequence[Check]
    verdicts: Sequence[tuple[str, str]]  # the name and description of each check that the body judges

    def serves(self, method: str) -> bool:
        return not self.methods or method in self.methods


STAGES: dict[dg.AssetKey, Stage] = {}  # filled as the assets are defined


class Run(Generic[RecipeType, ExperimentType]):
    """One experiment being built on one recipe. An upstream stage is reused or computed when asked for."""

    def __init__(self, recipe: RecipeType, experiment_name: str, compute: Compute) -> None:
        self.recipe: RecipeType = recipe
        self.experiment_name, self._compute = experiment_name, compute
        self.experiment: ExperimentType = cast(ExperimentType, recipe.experiment(experiment_name))
        self.settings = parameters_of(self.experiment)
        self.outputs: dict[str, Any] = {}
        self.computed: set[str] = set()
        self.is_tracked = True  # until MLflow fails to log an evaluation
        self._under_way: list[Stage] = []
        published = [
            build for build in catalog.builds(recipe.kind, recipe.name) if build.experiment == experiment_name
        ]
        self._published = published[0].folders() if published else {}

    def with_recipe(self, other: RecipeType) -> "Run[RecipeType, ExperimentType]":
        """The same experiment on another name."""
        return Run(
            other.model_copy(update={"own_experiments": self.recipe.own_experiments}),
            self.experiment_name,
            self._compute,
        )

    def output(self, stage: Stage) -> Any:
        """What the stage's asset function returns; None if this build has no use for it."""
        if stage.name not in self.outputs:
            self._under_way.append(stage)
            try:
                self.outputs[stage.name] = stage.body(self) if stage.serves(self.experiment.method) else None
            finally:
                self._under_way.pop()
        return self.outputs[stage.name]

    def input(self, asset: dg.AssetSpec) -> Path:
        """The folder of an upstream asset."""
        return self.inputs([asset])[STAGES[asset.key].name]

    def inputs(self, assets: Iterable[dg.AssetSpec]) -> dict[str, Path]:
        """The folders of those upstream assets that this build uses, by stage name."""
        folders = {}
        for stage in (STAGES[asset.key] for asset in assets):
            if output := self.output(stage):
                if fault := output.failed_check(stage.checks):
                    raise UserError(fault)
                folders[stage.name] = output.folder
        return dict(sorted(folders.items()))

    def stage(self, function: StageFunction, *arguments: Any, **keywords: Any) -> Output:
        """Run `function(out, *arguments, **keywords)`, unless the store holds its output already."""
        stage = self._under_way[-1]
        output, computed = run_stage(
            stage.name,
            function,
            *arguments,
            checks=stage.checks,
            open_executor=self._compute.open_executor,
            published=self._published.get(stage.name),
            **keywords,
        )
        if computed:
            self.computed.add(stage.name)
        return output


TermsRun = Run[TermsRecipe, TermsExperiment]
ReportsRun = Run[ReportsRecipe, ReportsExperiment]


class Store:
    """What the assets of one Dagster run share: its `Run`, and how it failed.

    A launcher in this process gives the `Run`, whose recipe is stored only when the build is whole. A run
    that starts in Dagster carries no recipe: it waits its turn, and builds the stored one.
    """

    def __init__(self, run: Run | None = None, notes_problems: bool = True) -> None:
        self._run, self.notes_problems = run, notes_problems
        self.failure: Exception | None = None
        self.locks = ExitStack()

    def run_of(self, kind: Kind, name: str, experiment: str, compute: Compute) -> Run:
        if self._run is None:
            self.locks.close()  # an earlier step may have taken the lock, and then failed
            self.locks.enter_context(building(kind, name))
            recipe: Any = RECIPES[kind].find(name)
            if recipe is None:
                raise UserError(
                    f"The {kind} {name} has no recipe. Build it once with `{BUILD_COMMANDS[kind]}`."
                )
            self._run = Run(recipe, experiment, compute)
        return self._run


@dg.resource(description="Records and stage outputs under EIGENTERM_HOME.")
def store_resource() -> Iterator[Store]:
    store = Store()
    with using_store(), store.locks:
        yield store
