"""What a reader has taken from the files, before it is known which concepts the edition has."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.files.accounting import Ledger
from eigenterm.files.cells import clean
from eigenterm.sources.vocabularies.thesaurus import OPTIONAL_TABLES, Thesaurus

SCHEMAS = Thesaurus.schemas() | OPTIONAL_TABLES | {"expressions": Thesaurus.schemas()["names"]}
# These tables say something about a concept, so their rows wait until every name has been read.
WAITING = ("relations", "semantic_types", "cross_references", "expressions")
DEFAULTS = {"language": "ENG", "code": "", "term_type": "", "suppress": "N", "priority": 0}
_TRACE = [pa.field("origin", pa.int32()), pa.field("line", pa.int64())]
_CANDIDATES = pa.schema([SCHEMAS["names"].field(name) for name in ("concept_id", "name", "priority")])
_PRIORITIES = {"preferred": 2, "heading": 2, "synonym": 1, "inexact": 0}
_BUFFERED_ROWS = 32_768
# Dictionaries pay only for columns of few values.
_REPETITIVE = ["kind", "language", "source", "term_type", "suppress", "priority", "relation", "origin"]
_REPETITIVE += ["type_id", "type_name", "fate", "domain", "concept_class", "vocabulary"]


@dataclass(frozen=True)
class Origin:
    """The file that rows came from, and what had to be repaired to read them."""

    file: str
    repair: str = ""

    def keep(self, ledger: Ledger, lines: int, first_line: int | None = None) -> None:
        ledger.add(self.file, "repaired" if self.repair else "kept", self.repair, lines, first_line)


def _parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, schema, use_dictionary=_REPETITIVE, write_statistics=False)


class Draft:
    """Writes the waiting tables into a scratch folder, and the others into the stage's.

    A row given with an origin stands for one input line, and is accounted for here or when it stops
    waiting. A row without one is an extra that came from a line which is already accounted for.
    """

    def __init__(self, out: Path, scratch: Path) -> None:
        self.out, self.scratch = Thesaurus(out), scratch
        self.ledger = Ledger()
        self.notes: list[str] = []
        self.address: str | None = None
        self.origins: dict[Origin | None, int] = {}  # numbered in order of arrival
        self._buffers: dict[tuple[str, Origin | None], list[tuple]] = defaultdict(list)
        self._lock = threading.Lock()
        traced = {table: pa.schema([*SCHEMAS[table], *_TRACE]) for table in WAITING}
        self.writers = {table: self.final_writer(table) for table in ("names", "retired", *OPTIONAL_TABLES)}
        for table, schema in (traced | {"candidates": _CANDIDATES}).items():
            self.writers[table] = _parquet_writer(scratch / f"{table}.parquet", schema)

    def final_writer(self, table: str) -> pq.ParquetWriter:
        return _parquet_writer(getattr(self.out, table), SCHEMAS[table])

    def close(self) -> None:
        for writer in self.writers.values():
            writer.close()

    def add(
        self, table: str, origin: Origin | None, lines: pa.Array | pa.ChunkedArray, **columns: Any
    ) -> None:
        """Add a row for each line. A single value stands for a column of it, and `DEFAULTS` fill the rest.

        Different tables may be filled from different threads.
        """
        if not len(lines):
            return
        if table in WAITING:
            columns |= {"origin": self._number(origin), "line": lines}
        elif origin:
            origin.keep(self.ledger, len(lines), lines[0].as_py())
        schema = self.writers[table].schema
        given = DEFAULTS | columns
        rows = pa.table([_column(given[field.name], field, len(lines)) for field in schema], schema=schema)
        self.writers[table].write_table(rows)
        if table == "names":
            self.writers["candidates"].write_table(_best_of_each_run(rows))

    def add_row(self, table: str, row: tuple, origin: Origin | None, line: int) -> None:
        buffer = self._buffers[table, origin]
        buffer.append((*row, line))
        if len(buffer) == _BUFFERED_ROWS:
            self._flush(table, origin)

    def add_name(
        self,
        concept_id: str,
        name: str,
        kind: str,
        source: str,
        language: str = "ENG",
        term_type: str = "",
        suppress: str = "N",
    ) -> None:
        """For a vocabulary whose ids are its codes. The caller accounts for the line."""
        row = (
            concept_id,
            clean(name),
            kind,
            language,
            source,
            concept_id,
            term_type,
            suppress,
            _PRIORITIES[kind],
        )
        self.add_row("names", row, None, 0)

    def retire(self, concept_id: str, replacements: Sequence[str], suggestions: Sequence[str] = ()) -> None:
        """Only a single replacement is a merge. The caller accounts for the line."""
        successors: Sequence[str | None] = replacements or suggestions
        fate = "merged" if len(replacements) == 1 else "related" if successors else "deleted"
        for successor in successors or [None]:
            self.add_row("retired", (concept_id, successor, fate), None, 0)

    def end_reading(self) -> None:
        for table, origin in list(self._buffers):
            self._flush(table, origin)
        for table in (*WAITING, "candidates"):
            self.writers[table].close()

    def _flush(self, table: str, origin: Origin | None) -> None:
        if rows := self._buffers.pop((table, origin)):
            *cells, lines = map(list, zip(*rows, strict=True))
            self.add(table, origin, pa.array(lines), **dict(zip(SCHEMAS[table].names, cells, strict=True)))

    def _number(self, origin: Origin | None) -> int:
        with self._lock:
            return self.origins.setdefault(origin, len(self.origins))


def _column(values: Any, field: pa.Field, rows: int) -> Any:
    is_single = values is None or isinstance(values, str | int)
    return pa.repeat(pa.scalar(values, field.type), rows) if is_single else values


def run_starts(values: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """Where each value differs from the one before it."""
    return np.concatenate([[True], np.asarray(pc.not_equal(values[1:], values[:-1]), bool)])


def _best_of_each_run(names: pa.Table) -> pa.Table:
    """Files list a concept's names together, so this leaves about one name a concept to be sorted."""
    starts = run_starts(names["concept_id"])
    priority = names["priority"].to_numpy()
    best = np.maximum.reduceat(priority, np.flatnonzero(starts))
    return names.select(_CANDIDATES.names).filter(priority == best[np.cumsum(starts) - 1])
