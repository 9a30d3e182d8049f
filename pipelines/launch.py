"""Building in this process. The command line, Python, the workbench and the inbox all come this way."""

from collections.abc import Callable

import dagster as dg

from eigenterm.assets.partitions import add_partition, partition_key
from eigenterm.assets.sources import observe_sources
from eigenterm.builds.recipes import Recipe
from eigenterm.core import progress
from eigenterm.pipelines.graphs import JOBS, QUIET, all_assets, in_build_order, needed_keys
from eigenterm.pipelines.instance import open_instance
from eigenterm.resources.compute import Compute
from eigenterm.resources.store import Run, Store
from eigenterm.resources.tracker import Tracker
from eigenterm.store import catalog
from eigenterm.store.catalog import Build, Kind
from eigenterm.store.locks import building


def build(kind: Kind, name: str, draft: Callable[[], Recipe], note_problems: bool = True) -> list[Build]:
    """Draft a recipe, and build and publish each of its experiments.

    The draft is made when it is this build's turn, so it holds whatever was stored while it waited.
    """
    with building(kind, name):
        recipe = draft()
        experiments = in_build_order(recipe)
        for experiment in experiments:
            recipe.experiment(experiment)  # a misspelt parameter should not wait for an earlier build
        for experiment in experiments:
            progress.say(f"Building the {kind} {recipe.name}, experiment {experiment}")
            materialize(recipe, experiment, note_problems=note_problems)
        return [catalog.open_build(kind, recipe.name, experiment) for experiment in experiments]


def materialize(
    recipe: Recipe, experiment: str, tracker: Tracker | None = None, note_problems: bool = False
) -> Run:
    """Run one partition in this process. A point of a sweep brings its tracker, and is not published."""
    kind, run = recipe.kind, Run(recipe, experiment, Compute())  # type: ignore[type-var]
    store = Store(run, note_problems)
    resources = {"store": store, "tracker": tracker or Tracker(), "compute": Compute()}
    job = dg.Definitions(all_assets(), jobs=[JOBS[kind]], resources=resources).resolve_job_def(
        JOBS[kind].name
    )
    needed = needed_keys(kind, run.experiment.method, publish=tracker is None)
    with open_instance() as instance:
        add_partition(instance, kind, recipe.name, experiment)
        observe_sources(instance, recipe, experiment)
        try:
            job.execute_in_process(
                QUIET, instance, partition_key(kind, recipe.name, experiment), asset_selection=needed
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except Exception as error:
            raise store.failure or error from None
    return run
