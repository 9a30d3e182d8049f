"""The sensor that builds what lands in the inbox."""

import json
import time
from collections.abc import Iterator

import dagster as dg

from eigenterm.assets.partitions import EXPERIMENTS, NAMES, partition_key
from eigenterm.errors import UserError
from eigenterm.pipelines.graphs import JOBS, in_build_order, needed_keys, run_config
from eigenterm.site_settings import site_settings
from eigenterm.store.inbox import Drop, drops
from eigenterm.store.outcomes import FAILED, record_problem
from eigenterm.store.recipes import Recipe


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
            requests += list(_run_requests(recipe, drop, f"{signature}-{state['since']}"))
        except UserError as error:
            record_problem(drop.kind, drop.name, "inbox", f"{FAILED}: {error}")
            context.log.warning(str(error))
            continue
        record_problem(drop.kind, drop.name, "inbox", None)
        partitions.append(NAMES[drop.kind].build_add_request([recipe.name]))
        partitions.append(EXPERIMENTS[drop.kind].build_add_request(list(recipe.experiments)))
    return dg.SensorResult(requests, dynamic_partitions_requests=partitions, cursor=json.dumps(seen))


def _run_requests(recipe: Recipe, drop: Drop, arrival: str) -> Iterator[dg.RunRequest]:
    for experiment in in_build_order(recipe):
        yield dg.RunRequest(
            run_key=f"{arrival}-{experiment}",
            job_name=JOBS[drop.kind].name,
            partition_key=partition_key(drop.kind, recipe.name, experiment),
            asset_selection=needed_keys(drop.kind, recipe.experiment(experiment).method),
            run_config=run_config(recipe),
        )
