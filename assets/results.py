"""Telling the user, Dagster and MLflow what a stage did."""

from collections.abc import Sequence
from typing import Any

import dagster as dg
import pyarrow.parquet as pq

from eigenterm.builds.summaries import accounting_summary, main_table
from eigenterm.core import progress
from eigenterm.core.site_settings import site_settings
from eigenterm.resources.store import Run
from eigenterm.resources.tracker import Tracker
from eigenterm.store.checks import Check
from eigenterm.store.outputs import Output

RECENT_MATERIALIZATIONS = 25


def report_progress(output: Output, computed: bool) -> None:
    table = main_table(output)
    size = f"{output.rows[table]:,} {'rows' if table == output.stage else table}, " if table else ""
    progress.say(f"  {output.stage}: {size}{f'computed in {output.seconds:.1f} s' if computed else 'reused'}")
    for note in [
        *accounting_summary(output),
        *output.notes,
        *(f"Warning: {warning}." for warning in output.warnings),
    ]:
        progress.say(f"    {note}")


def describe_output(output: Output, computed: bool) -> dict[str, Any]:
    metadata: dict[str, Any] = {
        # Only numbers, as a note may quote the names of a user's columns, or cells that were taken for them.
        **{name: fact for name, fact in output.facts.items() if isinstance(fact, int | float)},
        **output.metrics,
        "fingerprint": output.fingerprint,
        "code_version": output.code_version,
        "computed": computed,
        "seconds": float(output.seconds),
        "peak_mb": output.peak_mb,
        "path": dg.MetadataValue.path(output.folder),
        "rows_by_table": output.rows,
    }
    for table in output.rows:
        columns = pq.read_schema(output.table(table))
        schema = dg.TableSchema([dg.TableColumn(column.name, str(column.type)) for column in columns])
        if table == main_table(output):
            metadata |= {"dagster/row_count": output.rows[table], "dagster/column_schema": schema}
        else:
            metadata[f"{table}_schema"] = schema
    return metadata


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


def track(context: dg.AssetExecutionContext, run: Run, tracker: Tracker, output: Output) -> dict[str, Any]:
    """Log an evaluation to MLflow, once per partition and fingerprint, and return the link to it."""
    if not output.metrics:
        return {}
    same_partition = dg.AssetRecordsFilter(context.asset_key, asset_partitions=[context.partition_key])
    recent = context.instance.fetch_materializations(same_partition, limit=RECENT_MATERIALIZATIONS).records
    for record in [] if tracker.parent_run_id else recent:
        earlier = record.asset_materialization.metadata if record.asset_materialization else {}
        if "mlflow_run" in earlier and earlier["fingerprint"].value == output.fingerprint:
            return {"mlflow_run": earlier["mlflow_run"]}

    lineage, recipe = output.lineage(), run.recipe
    dagster_url = f"{site_settings().dagster_url}/runs/{context.run.run_id}"
    tags = {
        "mlflow.note.content": f"[Dagster run]({dagster_url})",
        "dagster_run_id": context.run.run_id,
        "dagster_run_url": dagster_url,
        "code_version": output.code_version,
        **{f"fingerprint.{stage.stage}": stage.fingerprint for stage in lineage},
    }
    metrics = {
        **output.metrics,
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
