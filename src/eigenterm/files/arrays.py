"""Files for counts that outgrow memory or must survive an interruption."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from eigenterm.files.writing import whole_file

PIECE = 1 << 20  # long arrays are worked through this many entries at a time


def save_array(path: Path, array: np.ndarray) -> None:
    with whole_file(path) as stream:
        np.save(stream, array)


def map_array(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))


def save_texts(path: Path, texts: pa.Array) -> None:
    batch = pa.record_batch([texts], names=["text"])
    with whole_file(path) as stream, pa.ipc.new_file(stream, batch.schema) as writer:
        writer.write_batch(batch)


def map_texts(path: Path) -> pa.Array:
    return pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0).column(0)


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
    """Collects the pieces of a one-dimensional array: in a `.npy` file, or in memory if there is no path."""

    def __init__(self, path: Path | None, dtype: type) -> None:
        self._path, self._dtype = path, np.dtype(dtype)
        self._pieces: list[np.ndarray] = [np.empty(0, dtype)]
        self._length = 0
        self._write_header("wb")

    def append(self, piece: np.ndarray) -> None:
        piece = piece.astype(self._dtype, copy=False)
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
                header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self._length,)}
                np.lib.format.write_array_header_1_0(stream, header)
