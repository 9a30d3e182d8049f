"""Checks on a stage's output. Each measures one number when the stage is computed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.files.stage_folder import Facts


@dataclass(frozen=True)
class Check:
    """Above `warn_above` a new edition is not promoted; above `fail_above` a build stops."""

    name: str
    description: str
    measure: Callable[[Path, Any], float]  # of the output's folder and its `Facts`
    complaint: str  # formatted with the measure
    warn_above: float
    fail_above: float

    def problem(self, measured: float) -> str | None:
        return None if measured <= self.warn_above else self.complaint.format(measured)

    def fails(self, measured: float) -> bool:
        return not measured <= self.fail_above


def schema(tables: Mapping[str, pa.Schema]) -> Check:
    def wrong_tables(folder: Path, facts: Facts) -> int:
        files = {folder / f"{name}.parquet": expected for name, expected in tables.items()}
        return sum(not file.exists() or pq.read_schema(file) != expected for file, expected in files.items())

    description = "Every table has its declared columns and types."
    return Check("schema", description, wrong_tables, "{:.0f} tables lack their declared columns", 0, 0)


def unique_key(table: str, column: str) -> Check:
    def repeats(folder: Path, facts: Facts) -> int:
        keys = pq.ParquetFile(folder / f"{table}.parquet").read([column])[0]
        return len(keys) - len(keys.drop_null().unique())

    description = f"Each row of {table} has a {column} of its own."
    return Check("unique_keys", description, repeats, f"{{:.0f}} rows of {table} repeat a {column}", 0, 0)


ROWS_SET_ASIDE = Check(
    "rows_set_aside",
    "Few input lines were unreadable.",
    lambda folder, facts: facts.set_aside_share,
    "{:.1%} of the input lines were set aside as unreadable",
    warn_above=0.02,
    fail_above=0.5,
)

DANGLING_RELATIONS = Check(
    "dangling_relations",
    "Few relations point at concepts that the edition lacks.",
    lambda folder, facts: facts.dangling_share,
    "{:.1%} of the relations point at concepts that the edition lacks",
    warn_above=0.25,
    fail_above=1,
)

RESIDUAL = Check(
    "solver_residual",
    "The eigensolver's largest relative residual is small.",
    lambda folder, facts: facts.residual,
    "the solver's residual is {:.1e}",
    warn_above=1e-2,
    fail_above=1e-2,
)
