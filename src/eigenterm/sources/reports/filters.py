"""Choosing reports by product code, event type and date."""

import duckdb
import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.sources.reports.settings import ReportOptions

# For each filter: SQL that holds alike for an entry and a merged report, its column, and FDA's file with it.
_FILTERS = {
    "product_codes": ("list_has_any(product_codes, {})", "product_codes", "a product code", "device"),
    "event_types": ("list_contains({}, event_type)", "event_type", "an event type", "master (mdrfoi)"),
    "since": ("date_received >= {}", "date_received", "a date received", "master (mdrfoi)"),
    "until": ("date_received <= {}", "date_received", "a date received", "master (mdrfoi)"),
}


def _sql(name: str) -> str:
    return _FILTERS[name][0].format(f"getvariable('{name}')")


def condition(options: ReportOptions) -> str:
    """SQL for whether a report passes, once `find_candidates` has run."""
    return " AND ".join(["true", *map(_sql, options.filters())])


def find_candidates(database: duckdb.DuckDBPyConnection, options: ReportOptions) -> np.ndarray:
    """Make the table `candidates` of ids that pass each filter in some entry. Returns their keys, sorted.

    A later entry can revise a field, so the merged reports are filtered again.
    """
    for number, (name, typed) in enumerate(options.filters().items()):
        value = getattr(options, name)
        database.execute(f"SET VARIABLE {name} = ?", [list(value) if isinstance(value, tuple) else value])
        so_far = "SEMI JOIN candidates USING (report_id)" if number else ""
        database.execute(
            "CREATE OR REPLACE TABLE candidates AS "
            f"SELECT DISTINCT report_id FROM entries {so_far} WHERE {_sql(name)}"
        )
        if not database.sql("FROM candidates LIMIT 1").fetchall():
            _, column, what, files = _FILTERS[name]
            if not database.sql(f"SELECT 1 FROM entries WHERE {column} IS NOT NULL LIMIT 1").fetchall():
                raise UserError(
                    f"{typed} leaves nothing: no report here has {what}. Add FDA's {files} files."
                )
            raise nothing_passes(list(options.filters().values())[: number + 1])
    keys = database.sql("SELECT try_cast(report_id AS BIGINT) AS key FROM candidates WHERE key NOT NULL")
    return np.sort(keys.fetchnumpy()["key"])


def nothing_passes(filters: list[str]) -> UserError:
    return UserError(f"No report passes the filter {' '.join(filters)}.")
