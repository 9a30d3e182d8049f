"""Lists of lists as two arrays: row r is `values[offsets[r]:offsets[r + 1]]`."""

import numpy as np


def offsets_of_lengths(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def offsets_of_sorted(owners: np.ndarray, rows: int) -> np.ndarray:
    """The offsets of values that are sorted by the row that owns them."""
    return offsets_of_lengths(np.bincount(owners, minlength=rows))


def owners_of(offsets: np.ndarray) -> np.ndarray:
    """The row of each value."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows `arange(start, stop)`, as offsets and values."""
    offsets = offsets_of_lengths(stops - starts)
    return offsets, np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], stops - starts)


def take_rows(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of some rows, and where their values are."""
    return ranges(offsets[rows], offsets[rows + 1])


def row_sums(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's sum, which no other row can change by rounding. An empty row gives 0."""
    sums = np.zeros((len(offsets) - 1, *values.shape[1:]), values.dtype)
    filled = offsets[1:] > offsets[:-1]
    if filled.any():
        sums[filled] = np.add.reduceat(values, offsets[:-1][filled])
    return sums


def places_in_rows(offsets: np.ndarray) -> np.ndarray:
    """Each value's place in its row, from 0."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
