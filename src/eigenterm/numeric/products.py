"""Sparse matrices times blocks of vectors, on threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from threadpoolctl import threadpool_limits

from eigenterm.core.parallel import thread_count
from eigenterm.numeric.product_kernels import LANES, add_gram_product, multiply

T = TypeVar("T")

CACHE_LINE = 64


class Threads:
    """Runs one function on each slice of a range."""

    def __init__(self, pool: ThreadPoolExecutor, count: int) -> None:
        self._pool, self.count = pool, count

    def over(self, work: Callable[[slice], T], size: int) -> list[T]:
        return self._run(work, np.linspace(0, size, self.count + 1).astype(int))

    def over_rows(self, work: Callable[[slice], T], offsets: np.ndarray) -> list[T]:
        """Slices of a CSR matrix's rows that hold about as many entries each."""
        cuts = np.searchsorted(
            offsets, np.linspace(offsets[0], offsets[-1], self.count + 1).astype(offsets.dtype)
        )
        cuts[-1] = len(offsets) - 1
        return self._run(work, cuts)

    def _run(self, work: Callable[[slice], T], cuts: np.ndarray) -> list[T]:
        own, *others = map(slice, cuts[:-1], cuts[1:])
        futures = [self._pool.submit(work, part) for part in others]
        return [work(own), *(future.result() for future in futures)]


@contextmanager
def open_threads() -> Iterator[Threads]:
    """BLAS gets one thread meanwhile: its idle workers spin, which starves ours."""
    count = thread_count()
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(count) as pool:
        yield Threads(pool, count)


def product(
    matrix: sparse.csr_array, x: np.ndarray, threads: Threads, rows: slice = slice(None)
) -> np.ndarray:
    """matrix[rows] @ x. Pass `padded(x)` to multiply by one wide `x` many times without copying it."""
    start, stop, _ = rows.indices(matrix.shape[0])
    offsets, values, wide = (
        matrix.indptr[start : stop + 1],
        matrix.data.astype(x.dtype, copy=False),
        padded(x),
    )
    out = _aligned_zeros(stop - start, wide.shape[1], x.dtype)
    threads.over_rows(
        lambda part: multiply(offsets[part.start : part.stop + 1], matrix.indices, values, wide, out[part]),
        offsets,
    )
    return out[:, : x.shape[1]]


def gram_product(matrix: sparse.csr_array, x: np.ndarray, threads: Threads) -> np.ndarray:
    """matrix^H @ matrix @ x"""
    if x.shape[1] > LANES:
        return np.hstack(
            [gram_product(matrix, x[:, i : i + LANES], threads) for i in range(0, x.shape[1], LANES)]
        )
    values, wide = matrix.data.astype(x.dtype, copy=False), padded(x)

    def share(rows: slice) -> np.ndarray:
        out = _aligned_zeros(len(x), LANES, x.dtype)
        add_gram_product(matrix.indptr[rows.start : rows.stop + 1], matrix.indices, values, wide, out)
        return out

    total, *others = threads.over_rows(share, matrix.indptr)
    for other in others:
        total += other
    return total[:, : x.shape[1]]


def padded(x: np.ndarray) -> np.ndarray:
    """`x` as the kernels read it: zero columns up to a multiple of LANES, and each row on a cache line."""
    if x.shape[1] % LANES == 0 and x.flags.c_contiguous and x.ctypes.data % CACHE_LINE == 0:
        return x
    wide = _aligned_zeros(len(x), x.shape[1] + -x.shape[1] % LANES, x.dtype)
    wide[:, : x.shape[1]] = x
    return wide


def _aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> np.ndarray:
    size = rows * columns * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(rows, columns)
