"""Building in this process, through the same job that the daemon runs."""

from collections.abc import Sequence
from functools import cache

import dagster as dg
from dagster._core.errors import DagsterAssetCheckFailedError

from eigenterm.assets.partitions import EXPERIMENTS, NAMES, partition_key
from eigenterm.assets.wiring import StageFailure
from eigenterm.builds.outcomes import FAILED, problems
from eigenterm.builds.recipes import Recipe
from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.pipelines.definitions import definitions
from eigenterm.pipelines.graphs import JOBS, in_build_order, needed_keys, run_config
from eigenterm.pipelines.instance import open_instance
from eigenterm.store import catalog
from eigenterm.store.catalog import Build, Kind
from eigenterm.store.outputs import Output, stage_folder


def build(recipe: Recipe) -> list[Build]:
    """Build and publish each experiment of a recipe."""
    experiments = in_build_order(recipe)
    for experiment in experiments:
        recipe.experiment(experiment)  # a misspelt parameter should not wait for an earlier build
    for experiment in experiments:
        progress.say(f"Building the {recipe.kind} {recipe.name}, experiment {experiment}")
        materialize(recipe, experiment)
    return [catalog.open_build(recipe.kind, recipe.name, experiment) for experiment in experiments]


def materialize(
    recipe: Recipe, experiment: str, publish: bool = True, parent_run_id: str | None = None
) -> dict[str, Output]:
    """Run one partition in this process, and return its stages' outputs."""
    kind = recipe.kind
    keys = needed_keys(kind, recipe.experiment(experiment).method, publish)
    with open_instance() as instance:
        instance.add_dynamic_partitions(str(NAMES[kind].name), [recipe.name])
        instance.add_dynamic_partitions(str(EXPERIMENTS[kind].name), [experiment])
        try:
            result = _job(kind).execute_in_process(
                run_config(recipe, parent_run_id),
                instance,
                partition_key(kind, recipe.name, experiment),
                asset_selection=keys,
            )
        except StageFailure as failure:
            raise failure.error from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except DagsterAssetCheckFailedError:
            problem = problems(kind, recipe.name)[experiment]
            raise UserError(problem.removeprefix(f"{FAILED}: ")) from None
    return _outputs(result.get_asset_materialization_events())


@cache
def _job(kind: Kind) -> dg.JobDefinition:
    return definitions().resolve_job_def(JOBS[kind].name)


def _outputs(events: Sequence[dg.DagsterEvent]) -> dict[str, Output]:
    outputs = {}
    for event in events:
        made = event.step_materialization_data.materialization
        if fingerprint := made.metadata.get("fingerprint"):
            stage = made.asset_key.to_user_string()
            outputs[stage] = Output.read(stage_folder(stage, str(fingerprint.value)))
    return outputs
