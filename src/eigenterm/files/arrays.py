"""Storing arrays so that they can be memory-mapped: `.npy` files, and Arrow tables of one batch."""

import mmap
import os
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from eigenterm.files.writing import whole_file

PIECE = 1 << 20  # long arrays are worked through this many entries at a time

Group = TypeVar("Group", bound=NamedTuple)


def save_array(path: Path, array: np.ndarray) -> None:
    with whole_file(path) as stream:
        np.save(stream, array)


def map_array(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))


def save_arrays(folder: Path, **arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        save_array(folder / f"{name}.npy", np.ascontiguousarray(array))


def load_array(folder: Path, name: str) -> np.ndarray:
    return map_array(folder / f"{name}.npy")


def save_group(folder: Path, prefix: str, arrays: NamedTuple) -> None:
    """Each field becomes `<prefix>_<field>.npy`."""
    save_arrays(folder, **{f"{prefix}_{field}": array for field, array in arrays._asdict().items()})


def load_group(folder: Path, prefix: str, group: type[Group]) -> Group:
    return group._make(load_array(folder, f"{prefix}_{field}") for field in group._fields)


def save_table(path: Path, table: pa.Table) -> None:
    columns = [column.combine_chunks() for column in table.columns]
    with whole_file(path) as stream, pa.ipc.new_file(stream, table.schema) as writer:
        writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=table.schema))


def load_table(path: Path) -> pa.RecordBatch:
    return pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)


def save_texts(path: Path, texts: pa.Array) -> None:
    save_table(path, pa.Table.from_arrays([texts], ["text"]))


def map_texts(path: Path) -> pa.Array:
    return load_table(path).column(0)


def pick(column: pa.Array, rows: np.ndarray) -> list[Any]:
    """The values at some rows. It goes round `pa.array`, which imports pandas and so slows a cold start."""
    indices = np.ascontiguousarray(rows, np.int64)
    return column.take(
        pa.Array.from_buffers(pa.int64(), len(indices), [None, pa.py_buffer(indices)])
    ).to_pylist()


class SortedTexts:
    """Searches a sorted column of strings in place. Arrow's scalars would take five times as long."""

    def __init__(self, column: pa.Array) -> None:
        _, offsets, letters = column.buffers()
        self._offsets = memoryview(offsets).cast("B").cast("i")[column.offset :] if len(column) else [0]
        self._letters, self._rows = memoryview(letters or b""), range(len(column))

    def find(self, text: str) -> int | None:
        wanted = text.encode(errors="replace")
        if not self._rows or not self._bytes_at(0) <= wanted <= self._bytes_at(self._rows[-1]):
            return None
        row = bisect_left(self._rows, wanted, key=self._bytes_at)
        return row if self._bytes_at(row) == wanted else None

    def _bytes_at(self, row: int) -> bytes:
        return self._letters[self._offsets[row] : self._offsets[row + 1]].tobytes()


def view(column: pa.Array) -> np.ndarray:
    """A numeric column without nulls as an array, with no copy and no pandas."""
    return np.from_dlpack(column)


def release(*arrays: np.ndarray) -> None:
    """Hand the pages of memory-mapped arrays back to the system. They are read again when next used."""
    for owner in arrays:
        while isinstance(owner, np.ndarray):
            owner = owner.base  # type: ignore[assignment]
        if isinstance(owner, mmap.mmap) and os.name == "posix":
            owner.madvise(mmap.MADV_DONTNEED)


def pieces_of(array: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each piece of an array with its position. Of a mapped array, only the piece in hand takes memory."""
    for first in range(0, len(array), PIECE):
        yield first, array[first : first + PIECE]
        release(array)


def read_only(array: np.ndarray) -> np.ndarray:
    """A view typed like a mapped array, so that numba compiles a kernel once for both."""
    view = array.view()
    view.flags.writeable = False
    return view


def keep_array(path: Path | None, array: np.ndarray) -> np.ndarray:
    """Move an array from memory to a file, if there is a path."""
    if path is None:
        return array
    save_array(path, array)
    return map_array(path)


class ArrayWriter:
    """Collects an array some rows at a time: in a `.npy` file, or in memory if there is no path."""

    def __init__(self, path: Path | None, dtype: type | np.dtype, row_shape: tuple[int, ...] = ()) -> None:
        self._path, self._dtype, self._row_shape = path, np.dtype(dtype), row_shape
        self._pieces: list[np.ndarray] = [np.empty((0, *row_shape), dtype)]
        self._length = 0
        self._write_header("wb")

    def append(self, piece: np.ndarray) -> None:
        piece = np.ascontiguousarray(piece, self._dtype)
        self._length += len(piece)
        if self._path is None:
            self._pieces.append(piece)
        else:
            with self._path.open("ab") as stream:
                stream.write(piece.data)

    def finish(self) -> np.ndarray:
        self._write_header("r+b")  # numpy pads headers so that the length can change in place
        return np.concatenate(self._pieces) if self._path is None else map_array(self._path)

    def _write_header(self, mode: str) -> None:
        if self._path is not None:
            with self._path.open(mode) as stream:
                shape = (self._length, *self._row_shape)
                header = {"descr": self._dtype.str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(stream, header)
