"""The one way to open DuckDB."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from pydantic import ByteSize, TypeAdapter

from eigenterm.core.home import scratch_folder
from eigenterm.core.parallel import thread_count

BYTES_PER_THREAD = 200_000_000  # with under 125 MB for each thread, DuckDB fails where it could spill
_SIZE = TypeAdapter(ByteSize)


@contextmanager
def connect(*stages: Path, memory_limit: str = "1GB") -> Iterator[duckdb.DuckDBPyConnection]:
    """An in-memory database with a view over each Parquet file in the given stage folders."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as spill:
        config: dict = {
            "autoinstall_known_extensions": False,  # which would be a download
            "temp_directory": spill,
            "memory_limit": memory_limit,
            "threads": max(1, min(thread_count(), _SIZE.validate_python(memory_limit) // BYTES_PER_THREAD)),
        }
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false")
            for stage in stages:
                for table in stage.glob("*.parquet"):
                    database.read_parquet(str(table)).create_view(table.stem)
            yield database
