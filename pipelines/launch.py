"""Running one partition of a pipeline's job, in this process."""

from functools import cache

import dagster as dg

from eigenterm.assets.partitions import add_partition, partition_key
from eigenterm.assets.sources import observe_sources
from eigenterm.builds.recipes import Recipe
from eigenterm.builds.unchanged import remember, stamp_of
from eigenterm.pipelines.graphs import JOBS, QUIET, assets_up_to, needed_keys
from eigenterm.pipelines.instance import open_instance
from eigenterm.resources.compute import Compute
from eigenterm.resources.store import Run, Store
from eigenterm.resources.tracker import Tracker


def materialize(
    recipe: Recipe, experiment: str, tracker: Tracker | None = None, note_problems: bool = False
) -> Run:
    """Run one partition in this process. A point of a sweep brings its tracker, and is not published."""
    stamp = stamp_of(recipe, experiment)
    kind, run = recipe.kind, Run(recipe, experiment, Compute())  # type: ignore[type-var]
    store = Store(run, note_problems)
    resources = {"store": store, "tracker": tracker or Tracker(), "compute": Compute()}
    job = dg.Definitions(assets_up_to(kind), jobs=[JOBS[kind]], resources=resources).resolve_job_def(
        JOBS[kind].name
    )
    needed = needed_keys(kind, run.experiment.method, publish=tracker is None)
    with open_instance() as instance:
        add_partition(instance, kind, recipe.name, experiment)
        # Dagster would ask its database this for every input of every asset.
        instance.has_dynamic_partition = cache(instance.has_dynamic_partition)  # type: ignore[method-assign]
        observe_sources(instance, recipe, experiment)
        try:
            job.execute_in_process(
                QUIET, instance, partition_key(kind, recipe.name, experiment), asset_selection=needed
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except Exception as error:
            raise store.failure or error from None
    if tracker is None and run.is_tracked:
        remember(recipe, experiment, stamp)
    return run
