"""The last asset of each pipeline. It runs only when every stage before it has passed its checks."""

from collections.abc import Sequence

import dagster as dg

from eigenterm.assets.wiring import reports_asset, terms_asset
from eigenterm.builds.outcomes import HELD, record_problem
from eigenterm.builds.promotion import consider
from eigenterm.builds.publishing import publish
from eigenterm.core import progress
from eigenterm.core.options import option
from eigenterm.resources.store import ReportsRun, Run, TermsRun
from eigenterm.store.catalog import Build
from eigenterm.store.fingerprints import digest

AGAINST_CURRENT = (
    "against_current",
    "The edition is about as large and as accurate as its family's current one.",
)


def edition_publisher(stages: Sequence[dg.AssetSpec]) -> dg.AssetSpec:
    @terms_asset(deps=stages, kinds={"json"}, verdicts=[AGAINST_CURRENT])
    def published_edition(run: TermsRun) -> dg.MaterializeResult:
        """The pointer that `link` follows. The edition becomes current if it is newer and no worse."""
        build = _publish(run, stages)
        warnings = [warning for output in build.outputs() for warning in output.warnings]
        verdict = consider(build, warnings)
        if verdict.held_because:
            record_problem("edition", build.name, build.experiment, f"{HELD}: {verdict.held_because}")
            progress.say(
                f"{build.name} is not promoted, as {verdict.held_because}. {verdict.current} stays current. "
                f"Ask for it with {option('edition')} {build.name}, or run `eigenterm promote {build.name}`."
            )
        else:
            progress.say(f"{build.name} is the current edition of the family {build.family}.")
        check = dg.AssetCheckResult(
            asset_key="published_edition",
            check_name=AGAINST_CURRENT[0],
            passed=verdict.regression is None,
            severity=dg.AssetCheckSeverity.WARN,
            description=verdict.regression,
        )
        return _result(
            build, {"current_edition": verdict.current, "not_promoted": verdict.held_because}, [check]
        )

    return published_edition


def collection_publisher(stages: Sequence[dg.AssetSpec]) -> dg.AssetSpec:
    @reports_asset(deps=stages, kinds={"json"})
    def published_collection(run: ReportsRun) -> dg.MaterializeResult:
        """The pointer that `rank` and `label` follow."""
        return _result(_publish(run, stages), {}, [])

    return published_collection


def _publish(run: Run, stages: Sequence[dg.AssetSpec]) -> Build:
    return publish(run.recipe, run.experiment_name, run.settings, run.inputs(stages))


def _result(build: Build, metadata: dict, checks: list[dg.AssetCheckResult]) -> dg.MaterializeResult:
    fingerprints = {output.stage: output.fingerprint for output in build.outputs()}
    return dg.MaterializeResult(
        data_version=dg.DataVersion(digest(fingerprints)),
        metadata={"fingerprints": fingerprints, **metadata},
        check_results=checks,
    )
