"""The sensors that start unattended builds, and tidy up after others."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import wraps
from typing import Any

import dagster as dg

from eigenterm.assets.partitions import add_partition, keep_partitions, partition_key
from eigenterm.builds.outcomes import record_sensor_problem
from eigenterm.builds.recipes import RECIPES
from eigenterm.builds.status import has_newer_edition
from eigenterm.core.errors import UserError, loggable
from eigenterm.pipelines.drops import build_inbox, due_drops
from eigenterm.pipelines.graphs import BUILD_TAG, JOBS, QUIET, needed_keys
from eigenterm.store import catalog
from eigenterm.store.locks import no_build_running

RUNNING = dg.DefaultSensorStatus.RUNNING
UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
STARTING_SECONDS = 30  # a run is marked as started just before it takes the store's lock
RETRY_IF_KILLED = {
    "dagster/max_retries": "2",
    "dagster/retry_on_asset_or_op_failure": "false",
    "dagster/retry_strategy": "ALL_STEPS",
}

Evaluate = Callable[[dg.SensorEvaluationContext], Any]


def shown_in_status(evaluate: Evaluate) -> Evaluate:
    """Note why a sensor fails, for as long as it does."""

    @wraps(evaluate)
    def watched(context: dg.SensorEvaluationContext) -> Any:
        try:
            result, problem = evaluate(context), None
        except Exception as error:
            result, problem = None, loggable(error, "The sensor")
        record_sensor_problem(evaluate.__name__, problem)
        if problem:
            raise dg.Failure(problem)  # out here, so that Python does not chain the original
        return result

    return watched


@dg.sensor(job=build_inbox, minimum_interval_seconds=5, default_status=RUNNING)
@shown_in_status
def inbox(context: dg.SensorEvaluationContext) -> list[dg.RunRequest]:
    """Builds the drops in the inbox once their files have stopped changing, and again if they change."""
    under_way = dg.RunsFilter(job_name=build_inbox.name, statuses=UNFINISHED)
    is_needed = due_drops() and not context.instance.get_runs(under_way, limit=1)
    return [dg.RunRequest(run_config=QUIET)] if is_needed else []


@dg.sensor(job=JOBS["collection"], minimum_interval_seconds=600, default_status=RUNNING)
@shown_in_status
def newer_concepts(context: dg.SensorEvaluationContext) -> list[dg.RunRequest]:
    """Rebuilds a collection whose edition has been rebuilt, replaced or curated."""
    requests = []
    for build in filter(has_newer_edition, catalog.builds("collection")):
        add_partition(context.instance, "collection", build.name, build.experiment)
        requests.append(
            dg.RunRequest(
                # One try a day for each build, so that one that cannot be rebuilt does not fill the queue.
                run_key=f"{build.built_at}-{date.today()}-{build.experiment}",
                partition_key=partition_key("collection", build.name, build.experiment),
                asset_selection=needed_keys("collection", build.settings["method"]),
                run_config=QUIET,
                tags=RETRY_IF_KILLED,
            )
        )
    return requests


@dg.sensor(minimum_interval_seconds=30, default_status=RUNNING)
@shown_in_status
def leftovers(context: dg.SensorEvaluationContext) -> None:
    """Fails killed builds, for which the next would wait, and drops the partitions of what is gone."""
    instance = context.instance
    with suppress(UserError), no_build_running(patience_seconds=0):
        started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED], tags=BUILD_TAG)
        for record in instance.get_run_records(started):
            if time.time() - (record.start_time or 0) > STARTING_SECONDS:
                # It may have finished since we listed it.
                run = instance.get_run_by_id(record.dagster_run.run_id)
                if run and not run.is_finished:
                    instance.report_run_failed(run, "The build's process was killed.")
        for kind in RECIPES:
            keep_partitions(
                instance, kind, [(build.name, build.experiment) for build in catalog.builds(kind)]
            )
