"""The decorators that turn a few lines over a stage function into a partitioned, checked Dagster asset."""

import inspect
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any

import dagster as dg

from eigenterm.assets.partitions import PARTITIONS, name_and_experiment
from eigenterm.assets.results import check_results, describe_output, report_progress
from eigenterm.assets.tracking import track
from eigenterm.builds.outcomes import FAILED, record_problem
from eigenterm.core.errors import UserError, loggable
from eigenterm.files.stage_folder import READERS
from eigenterm.resources.compute import Compute
from eigenterm.resources.store import STAGES, Run, Stage, Store
from eigenterm.resources.tracker import Tracker
from eigenterm.store.catalog import Kind
from eigenterm.store.checks import Check, schema
from eigenterm.store.outputs import Output

GROUPS = {"edition": "terms", "collection": "reports"}

Body = Callable[[Any], Output | dg.MaterializeResult | None]


def stage_asset(
    kind: Kind,
    *,
    deps: Iterable[dg.AssetsDefinition | dg.AssetDep] = (),
    kinds: Collection[str] = (),
    methods: Collection[str] = (),
    checks: Sequence[Check] = (),
    verdicts: Sequence[tuple[str, str]] = (),
) -> Callable[[Body], dg.AssetsDefinition]:
    """Make an asset of a function from a `Run` to its stage's output, or to None if the build skips it.

    It is checked against the schemas of the reader of its name. `methods` limits it to experiments of those
    methods. `verdicts` gives the name and description of each check that the function judges itself.
    """

    def decorate(body: Body) -> dg.AssetsDefinition:
        reader = READERS.get(body.__name__)  # the assets that publish have none
        all_checks = [schema(reader.schemas()), *checks] if reader else checks
        stage = STAGES[dg.AssetKey(body.__name__)] = Stage(body.__name__, body, methods, all_checks)
        spec = partial(dg.AssetCheckSpec, asset=stage.name, blocking=True)
        specs = [spec(check.name, description=check.description) for check in all_checks]

        @dg.asset(
            name=stage.name,
            description=inspect.getdoc(body),
            group_name=GROUPS[kind],
            partitions_def=PARTITIONS[kind],
            deps=list(deps),
            kinds=set(kinds),
            code_version=f"format {reader.format}" if reader else None,
            metadata={"methods": sorted(methods)} if methods else None,
            check_specs=[*specs, *(spec(name, description=text) for name, text in verdicts)],
        )
        def asset(
            context: dg.AssetExecutionContext,
            store: dg.ResourceParam[Store],
            tracker: Tracker,
            compute: Compute,
        ) -> dg.MaterializeResult:
            name, experiment = name_and_experiment(kind, context)

            def note(error: Exception) -> str:
                store.failure, problem = error, loggable(error, stage.name)
                if store.notes_problems:
                    with suppress(OSError):  # a full disk may be the failure
                        record_problem(kind, name, experiment, f"{FAILED}: {problem}")
                return problem

            try:
                run = store.run_of(kind, name, experiment, compute)
                output = run.output(stage)
                if isinstance(output, Output) and (fault := output.failed_check(all_checks)):
                    note(UserError(fault))
                return _result(context, run, stage, tracker)
            except Exception as error:
                frames = "".join(traceback.format_tb(error.__traceback__))
                failure = dg.Failure(note(error), {"traceback": frames}, allow_retries=False)
            raise failure  # out here, so that Python does not chain the original, which may quote users' text

        return asset

    return decorate


def _result(
    context: dg.AssetExecutionContext, run: Run, stage: Stage, tracker: Tracker
) -> dg.MaterializeResult:
    output, computed = run.output(stage), stage.name in run.computed
    if isinstance(output, dg.MaterializeResult):
        return output
    if output is None:
        return dg.MaterializeResult(
            data_version=dg.DataVersion("unused"),
            metadata={"unused": "This build has no use for the asset."},
            check_results=check_results(stage.checks, None),
        )
    report_progress(output, computed)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(output.fingerprint),
        metadata=describe_output(output, computed) | track(context, run, tracker, output),
        check_results=check_results(stage.checks, output),
    )


def assets_in(modules: Iterable[ModuleType]) -> list[dg.AssetsDefinition]:
    found = (value for module in modules for value in vars(module).values())
    return list({asset.key: asset for asset in found if isinstance(asset, dg.AssetsDefinition)}.values())


terms_asset = partial(stage_asset, "edition")
reports_asset = partial(stage_asset, "collection")
