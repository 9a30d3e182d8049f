"""Logging an evaluation to MLflow, with what it was made from."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dagster as dg
import numpy as np
import pyarrow.parquet as pq

from eigenterm.builds.comparisons import family_history, plot_editions
from eigenterm.builds.recipes import TermsRecipe
from eigenterm.core import progress
from eigenterm.core.home import scratch_folder
from eigenterm.core.site_settings import site_settings
from eigenterm.resources.helper import HelperError
from eigenterm.resources.store import Run
from eigenterm.resources.tracker import Curves, Tracker, plot_tag
from eigenterm.store.outputs import Output
from eigenterm.terms.index.vectors import LatentSpace

RECENT_MATERIALIZATIONS = 25
MOST_LOSS_POINTS = 100


def track(context: dg.AssetExecutionContext, run: Run, tracker: Tracker, output: Output) -> dict[str, Any]:
    """Log an evaluation once per partition and fingerprint, and return the link to it."""
    if not output.metrics:
        return {}
    url = None if tracker.parent_run_id else _logged_before(context, output)
    try:
        url = url or _log(context.run.run_id, run, tracker, output)
    except Exception as error:  # a dashboard that is down must not hold back an index
        cause = str(error) if isinstance(error, HelperError) else type(error).__name__
        progress.say(f"    Not logged to MLflow ({cause}); the next build tries again.")
        run.is_tracked = False
        return {}
    return {"mlflow_run": dg.MetadataValue.url(url)}


def _logged_before(context: dg.AssetExecutionContext, output: Output) -> str | None:
    same_partition = dg.AssetRecordsFilter(
        dg.AssetKey(output.stage), asset_partitions=[context.partition_key]
    )
    for record in context.instance.fetch_materializations(same_partition, RECENT_MATERIALIZATIONS).records:
        earlier = record.asset_materialization.metadata if record.asset_materialization else {}
        if "mlflow_run" in earlier and earlier["fingerprint"].value == output.fingerprint:
            url, site = str(earlier["mlflow_run"].value), site_settings()
            return url if site.has_tracking_server else f"{site.mlflow_url}/#{url.partition('/#')[2]}"
    return None


def _log(dagster_run_id: str, run: Run, tracker: Tracker, output: Output) -> str:
    lineage, recipe = output.lineage(), run.recipe
    dagster_url = f"{site_settings().dagster_url}/runs/{dagster_run_id}"
    tags = {
        "mlflow.note.content": f"[Dagster run]({dagster_url})",
        "dagster_run_id": dagster_run_id,
        "dagster_run_url": dagster_url,
        "code_version": output.code_version,
        **{f"fingerprint.{stage.stage}": stage.fingerprint for stage in lineage},
    }
    metrics = {
        **output.metrics,
        **{f"seconds.{stage.stage}": stage.seconds for stage in lineage},
        "peak_mb": max(stage.peak_mb for stage in lineage),
    }
    files = sorted(output.folder.glob("*.png"))
    with TemporaryDirectory(dir=scratch_folder()) as scratch:
        if isinstance(recipe, TermsRecipe) and not tracker.parent_run_id:
            tags["family"] = recipe.family
            if len(history := family_history(recipe, run.experiment_name, output)) > 1:
                files.append(plot_editions(Path(scratch) / "editions.png", recipe.family, history))
                tags |= plot_tag("editions", recipe.family)
        return tracker.log(
            output.stage,
            tracker.run_name or f"{recipe.name} / {run.experiment_name}",
            {recipe.kind: recipe.name, "experiment": run.experiment_name, **run.settings},
            metrics,
            tags=tags,
            curves=_training_loss(lineage),
            files=files,
            datasets={f"{recipe.name} {role}": digest for role, digest in recipe.digests().items()},
        ).url


def _training_loss(lineage: Sequence[Output]) -> Curves:
    """The mean loss of each stretch of steps, at its last step."""
    for output in lineage:
        if output.stage == LatentSpace.stage and output.rows[output.stage]:
            losses = pq.read_table(LatentSpace(output.folder).latent_space)["loss"].to_numpy()
            stretches = np.array_split(np.arange(len(losses)), min(len(losses), MOST_LOSS_POINTS))
            return {"training_loss": [(int(steps[-1]), float(losses[steps].mean())) for steps in stretches]}
    return {}
