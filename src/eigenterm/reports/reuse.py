"""Sparing a stage the texts that its earlier output has read, as when a month of reports is added."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.files.arrays import load_array, save_arrays
from eigenterm.files.duck import connect
from eigenterm.sources.reports.report_table import ReportTable

TEXTS = ["description", "manufacturer_narrative"]
MOST_UNREAD_SHARE = 0.1  # beyond it, to pick the texts out gains little


class Reuse:
    """Reports are matched by a hash of both texts and of `rule`: all else that the reading depends on.

    If `earlier` is kept, append the results for `unread_texts` to its own, and take the rows at `places`.
    """

    def __init__(self, out: Path, reports: Path, earlier: Path | None, rule: str) -> None:
        self._table = ReportTable(reports)
        with connect() as database:
            texts = database.read_parquet(str(self._table.reports), hive_partitioning=False)
            first, second = texts.select(", ".join(f"hash({text})" for text in TEXTS)).fetchnumpy().values()
        keys = np.asarray(first) * np.uint64(3) + np.asarray(second) + np.uint64(zlib.crc32(rule.encode()))
        save_arrays(out, text_keys=keys)

        known = load_array(earlier, "text_keys") if earlier else keys[:0]
        self.places = pc.index_in(keys, pa.array(known)).fill_null(-1).to_numpy().copy()
        self._unread = np.flatnonzero(self.places < 0)
        self.places[self._unread] = len(known) + np.arange(len(self._unread))
        self.earlier = earlier if len(self._unread) <= MOST_UNREAD_SHARE * len(keys) else None

    def unread_texts(self, batch_reports: int) -> Iterator[pa.RecordBatch]:
        if self.earlier is None:
            yield from pq.ParquetFile(self._table.reports, pre_buffer=False).iter_batches(
                batch_reports, columns=TEXTS
            )
        elif len(self._unread):
            yield from self._table.take(self._unread, *TEXTS).combine_chunks().to_batches(batch_reports)
