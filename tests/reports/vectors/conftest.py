import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eigenterm.core.parallel import open_executor
from eigenterm.numeric import counting
from eigenterm.sources.reports.report_table import REPORT
from eigenterm.text import shards


@pytest.fixture
def executor():
    with open_executor() as threads:
        yield threads


@pytest.fixture
def small_shards(monkeypatch):
    """Make small inputs take the paths of large ones: many shards, merged in many ranges."""
    monkeypatch.setattr(shards, "SMALL_SHARD_BYTES", 1)
    monkeypatch.setattr(shards, "LARGE_SHARD_BYTES", 1)
    monkeypatch.setattr(counting, "MERGE_ENTRIES", 2000)
    monkeypatch.setattr(counting, "MERGE_ENTRIES_PER_RUN", 1)


@pytest.fixture
def folder(tmp_path):
    def make(name):
        (tmp_path / name).mkdir()
        return tmp_path / name

    return make


@pytest.fixture
def reports_stage(folder):
    """Write a `reports` stage from descriptions and any other columns."""

    def write(descriptions, name="reports", **columns):
        schema, rows = REPORT, len(descriptions)
        given = {"report_id": [f"R{row}" for row in range(rows)], "description": descriptions, **columns}
        out = folder(name)
        table = pa.table({key: given.get(key, [None] * rows) for key in schema.names}, schema=schema)
        pq.write_table(table, out / "reports.parquet")
        return out

    return write
