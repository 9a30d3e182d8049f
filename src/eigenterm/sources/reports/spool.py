"""Where the readers put what they read: the Parquet files of a delivery.

An entry is what one line of an FDA file, one row of a table or one openFDA record says about one report.
"""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.sources.reports.report_table import REPORT, TEXT

ENTRY = pa.schema(
    [
        ("file", pa.int32()),  # its place among the delivery's files
        ("line", pa.int64()),
        ("lines", pa.int64()),  # how many lines the entry took up
        ("repair", TEXT),
        ("part", TEXT),  # `record` for a whole report, or else the kind of FDA file
        ("item", pa.int64()),  # which of a report's texts, devices or patients
        ("text_bytes", pa.int64()),  # so that a merge can be planned without reading the texts
        *(field for field in REPORT if field.name != "product_code"),
    ]
)
_FLUSH_BYTES = 16 << 20


class Spool:
    """Writes entries to Parquet files in a folder, beside the reading. They are whole once its block ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lines: Counter[int] = Counter()  # by file
        self._waiting: list[pa.Table] = []
        self._bytes = 0
        self._written = 0
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        with self._writer:
            if error is None:
                self._flush().result()

    def add(self, file: int, part: str, columns: Mapping[str, Any]) -> None:
        """Columns that are left out are null, but for `lines`, which is 1."""
        count = len(columns["report_id"])
        constants = {"file": file, "part": part, "lines": 1}
        arrays = [
            pa.array(columns[field.name], field.type)
            if field.name in columns
            else pa.repeat(pa.scalar(constants.get(field.name), field.type), count)
            for field in ENTRY
        ]
        entries = _with_sizes(pa.table(arrays, schema=ENTRY))
        self.lines[file] += int(entries["lines"].to_numpy().sum())
        self._waiting.append(entries)
        self._bytes += entries.nbytes
        if self._bytes > _FLUSH_BYTES:
            self._flush()

    @staticmethod
    def files(folder: Path) -> list[Path]:
        return sorted(folder.glob("entries-*.parquet"))

    def _flush(self) -> Future:
        if self._writing:
            self._writing.result()
        entries = pa.concat_tables([ENTRY.empty_table(), *self._waiting])
        self._writing = self._writer.submit(
            pq.write_table,
            entries,
            self.folder / f"entries-{self._written}.parquet",
            row_group_size=1 + len(entries) * _FLUSH_BYTES // (self._bytes + 1),
            compression="lz4",  # twice as quick to read as the default, and no larger
            use_dictionary=["file", "lines", "repair", "part", "event_type", "origin"],
            write_statistics=["part", "report_id"],
        )
        self._waiting, self._bytes = [], 0
        self._written += 1
        return self._writing


def _with_sizes(entries: pa.Table) -> pa.Table:
    texts = (entries[name] for name in ("description", "manufacturer_narrative"))
    sizes = pc.add(*(pc.binary_length(text).fill_null(0) for text in texts)).cast(pa.int64())
    return entries.set_column(ENTRY.get_field_index("text_bytes"), "text_bytes", sizes)
