"""What a reader has taken from the files, before it is known which concepts the edition has."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.files.accounting import Ledger
from eigenterm.sources.schemas import THESAURUS

# These tables say something about a concept, so their rows wait until every name has been read.
WAITING = {
    "relations": THESAURUS["relations"],
    "semantic_types": THESAURUS["semantic_types"],
    "cross_references": THESAURUS["cross_references"],
    "expressions": THESAURUS["names"],
}
_TRACE = [pa.field("origin", pa.int32()), pa.field("line", pa.int64())]
_CANDIDATES = pa.schema([THESAURUS["names"].field(name) for name in ("concept_id", "name", "priority")])
_BUFFERED_ROWS = 32_768
# Dictionaries pay only for columns of few values.
_REPETITIVE = ["kind", "language", "source", "term_type", "suppress", "priority", "relation", "origin"]
_REPETITIVE += ["type_id", "type_name", "fate"]


@dataclass(frozen=True)
class Origin:
    """The file that rows came from, and what had to be repaired to read them."""

    file: str
    repair: str = ""

    def keep(self, ledger: Ledger, lines: int, first_line: int | None = None) -> None:
        ledger.add(self.file, "repaired" if self.repair else "kept", self.repair, lines, first_line)


def parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, schema, use_dictionary=_REPETITIVE, write_statistics=False)


class Draft:
    """Writes `names` and `retired` into the stage's folder, and the waiting tables into a scratch folder.

    A row given with an origin stands for one input line, and is accounted for here or when it stops
    waiting. A row without one is an extra that came from a line which is already accounted for.
    """

    def __init__(self, out: Path, scratch: Path) -> None:
        self.out, self.scratch = out, scratch
        self.ledger = Ledger()
        self.notes: list[str] = []
        self.origins: list[Origin] = []
        self._buffers: dict[tuple[str, Origin | None], list[tuple]] = defaultdict(list)
        self._lock = threading.Lock()
        self.writers = {
            **{
                name: parquet_writer(out / f"{name}.parquet", THESAURUS[name])
                for name in ("names", "retired")
            },
            **{
                name: parquet_writer(scratch / f"{name}.parquet", pa.schema([*schema, *_TRACE]))
                for name, schema in WAITING.items()
            },
            "candidates": parquet_writer(scratch / "candidates.parquet", _CANDIDATES),
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for writer in self.writers.values():
            writer.close()

    def add(self, table: str, columns: dict[str, Any], origin: Origin | None) -> None:
        """Add rows, given as an array for each of the table's columns and for `line`.

        Different tables may be filled from different threads.
        """
        lines = columns["line"]
        if not len(lines):
            return
        if table in WAITING:
            number = np.full(len(lines), self._number(origin), np.int32)
            columns = {**columns, "origin": number}
        elif origin:
            origin.keep(self.ledger, len(lines), lines[0].as_py())
        schema = self.writers[table].schema
        rows = pa.table([columns[name] for name in schema.names], schema=schema)
        self.writers[table].write_table(rows)
        if table == "names":
            self.writers["candidates"].write_table(_best_of_each_run(rows))

    def add_row(self, table: str, row: tuple, origin: Origin | None, line: int) -> None:
        buffer = self._buffers[table, origin]
        buffer.append((*row, line))
        if len(buffer) == _BUFFERED_ROWS:
            self._flush(table, origin)

    def end_reading(self) -> None:
        for table, origin in list(self._buffers):
            self._flush(table, origin)
        for table in (*WAITING, "candidates"):
            self.writers[table].close()

    def _flush(self, table: str, origin: Origin | None) -> None:
        if rows := self._buffers.pop((table, origin)):
            fields = [*(WAITING | THESAURUS)[table], _TRACE[1]]
            cells = zip(fields, zip(*rows, strict=True), strict=True)
            self.add(table, {field.name: pa.array(values, field.type) for field, values in cells}, origin)

    def _number(self, origin: Origin | None) -> int:
        if origin is None:
            return -1
        with self._lock:
            if origin not in self.origins:
                self.origins.append(origin)
            return self.origins.index(origin)


def run_starts(values: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """Where each value differs from the one before it."""
    return np.concatenate([[True], np.asarray(pc.not_equal(values[1:], values[:-1]), bool)])


def _best_of_each_run(names: pa.Table) -> pa.Table:
    """Files list a concept's names together, so this leaves about one name a concept to be sorted."""
    starts = run_starts(names["concept_id"])
    priority = names["priority"].to_numpy()
    best = np.maximum.reduceat(priority, np.flatnonzero(starts))
    return names.select(_CANDIDATES.names).filter(priority == best[np.cumsum(starts) - 1])
