"""Arrays of vectors that may be larger than memory."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np


def write_rows(path: Path, shape: tuple[int, int], dtype: np.dtype, pieces: Iterable[np.ndarray]) -> None:
    """Write an `.npy` file a piece at a time. A writable memory map would crash on a full disk."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": tuple(map(int, shape))}
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for piece in pieces:
            stream.write(np.ascontiguousarray(piece, dtype).data)


def row_lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors).real)


def unit_rows(vectors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Rows of length 1. Rows of zeros stay as they are."""
    return vectors / np.where(lengths > 0, lengths, 1)[:, None]
