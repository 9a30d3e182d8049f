"""Counting reports and events, in all and by the values of fields."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numba import njit

from eigenterm.core.errors import UserError
from eigenterm.reports.collection import Collection
from eigenterm.reports.events.counting import repeats
from eigenterm.reports.query.names import NAMES, Marks

MAX_FIELDS = 2
FACETS = ("event", "maker", "brand", "code", "problem", "patient_problem", "label", "tag")
MEASURES = ("reports", "events")
IN_TIME_ORDER = ("date", "event_date", "month", "year")


def event_weights(collection: Collection, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """How many events each report adds to the count of its group.

    `rows` and `groups` run in step. A report with two product codes comes twice, once in each group.
    """
    weights = collection.matcher.fields.events[rows]
    weights[repeats(collection, rows, groups)] = 0
    return weights


def count_events(collection: Collection, rows: np.ndarray) -> int:
    return int(event_weights(collection, rows, np.zeros(len(rows), np.int32)).sum(dtype=np.int64))


def count_by(
    collection: Collection, rows: np.ndarray, fields: Sequence[str], marks: Marks, top: int | None = None
) -> pa.Table:
    """A column for each field, then `reports` and `events`. Dates are in order, and else most events first.

    A report counts under each of its values, and under null if it has none.
    """
    names = [_name_of(collection, field) for field in fields]
    if not 1 <= len(set(names)) == len(names) <= MAX_FIELDS:
        raise UserError("Count by one field, or by two different ones.")
    columns = [collection.matcher.fields.values(name, marks) for name in names]
    places, groups = columns[0].pairs(rows)
    rows, keys = rows[places], np.arange(len(columns[0].names))
    if len(columns) > 1:  # of all the pairs of values, only those that occur get a number
        places, codes = columns[1].pairs(rows)
        rows, both = rows[places], groups[places].astype(np.int64) * len(columns[1].names) + codes
        keys, groups = np.unique(both, return_inverse=True)
    reports, events = _tally(groups, event_weights(collection, rows, groups), len(keys))
    found = np.flatnonzero(reports)
    if top and len(found) > top and names[0] not in IN_TIME_ORDER:
        found = found[events[found] >= np.partition(events[found], -top)[-top]]
    headers = [f"{field} (field)" if field in MEASURES else field for field in fields]
    by_field = np.unravel_index(keys[found], [len(column.names) for column in columns])
    values = [column.names.take(codes) for column, codes in zip(columns, by_field, strict=True)]
    table = pa.table([*values, reports[found], events[found]], names=[*headers, *MEASURES])
    by_size = [("events", "descending"), ("reports", "descending")]
    by_name = [(header, "ascending") for header in headers]
    return table.sort_by(by_name[:1] * (names[0] in IN_TIME_ORDER) + by_size + by_name)[:top]


def _name_of(collection: Collection, field: str) -> str:
    if name := collection.matcher.fields.name_of(field):
        return name
    raise UserError(
        f"There is no such field to count by. Choose from {', '.join(NAMES)}, or a table's own column."
    )


@njit(cache=True, nogil=True)
def _tally(groups: np.ndarray, weights: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Two `bincount`s in one pass, with no copies in wider types. Facets spend most of their time here."""
    reports, events = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for at, group in enumerate(groups):
        reports[group] += 1
        events[group] += weights[at]
    return reports, events
