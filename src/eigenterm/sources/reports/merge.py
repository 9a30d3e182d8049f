"""Merging entries into one row for each report, a bounded chunk of reports at a time."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core import progress
from eigenterm.core.parallel import run_in_order
from eigenterm.numeric.ragged import offsets_of_sorted
from eigenterm.sources.reports.chunks import deal_chunks, take_chunk
from eigenterm.sources.reports.narratives import mended_texts
from eigenterm.sources.reports.report_table import DEVICE_FIELDS, REPORT, REVISION, TEXTS
from eigenterm.sources.reports.settings import GENERATED_PREFIX
from eigenterm.sources.reports.versions import Versions, is_filled

SUPERSEDED = "repeated or revised by a later line"
JOINED = "joined to an earlier row with the same id"
MAX_THREADS = 2  # each needs memory, and ours is bounded

_JOINED_TEXTS = ("description", "manufacturer_narrative", "form_answers")
_WATCHED_FOR_REVISION = ("description", "manufacturer_narrative", "event_type")

# The fields that depend on others, and whether the report passes the filters.
_FINISH = """
WITH led AS (
    SELECT *,
        coalesce(list_filter(devices, lambda each: list_contains($codes::VARCHAR[], each.product_code))[1],
            devices[1]) AS main
    FROM merged
)
SELECT {device_fields},
    coalesce(main.product_code, list_min(list_intersect(product_codes, $codes)), product_codes[1])
        AS product_code,
    CASE WHEN starts_with(report_number, $generated) THEN 'generated' ELSE origin END AS origin,
    coalesce({condition}, false) AS passes
FROM led ORDER BY place
"""
_DEVICE_FIELDS = ", ".join(f"if(main IS NULL, {name}, main.{name}) AS {name}" for name in DEVICE_FIELDS)


@dataclass(frozen=True)
class Chunk:
    reports: pa.Table
    revisions: pa.Table
    # File, whether the report passed the filters, reason (empty for a plain line), lines, first line.
    outcomes: list[tuple[int, bool, str, int, int]]


def merge(
    database: duckdb.DuckDBPyConnection, scratch: Path, condition: str, codes: list[str], files: list[str]
) -> Iterator[Chunk]:
    """The reports in the view `selected` that meet the condition, by id: shorter first, so 9 precedes 10.

    The condition may refer to the table `chunk` of entries. A report is shown under the first of its devices
    that has one of the product `codes`.
    """
    finish = _FINISH.format(device_fields=_DEVICE_FIELDS, condition=condition)

    def merge_chunk(file: Path) -> Chunk:
        entries = _Entries(take_chunk(file))
        fields = entries.merged_fields()
        with database.cursor() as cursor:
            cursor.register("chunk", pa.table({name: entries[name] for name in ("report_id", "file")}))
            cursor.register("merged", pa.table(fields | {"place": np.arange(len(fields["report_id"]))}))
            finished = cursor.sql(
                finish, params={"generated": GENERATED_PREFIX, "codes": codes}
            ).to_arrow_table()
        fields |= dict(zip(finished.column_names, finished.columns, strict=True))
        passes = fields.pop("passes").to_numpy()
        reports = pa.table(fields).select(REPORT.names).cast(REPORT)
        revisions = entries.revisions(reports, passes, files)
        return Chunk(reports if passes.all() else reports.filter(passes), revisions, entries.outcomes(passes))

    dealt = deal_chunks(database, scratch)
    with ThreadPoolExecutor(MAX_THREADS) as threads:
        chunks = run_in_order(threads, merge_chunk, dealt, ahead=MAX_THREADS + 1)
        yield from progress.track(chunks, "Merging reports", len(dealt))


class _Entries:
    """The entries of a chunk. A version's texts and lists are joined; of other values the first counts."""

    def __init__(self, entries: pa.RecordBatch) -> None:
        self._columns = dict(zip(entries.column_names, entries.columns, strict=True)) | mended_texts(entries)
        self._versions = versions = Versions(entries)
        origins = entries["origin"].drop_null().unique().sort("descending")
        self._priorities = {
            "date_received": versions.is_record | versions.is_master,
            "manufacturer": ~versions.is_master,
            "origin": pc.index_in(entries["origin"], origins).fill_null(0).to_numpy(),  # the first by name
        }

    def __getitem__(self, name: str) -> pa.Array:
        return self._columns[name]

    def merged_fields(self) -> dict[str, pa.Array]:
        fields = {"devices": self._devices(), "own_columns": self._own_columns()}
        for field in REPORT:
            if field.name in _JOINED_TEXTS:
                fields[field.name] = self._joined_text(field.name)
            elif field.type == TEXTS:
                fields[field.name] = self._joined_list(field.name)
            elif field.name not in (*fields, "product_code"):
                fields[field.name] = self[field.name].take(self._versions.first(self._latest(field.name)))
        return fields

    def outcomes(self, passes: np.ndarray) -> list[tuple[int, bool, str, int, int]]:
        versions = self._versions
        reason = pc.if_else(versions.joined, JOINED, self["repair"].fill_null(""))
        keys = {
            "file": self["file"],
            "passes": passes[versions.report],
            "reason": pc.if_else(versions.superseded, SUPERSEDED, reason),
        }
        lines = pa.table(keys | {"lines": self["lines"], "line": self["line"]})
        totals = lines.group_by(list(keys), use_threads=False).aggregate([("lines", "sum"), ("line", "min")])
        return [tuple(row.values()) for row in totals.select([*keys, "lines_sum", "line_min"]).to_pylist()]

    def revisions(self, reports: pa.Table, passes: np.ndarray, files: list[str]) -> pa.Table:
        """The lines that said something which their merged report does not."""
        report, revised = self._versions.report, []
        for name in _WATCHED_FOR_REVISION:
            doubtful = is_filled(self[name]) & passes[report]
            doubtful[self._versions.first(self._latest(name)).drop_null().to_numpy()] = False
            rows = np.flatnonzero(doubtful)
            said = self._values(rows, name, "report_id", "file", "line")
            for (old, report_id, file, line), new in zip(
                said, reports[name].take(report[rows]).to_pylist(), strict=True
            ):
                if new is not None and old not in new:
                    revised.append((report_id, name, file, line))
        named = [(report_id, name, files[file], line) for report_id, name, file, line in sorted(revised)]
        return pa.Table.from_pylist([dict(zip(REVISION.names, row, strict=True)) for row in named], REVISION)

    def _latest(self, name: str) -> np.ndarray:
        return self._versions.latest(is_filled(self[name]), self._priorities.get(name))

    def _values(self, rows: np.ndarray, *names: str) -> Iterator[tuple]:
        return zip(*(self[name].take(rows).to_pylist() for name in names), strict=True)

    def _joined_text(self, name: str) -> pa.Array:
        rows = self._latest(name)
        owners = self._versions.report[rows]
        texts = self._lists(owners, self[name].take(rows), may_repeat=np.bincount(owners)[owners] > 1)
        is_empty = pc.equal(texts.value_lengths(), 0)
        return pc.binary_join(pa.ListArray.from_arrays(texts.offsets, texts.values, mask=is_empty), "\n")

    def _joined_list(self, name: str) -> pa.Array:
        rows = self._latest(name)
        lists = self[name].take(rows)
        rows = rows[pc.list_parent_indices(lists).to_numpy()]
        return self._lists(self._versions.report[rows], lists.flatten(), self._versions.shares_version[rows])

    def _lists(self, owners: np.ndarray, values: pa.Array, may_repeat: np.ndarray) -> pa.Array:
        """Each report's values, but for repeats."""
        if may_repeat.any():
            places = np.flatnonzero(may_repeat)
            numbers = values.take(places).dictionary_encode().indices.to_numpy()
            _, firsts = np.unique(owners[places] * len(places) + numbers, return_index=True)
            kept = ~may_repeat
            kept[places[firsts]] = True
            owners, values = owners[kept], values.filter(kept)
        offsets = offsets_of_sorted(owners, self._versions.report_count)
        return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values)

    def _devices(self) -> pa.Array:
        """Those of the latest version that has a product code or a brand, if they are several."""
        versions = self._versions
        rows = versions.latest(is_filled(self["product_codes"]) | is_filled(self["brand"]))
        rows = versions.whole_versions(rows)
        rows = rows[(versions.shares_version | is_filled(self["devices"]))[rows]]
        found: dict[int, list[dict]] = {}
        for row, (listed, codes, *details) in zip(
            rows, self._values(rows, "devices", "product_codes", *DEVICE_FIELDS), strict=True
        ):
            device = {"product_code": codes[0] if codes else None} | dict(
                zip(DEVICE_FIELDS, details, strict=True)
            )
            devices = found.setdefault(versions.report[row], [])
            if not versions.shares_version[row]:
                devices += listed
            elif any(value is not None for value in device.values()):
                for each in [device] if listed is None else listed:
                    if each not in devices:
                        devices.append(each)
        return self._by_report("devices", {at: each for at, each in found.items() if len(each) > 1})

    def _own_columns(self) -> pa.Array:
        """A later row's cell replaces an earlier one's, and the other cells stay."""
        versions, column = self._versions, self["own_columns"]
        rows = versions.rows[is_filled(column)[versions.rows]]
        owners = versions.report[rows]
        rivals = rows[np.bincount(owners)[owners] > 1]
        found: dict[int, dict[str, str]] = {}
        for owner, cells in zip(versions.report[rivals], column.take(rivals).to_pylist(), strict=True):
            found.setdefault(owner, {}).update(cells)
        return pc.coalesce(self._by_report("own_columns", found), column.take(versions.first(rows)))

    def _by_report(self, name: str, found: dict[int, Any]) -> pa.Array:
        places = np.full(self._versions.report_count, -1)
        places[list(found)] = np.arange(len(found))
        return pa.array(found.values(), REPORT.field(name).type).take(pa.array(places, mask=places < 0))
