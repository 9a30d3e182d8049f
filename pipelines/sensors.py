"""The sensors that start unattended builds."""

import json
import time
from datetime import date

import dagster as dg

from eigenterm.assets.partitions import EXPERIMENTS, NAMES, partition_key
from eigenterm.builds.inbox import drops
from eigenterm.builds.outcomes import FAILED, record_problem
from eigenterm.builds.recipes import Recipe, ReportsRecipe
from eigenterm.core.errors import UserError
from eigenterm.core.site_settings import site_settings
from eigenterm.pipelines.graphs import BUILD_TAG, JOBS, in_build_order, needed_keys, run_config
from eigenterm.reports.concepts.mentions import edition_changed
from eigenterm.store import catalog
from eigenterm.store.stages import build_is_running

STARTING_SECONDS = 30  # a run is marked as started just before it takes the store's lock
RETRY_IF_KILLED = {
    "dagster/max_retries": "2",
    "dagster/retry_on_asset_or_op_failure": "false",
    "dagster/retry_strategy": "ALL_STEPS",
}


@dg.sensor(
    jobs=list(JOBS.values()), minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING
)
def inbox(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Builds each drop in the inbox once its files have stopped changing, and again whenever they change."""
    quiet_seconds = site_settings().inbox_quiet_seconds
    before, seen = json.loads(context.cursor or "{}"), {}
    requests: list[dg.RunRequest] = []
    partitions = []
    for drop in drops():
        if (signature := drop.signature()) is None:
            continue
        # Our own clock times the quiet, as a copy may keep its files' old dates.
        state = seen[signature] = before.get(signature, {"since": time.time(), "done": False})
        if state["done"] or time.time() - state["since"] < quiet_seconds:
            continue
        state["done"] = True
        try:
            recipe = drop.recipe()
            arrival = f"{signature}-{state['since']}"
            requests += [_run_request(recipe, experiment, arrival) for experiment in in_build_order(recipe)]
        except UserError as error:
            record_problem(drop.kind, drop.name, "inbox", f"{FAILED}: {error}")
            context.log.warning(str(error))
            continue
        record_problem(drop.kind, drop.name, "inbox", None)
        partitions.append(NAMES[drop.kind].build_add_request([recipe.name]))
        partitions.append(EXPERIMENTS[drop.kind].build_add_request(list(recipe.experiments)))
    return dg.SensorResult(requests, dynamic_partitions_requests=partitions, cursor=json.dumps(seen))


@dg.sensor(
    job=JOBS["collection"], minimum_interval_seconds=600, default_status=dg.DefaultSensorStatus.RUNNING
)
def newer_concepts() -> list[dg.RunRequest]:
    """Rebuilds a collection whose edition has been rebuilt, replaced or curated."""
    requests = []
    for build in catalog.builds("collection"):
        if edition_changed(build) and (recipe := ReportsRecipe.find(build.name)):
            # One try a day for each build, so that one that cannot be rebuilt does not fill the queue.
            requests.append(_run_request(recipe, build.experiment, f"{build.built_at}-{date.today()}"))
    return requests


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def killed_builds(context: dg.SensorEvaluationContext) -> None:
    """Marks killed builds as failed. Dagster cannot tell, and would keep the next build waiting for them."""
    started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED], tags=BUILD_TAG)
    for record in context.instance.get_run_records(started):
        if time.time() - (record.start_time or 0) > STARTING_SECONDS and not build_is_running():
            # It may have finished since we listed it.
            run = context.instance.get_run_by_id(record.dagster_run.run_id)
            if run and not run.is_finished:
                context.instance.report_run_failed(run, "The build's process was killed.")


def _run_request(recipe: Recipe, experiment: str, occasion: str) -> dg.RunRequest:
    return dg.RunRequest(
        run_key=f"{occasion}-{experiment}",
        job_name=JOBS[recipe.kind].name,
        partition_key=partition_key(recipe.kind, recipe.name, experiment),
        asset_selection=needed_keys(recipe.kind, recipe.experiment(experiment).method),
        run_config=run_config(recipe),
        tags=RETRY_IF_KILLED,
    )
