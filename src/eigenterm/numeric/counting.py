"""The counting core of word pairs and n-grams: pack each event in an integer key, sort, and merge runs.

A run is the sorted distinct keys of one shard with their counts. Runs wait on disk and are merged one
range of keys at a time, so memory does not grow with the corpus.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import int64, njit, uint64

from eigenterm.core.parallel import run_in_order
from eigenterm.files.arrays import map_array, save_array

MERGE_ENTRIES = 1 << 18  # from all runs together, merged at once: few enough to stay in the cache
MERGE_ENTRIES_PER_RUN = 1 << 13  # but enough from each run to be worth a read


class Run(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray


def tally(keys: np.ndarray) -> Run:
    """Count equal keys. The argument is overwritten."""
    keys.sort()
    counts = np.empty(len(keys), np.uint32)
    distinct = _run_lengths(keys, counts)
    return Run(keys[:distinct], counts[:distinct])


def merge(runs: Sequence[Run]) -> Run:
    """Add runs together, in a balanced tree. The counts become 64-bit, as sums may be large."""
    if len(runs) == 1:
        return Run(runs[0].keys, runs[0].counts.astype(np.int64))
    left, right = merge(runs[: len(runs) // 2]), merge(runs[len(runs) // 2 :])
    room = len(left.keys) + len(right.keys)
    keys, counts = np.empty(room, left.keys.dtype), np.empty(room, np.int64)
    distinct = _merge_two(*left, *right, keys, counts)
    return Run(keys[:distinct], counts[:distinct])


def save_run(path: Path, run: Run) -> None:
    keys_file, counts_file = _files(path)
    narrowest = np.min_scalar_type(run.counts.max(initial=0))
    save_array(counts_file, run.counts.astype(narrowest, copy=False))
    save_array(keys_file, run.keys)


def merge_saved(paths: Sequence[Path], executor: Executor) -> Iterator[Run]:
    """The sum of saved runs, as consecutive ranges of keys."""
    if not paths:
        return
    entries = max(MERGE_ENTRIES, MERGE_ENTRIES_PER_RUN * len(paths))
    stride = max(1, entries // (8 * len(paths)))
    samples = [np.array(map_array(_files(path)[0])[::stride]) for path in paths]
    every = entries // stride
    borders = np.unique(np.sort(np.concatenate(samples))[every::every])
    slices = [_slices(path, borders) for path in paths]
    yield from run_in_order(executor, partial(_merge_slices, paths), zip(*slices, strict=True))


class _Slice(NamedTuple):
    """Where part of a saved run lies, so that reading it parses no header: (type, byte offset) pairs."""

    entries: int
    keys: tuple[str, int]
    counts: tuple[str, int]


def _files(run: Path) -> tuple[Path, Path]:
    return run.with_name(f"{run.name}.keys.npy"), run.with_name(f"{run.name}.counts.npy")


def _slices(path: Path, borders: np.ndarray) -> list[_Slice]:
    keys, counts = (np.load(file, mmap_mode="r") for file in _files(path))
    cuts = [0, *np.searchsorted(keys, borders).tolist(), len(keys)]
    return [
        _Slice(
            stop - start,
            *((array.dtype.str, array.offset + start * array.itemsize) for array in (keys, counts)),
        )
        for start, stop in pairwise(cuts)
    ]


def _merge_slices(paths: Sequence[Path], slices: Sequence[_Slice]) -> Run:
    runs = []
    for path, (entries, *places) in zip(paths, slices, strict=True):
        columns = zip(_files(path), places, strict=True)
        runs.append(Run(*(np.fromfile(file, kind, entries, offset=at) for file, (kind, at) in columns)))
    return merge(runs)


@njit(cache=True, nogil=True)
def _run_lengths(keys: np.ndarray, counts: np.ndarray) -> int:
    """Move the distinct keys to the front. There is no branch, as run ends cannot be predicted."""
    if len(keys) == 0:
        return 0
    last, length, previous = 0, 0, keys[0]
    for i in range(len(keys)):
        key = keys[i]
        changed = int64(key != previous)
        last += changed
        length = (length & (changed - 1)) + 1
        keys[uint64(last)], counts[uint64(last)] = key, length
        previous = key
    return last + 1


@njit(cache=True, nogil=True)
def _merge_two(
    left: np.ndarray,
    left_counts: np.ndarray,
    right: np.ndarray,
    right_counts: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
) -> int:
    i = j = written = 0
    while i < len(left) and j < len(right):
        a, b = left[uint64(i)], right[uint64(j)]
        from_left, from_right = int64(a <= b), int64(b <= a)
        keys[uint64(written)] = a if a < b else b
        counts[uint64(written)] = (left_counts[uint64(i)] & -from_left) + (
            right_counts[uint64(j)] & -from_right
        )
        i, j, written = i + from_left, j + from_right, written + 1
    while i < len(left):
        keys[written], counts[written] = left[i], left_counts[i]
        i, written = i + 1, written + 1
    while j < len(right):
        keys[written], counts[written] = right[j], right_counts[j]
        j, written = j + 1, written + 1
    return written
