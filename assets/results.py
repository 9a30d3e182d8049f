"""Telling the user, Dagster and MLflow what a stage did."""

from collections.abc import Sequence
from typing import Any

import dagster as dg
import pyarrow.parquet as pq

from eigenterm.builds.summaries import accounting_summary, main_table
from eigenterm.core import progress
from eigenterm.core.site_settings import site_settings
from eigenterm.resources.store import Run, data_version, materializations
from eigenterm.resources.tracker import Tracker
from eigenterm.store.checks import Check
from eigenterm.store.outputs import Output


def report_progress(output: Output, computed: bool) -> None:
    table = main_table(output)
    size = f"{output.rows[table]:,} {'rows' if table == output.stage else table}, " if table else ""
    progress.say(f"  {output.stage}: {size}{f'computed in {output.seconds:.1f} s' if computed else 'reused'}")
    for note in [
        *accounting_summary(output),
        *output.facts.get("notes", []),
        *(f"Warning: {warning}." for warning in output.warnings),
    ]:
        progress.say(f"    {note}")


def describe_output(output: Output, computed: bool) -> dict[str, Any]:
    facts = {key: value for key, value in output.facts.items() if key != "metrics"}
    metadata = {
        **facts,
        **output.facts.get("metrics", {}),
        "fingerprint": output.fingerprint,
        "code_version": output.code_version,
        "computed": computed,
        "seconds": float(output.seconds),
        "peak_mb": output.peak_mb,
        "path": dg.MetadataValue.path(output.folder),
        "rows_by_table": output.rows,
    }
    for table in output.rows:
        columns = pq.read_schema(output.folder / f"{table}.parquet")
        schema = dg.TableSchema([dg.TableColumn(column.name, str(column.type)) for column in columns])
        if table == main_table(output):
            metadata |= {"dagster/row_count": output.rows[table], "dagster/column_schema": schema}
        else:
            metadata[f"{table}_schema"] = schema
    return metadata


def failed_check(checks: Sequence[Check], output: Output) -> str | None:
    for check in checks:
        if check.fails(measured := output.measures[check.name]):
            return f"The check {check.name} stopped the build at {output.stage}: {check.problem(measured)}."
    return None


def check_results(checks: Sequence[Check], output: Output | None) -> list[dg.AssetCheckResult]:
    results = []
    for check in checks:
        measured = output.measures[check.name] if output else 0.0
        results.append(
            dg.AssetCheckResult(
                check_name=check.name,
                passed=check.problem(measured) is None,
                severity=dg.AssetCheckSeverity.ERROR if check.fails(measured) else dg.AssetCheckSeverity.WARN,
                description=check.problem(measured) if output else "This build has no use for the asset.",
                metadata={"measured": measured, "limit": float(check.warn_above)} if output else {},
            )
        )
    return results


def track(run: Run, tracker: Tracker, output: Output) -> dict[str, Any]:
    """Log an evaluation to MLflow, once per partition and fingerprint, and return the link to it."""
    if not output.facts.get("metrics"):
        return {}
    for earlier in [] if tracker.parent_run_id else materializations(run.context, run.context.asset_key):
        assert earlier.asset_materialization
        link = earlier.asset_materialization.metadata.get("mlflow_run")
        if link and data_version(earlier) == output.fingerprint:
            return {"mlflow_run": link}

    lineage, recipe = output.lineage(), run.recipe
    dagster_url = f"{site_settings().dagster_url}/runs/{run.context.run.run_id}"
    tags = {
        "mlflow.note.content": f"[Dagster run]({dagster_url})",
        "dagster_run_id": run.context.run.run_id,
        "dagster_run_url": dagster_url,
        "code_version": output.code_version,
        **{f"fingerprint.{stage.stage}": stage.fingerprint for stage in lineage},
    }
    metrics = {
        **output.facts["metrics"],
        **{f"seconds.{stage.stage}": stage.seconds for stage in lineage},
        "peak_mb": max(stage.peak_mb for stage in lineage),
    }
    parameters = {recipe.kind: recipe.name, "experiment": run.experiment_name, **run.settings}
    try:
        tracked = tracker.log(
            output.stage,
            f"{recipe.name} / {run.experiment_name}",
            parameters,
            metrics,
            tags=tags,
            files=sorted(output.folder.glob("*.png")),
        )
    except Exception as error:  # a dashboard that is down must not hold back an index
        progress.say(f"    Not logged to MLflow ({type(error).__name__}); the next build tries again.")
        return {}
    return {"mlflow_run": dg.MetadataValue.url(tracked.url)}
