"""Files that a query memory-maps: `.npy` arrays, and Arrow tables of one batch."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from eigenterm.files.arrays import map_array


def save_arrays(folder: Path, **arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", np.ascontiguousarray(array))


def load_array(folder: Path, name: str) -> np.ndarray:
    return map_array(folder / f"{name}.npy")


def save_table(path: Path, table: pa.Table) -> None:
    columns = [column.combine_chunks() for column in table.columns]
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=table.schema))


def load_table(path: Path) -> pa.RecordBatch:
    return pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)


def pick(column: pa.Array, rows: np.ndarray) -> list[Any]:
    """The values at some rows. It goes round `pa.array`, which imports pandas and so slows a cold start."""
    indices = np.ascontiguousarray(rows, np.int64)
    return column.take(
        pa.Array.from_buffers(pa.int64(), len(indices), [None, pa.py_buffer(indices)])
    ).to_pylist()


def view(column: pa.Array) -> np.ndarray:
    """A numeric column without nulls as an array, with no copy and no pandas."""
    return np.from_dlpack(column)
