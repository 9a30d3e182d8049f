"""Running the selected stages of a pipeline, upstream first.

They are one multi-asset, so that a stage that the build has no use for is not materialized. Were each a step
of its own, Dagster would skip all that follows such a stage, publishing too.
"""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from graphlib import TopologicalSorter

import dagster as dg

from eigenterm.assets.partitions import name_and_experiment
from eigenterm.assets.results import check_results, describe_output
from eigenterm.assets.tracking import track
from eigenterm.assets.wiring import GROUPS
from eigenterm.builds.outcomes import FAILED, record_problem
from eigenterm.builds.summaries import report_progress
from eigenterm.core.errors import UserError, loggable
from eigenterm.resources.compute import Compute
from eigenterm.resources.store import STAGES, Run, Stage, Store
from eigenterm.resources.tracker import Tracker
from eigenterm.store.catalog import Kind
from eigenterm.store.outputs import Output

Event = dg.MaterializeResult | dg.AssetCheckResult


def pipeline(kind: Kind, specs: Sequence[dg.AssetSpec]) -> dg.AssetsDefinition:
    upstream = {spec.key: [dep.asset_key for dep in spec.deps] for spec in specs}
    in_order = [key for key in TopologicalSorter(upstream).static_order() if key in upstream]
    checks = [check for key in in_order for check in _check_specs(STAGES[key])]

    @dg.multi_asset(name=f"{GROUPS[kind]}_stages", specs=specs, check_specs=checks, can_subset=True)
    def stages(
        context: dg.AssetExecutionContext,
        store: dg.ResourceParam[Store],
        tracker: dg.ResourceParam[Tracker],
        compute: Compute,
    ) -> Iterator[Event]:
        name, experiment = name_and_experiment(kind, context)
        selected = {*context.selected_asset_keys, *(it.asset_key for it in context.selected_asset_check_keys)}
        for stage in (STAGES[key] for key in in_order if key in selected):
            try:
                run = store.run_of(kind, name, experiment, compute)
                yield from _events(context, run, stage, tracker)
                continue
            except Exception as error:
                store.failure, problem = error, loggable(error, stage.name)
                frames = "".join(traceback.format_tb(error.__traceback__))
            if store.notes_problems:
                with suppress(OSError):  # a full disk may be the failure
                    record_problem(kind, name, experiment, f"{FAILED}: {problem}")
            # Out here, so that Python does not chain the original, which may quote users' text.
            raise dg.Failure(problem, {"stage": stage.name, "traceback": frames}, allow_retries=False)

    return stages


def _check_specs(stage: Stage) -> Iterator[dg.AssetCheckSpec]:
    for name, description in [*((check.name, check.description) for check in stage.checks), *stage.verdicts]:
        yield dg.AssetCheckSpec(name, asset=stage.name, description=description, blocking=True)


def _events(context: dg.AssetExecutionContext, run: Run, stage: Stage, tracker: Tracker) -> Iterator[Event]:
    """What Dagster is told of a stage. A check that fails is told of, and then stops the build."""
    key, output = dg.AssetKey(stage.name), run.output(stage)
    if output is None:
        context.log.info(f"This build has no use for {stage.name}.")
        return
    result = _result(context, run, stage, tracker) if isinstance(output, Output) else output
    if key in context.selected_asset_keys:
        yield dg.MaterializeResult(asset_key=key, data_version=result.data_version, metadata=result.metadata)
    for check in result.check_results:
        if dg.AssetCheckKey(key, str(check.check_name)) in context.selected_asset_check_keys:
            yield check
    if isinstance(output, Output) and (fault := output.failed_check(stage.checks)):
        raise UserError(fault)


def _result(
    context: dg.AssetExecutionContext, run: Run, stage: Stage, tracker: Tracker
) -> dg.MaterializeResult:
    output, computed = run.output(stage), stage.name in run.computed
    report_progress(output, computed)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(output.fingerprint),
        metadata=describe_output(output, computed) | track(context, run, tracker, output),
        check_results=check_results(stage.checks, output),
    )
