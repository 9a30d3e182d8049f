"""Telling Dagster what a stage did."""

from collections.abc import Sequence
from typing import Any

import dagster as dg
import pyarrow.parquet as pq

from eigenterm.builds.summaries import main_table
from eigenterm.store.checks import Check
from eigenterm.store.outputs import Output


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


def check_results(checks: Sequence[Check], output: Output) -> list[dg.AssetCheckResult]:
    results = []
    for check in checks:
        measured = output.measures[check.name]
        results.append(
            dg.AssetCheckResult(
                asset_key=output.stage,
                check_name=check.name,
                passed=check.problem(measured) is None,
                severity=dg.AssetCheckSeverity.ERROR if check.fails(measured) else dg.AssetCheckSeverity.WARN,
                description=check.problem(measured),
                metadata={"measured": measured, "limit": float(check.warn_above)},
            )
        )
    return results
