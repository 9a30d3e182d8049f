"""Reports as the rows of a file: their labels, texts and fields, and FDA's link."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from eigenterm.reports.collection import Collection
from eigenterm.reports.query.names import OWN, Marks
from eigenterm.sources.reports.report_table import REPORT

FDA_RECORD = "https://www.accessdata.fda.gov/scripts/cdrh/cfdocs/cfmaude/detail.cfm?mdrfoi__id={}"
_FIRST = ("report_id", "label", "tags", "note", "date_received", "event_type", "maker", "brand")
COLUMNS = (*_FIRST, *(name for name in REPORT.names if name not in (*_FIRST, "own_columns")), "fda_link")
BATCH_REPORTS = 1 << 16


def fda_link(report: Mapping[str, Any]) -> str | None:
    is_at_fda = report["origin"] == "maude" and report["report_id"].isdecimal()
    return FDA_RECORD.format(report["report_id"]) if is_at_fda else None


def records(
    collection: Collection, rows: np.ndarray, marks: Marks, *columns: str
) -> Iterator[dict[str, Any]]:
    """The stored record of each row, with `maker`, `label`, `tags`, `note` and `fda_link`."""
    matcher = collection.matcher
    makers = matcher.fields.maker_names()
    for start in range(0, len(rows), BATCH_REPORTS):
        for batch in matcher.reports.take(rows[start : start + BATCH_REPORTS], *columns).to_batches(1024):
            for report in batch.to_pylist(maps_as_pydicts="lossy"):
                report_id = report["report_id"]
                yield report | {
                    "maker": makers.get((report["manufacturer"] or "").lower()),
                    "label": marks.labels.get(report_id),
                    "tags": list(marks.tags.get(report_id, ())),
                    "note": marks.notes.get(report_id),
                    "fda_link": fda_link(report),
                }


def report_rows(
    collection: Collection,
    rows: np.ndarray,
    question: str | None = None,
    extra: pa.Table | None = None,
    labels: Mapping[str, str] | None = None,
) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """The columns and the rows, for `write_file`. `extra` has a row for each report, and its columns lead.

    A table's own columns come last, under their own headers.
    """
    columns = list(dict.fromkeys([*(extra.column_names if extra is not None else ()), *COLUMNS]))
    own = {name: OWN + name if name in columns else name for name in collection.matcher.fields.own_names}

    def flat() -> Iterator[dict[str, Any]]:
        batches = [] if extra is None else extra.to_batches(1024)
        added = (row for batch in batches for row in batch.to_pylist())
        for report in records(collection, rows, collection.marks(question, labels)):
            cells = report.pop("own_columns") or {}
            report |= next(added, {})
            yield {name: report[name] for name in columns} | {own[name]: cells.get(name) for name in own}

    return [*columns, *own.values()], flat()
