"""Each report's pairs of neighbouring words, as a matrix for the ranker. "No injury" is then not "injury"."""

import numba
import numpy as np
import scipy.sparse as sp

MOST_PAIRS = 1 << 16
FEWEST_GROUPS = 2
BUCKET_SHIFT = 10  # pairs are 32-bit hashes, counted in 4M buckets


def pair_matrix(pairs: np.ndarray, starts: np.ndarray, groups: np.ndarray) -> sp.csr_array:
    """Rows of unit length, with idf weights on the most widespread pairs. Near-duplicates count once."""
    leaders = np.flatnonzero(groups == np.arange(len(groups)))
    holders = _count_holders(pairs, starts, leaders)
    kept = np.flatnonzero(holders >= FEWEST_GROUPS)
    kept = kept[np.argsort(-holders[kept], kind="stable")[:MOST_PAIRS]]
    columns = np.full(len(holders), -1, np.int32)
    columns[kept] = np.arange(len(kept))
    idf = 1 + np.log((1 + len(leaders)) / (1 + holders[kept]))
    weights, ids, offsets = _weigh(pairs, starts, columns, idf.astype(np.float32))
    offsets = offsets.astype(np.int32 if len(ids) < 1 << 31 else np.int64)
    return sp.csr_array((weights, ids, offsets), (len(groups), len(kept)))


@numba.njit(cache=True, nogil=True)
def _count_holders(pairs: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    holders = np.zeros(1 << (32 - BUCKET_SHIFT), np.int32)
    for row in rows:
        for pair in pairs[starts[row] : starts[row + 1]]:
            holders[pair >> BUCKET_SHIFT] += 1
    return holders


@numba.njit(cache=True, nogil=True)
def _weigh(
    pairs: np.ndarray, starts: np.ndarray, columns: np.ndarray, idf: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    weights, ids = np.empty(len(pairs), np.float32), np.empty(len(pairs), np.int32)
    offsets, size = np.zeros(len(starts), np.int64), 0
    for row in range(len(starts) - 1):
        squares = 0.0
        for pair in pairs[starts[row] : starts[row + 1]]:
            column = columns[pair >> BUCKET_SHIFT]
            if column >= 0:
                ids[size], weights[size] = column, idf[column]
                squares += idf[column] ** 2
                size += 1
        for place in range(offsets[row], size):
            weights[place] /= np.sqrt(squares)
        offsets[row + 1] = size
    return weights[:size], ids[:size], offsets
