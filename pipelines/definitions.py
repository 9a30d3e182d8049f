"""Everything that Dagster loads. `workspace.yaml` points here."""

import dagster as dg

from eigenterm.core.privacy import switch_off_telemetry
from eigenterm.pipelines.drops import build_inbox
from eigenterm.pipelines.graphs import JOBS, assets_up_to
from eigenterm.pipelines.schedules import follow_maude, follow_umls
from eigenterm.pipelines.sensors import follow_editions, inbox, leftovers
from eigenterm.resources.compute import Compute
from eigenterm.resources.store import store_resource
from eigenterm.resources.tracker import Tracker


@dg.definitions
def definitions() -> dg.Definitions:
    switch_off_telemetry()
    return dg.Definitions(
        assets=assets_up_to("collection"),
        jobs=[*JOBS.values(), build_inbox],
        sensors=[inbox, follow_editions, leftovers],
        schedules=[follow_umls, follow_maude],
        resources={"store": store_resource, "tracker": Tracker(), "compute": Compute()},
        # Stages share their work among threads; a process for each step would cost seconds.
        executor=dg.in_process_executor,
    )
