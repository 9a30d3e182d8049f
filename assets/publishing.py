"""The asset that publishes a pipeline. It runs only when every stage before it has passed its checks."""

from collections.abc import Sequence

import dagster as dg

from eigenterm.assets.wiring import reports_asset, terms_asset
from eigenterm.builds.publishing import publish
from eigenterm.resources.store import ReportsRun, Run, TermsRun
from eigenterm.store.fingerprints import digest


def edition_publisher(stages: Sequence[dg.AssetSpec]) -> dg.AssetSpec:
    @terms_asset(deps=stages, kinds={"json"})
    def published_edition(run: TermsRun) -> dg.MaterializeResult:
        """The pointer that `link --edition` follows."""
        return _publish(run, stages)

    return published_edition


def collection_publisher(stages: Sequence[dg.AssetSpec]) -> dg.AssetSpec:
    @reports_asset(deps=stages, kinds={"json"})
    def published_collection(run: ReportsRun) -> dg.MaterializeResult:
        """The pointer that `rank` and `label` follow."""
        return _publish(run, stages)

    return published_collection


def _publish(run: Run, stages: Sequence[dg.AssetSpec]) -> dg.MaterializeResult:
    build = publish(run.recipe, run.experiment_name, run.settings, run.inputs(stages))
    fingerprints = {output.stage: output.fingerprint for output in build.outputs()}
    return dg.MaterializeResult(
        data_version=dg.DataVersion(digest(fingerprints)), metadata={"fingerprints": fingerprints}
    )
