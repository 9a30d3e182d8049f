"""The sensors that start unattended builds, and tidy up after others."""

import time
import warnings
from contextlib import suppress

import dagster as dg

from eigenterm.assets.partitions import keep_partitions
from eigenterm.assets.wiring import GROUPS
from eigenterm.builds.recipes import RECIPES
from eigenterm.core.errors import UserError
from eigenterm.pipelines.automation import shown_in_status
from eigenterm.pipelines.drops import build_inbox, due_drops
from eigenterm.pipelines.graphs import BUILD_TAG, QUIET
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


@dg.sensor(job=build_inbox, minimum_interval_seconds=5, default_status=RUNNING)
@shown_in_status
def inbox(context: dg.SensorEvaluationContext) -> list[dg.RunRequest]:
    """Builds the drops in the inbox once their files have stopped changing, and again if they change."""
    under_way = dg.RunsFilter(job_name=build_inbox.name, statuses=UNFINISHED)
    is_needed = due_drops() and not context.instance.get_runs(under_way, limit=1)
    return [dg.RunRequest(run_config=QUIET)] if is_needed else []


with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # of `use_user_code_server`
    follow_editions = dg.AutomationConditionSensorDefinition(
        "follow_editions",
        target=dg.AssetSelection.groups(GROUPS["collection"]),
        description="Rebuilds a collection whose edition has been rebuilt, replaced or curated.",
        minimum_interval_seconds=600,
        default_status=RUNNING,
        run_tags=BUILD_TAG | RETRY_IF_KILLED,
        use_user_code_server=True,  # the condition is our own code
        emit_backfills=False,
    )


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
