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


def reduce_rows(operation: np.ufunc, offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's values combined, as by `np.maximum`. An empty row gives 0."""
    reduced = np.zeros((len(offsets) - 1, *values.shape[1:]), values.dtype)
    filled = offsets[1:] > offsets[:-1]
    if filled.any():
        reduced[filled] = operation.reduceat(values, offsets[:-1][filled])
    return reduced


def row_sums(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's sum, which no other row can change by rounding."""
    return reduce_rows(np.add, offsets, values)


def places_in_rows(offsets: np.ndarray) -> np.ndarray:
    """Each value's place in its row, from 0."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def distinct_pairs(owners: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order by owner and then by value, and where in it each distinct pair starts."""
    keys = owners.astype(np.int64) * 2**32 + values
    order = np.argsort(keys)
    return order, np.flatnonzero(np.diff(keys[order], prepend=-2))


def first_of_each_pair(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The place where each distinct pair first occurs, in order of owner and then of value."""
    return np.minimum.reduceat(*distinct_pairs(owners, values))
