"""Choosing reports by product code, event type and date.

Each delivery has its own filter. A report is kept if it passes that of any delivery that speaks of it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import duckdb

from eigenterm.core.errors import UserError
from eigenterm.sources.reports.delivery import Delivered, PlacedFile
from eigenterm.sources.reports.settings import ReportFilter


class Test(NamedTuple):
    sql: str  # it holds alike for an entry and a merged report
    column: str
    subject: str
    fda_files: str  # those that have the column


TESTS = {
    "product_codes": Test("list_has_any(product_codes, {})", "product_codes", "a product code", "device"),
    "event_types": Test("list_contains({}, event_type)", "event_type", "an event type", "master (mdrfoi)"),
    "since": Test("date_received >= {}", "date_received", "a date received", "master (mdrfoi)"),
    "until": Test("date_received <= {}", "date_received", "a date received", "master (mdrfoi)"),
}
FilesByFilter = Mapping[ReportFilter, Sequence[int]]


def files_by_filter(deliveries: Sequence[Delivered], files: Sequence[PlacedFile]) -> FilesByFilter:
    grouped: dict[ReportFilter, list[int]] = {}
    for rank, placed in enumerate(files):
        grouped.setdefault(deliveries[placed.delivery].filter, []).append(rank)
    return grouped


def condition(filters: FilesByFilter, entries: str) -> str:
    """SQL for whether a merged report is kept. `entries` names a table of its entries."""
    alternatives = []
    for filter, files in filters.items():
        spoken_of = [f"report_id IN ({_ids(entries, _among(files))})"] if len(filters) > 1 else []
        alternatives.append(" AND ".join(["true", *_tests(filter), *spoken_of]))
    return " OR ".join(alternatives)


def candidates(filters: FilesByFilter, entries: str) -> str:
    """SQL for the ids that pass each test in some entry. A later entry can revise a field, so these are a few
    more than `condition` keeps."""
    alternatives = [
        " INTERSECT ".join(_ids(entries, test) for test in [*_tests(filter), _among(files)])
        for filter, files in filters.items()
    ]
    return " UNION ".join(f"({alternative})" for alternative in alternatives)


def unanswered(database: duckdb.DuckDBPyConnection, filter: ReportFilter) -> list[str]:
    """Those of a filter's tests whose column is empty in all of `entries`."""
    has_none = "SELECT NOT EXISTS (FROM entries WHERE {} IS NOT NULL)"
    return [
        name
        for name in filter.filters()
        if database.sql(has_none.format(TESTS[name].column)).fetchall()[0][0]
    ]


def nothing_passes(database: duckdb.DuckDBPyConnection, filter: ReportFilter) -> UserError:
    typed = filter.filters()
    for name in unanswered(database, filter):
        _, _, subject, files = TESTS[name]
        return UserError(
            f"{typed[name]} leaves nothing: no report here has {subject}. Add FDA's {files} files."
        )
    return UserError(f"No report passes the filter {' '.join(typed.values())}.")


def _tests(filter: ReportFilter) -> list[str]:
    values = {name: getattr(filter, name) for name in filter.filters()}
    return [
        TESTS[name].sql.format(duckdb.ConstantExpression(list(value) if isinstance(value, tuple) else value))
        for name, value in values.items()
    ]


def _among(files: Sequence[int]) -> str:
    return f"file IN {list(files)}"


def _ids(entries: str, test: str) -> str:
    return f"SELECT report_id FROM {entries} WHERE {test}"
