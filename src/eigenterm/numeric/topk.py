"""Exact top-k search over sparse rows, through a memory-mapped inverted index.

A row is a list of features, in which a repeat counts again. A query gives each of its features a weight:

    score(row) = row_weights[row] * sum(weight[feature] for feature in row)

That covers the tf-idf cosine (row weight 1/|row|, query weight tf * idf^2 / |query|) with no weight stored
per posting. Rows are cut into shards whose scores fit the first-level cache, so a posting takes two bytes.
A run is one feature's postings in one shard. A feature's runs lie together, so a cold read is sequential.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np

from eigenterm.core.parallel import thread_count
from eigenterm.files.arrays import load_array, save_arrays
from eigenterm.numeric.ragged import offsets_of_lengths

SHARD = 8192
QUERIES_PER_TASK = 512
ARRAYS = ("feature_runs", "run_shards", "run_starts", "postings", "row_weights")

# Loading numba takes about as long as numpy needs for this many rows, so numpy answers until then.
ROWS_BEFORE_KERNEL = 30_000_000
NUMPY_OVERHEAD_IN_ROWS = 50_000


def write_index(
    folder: Path, offsets: np.ndarray, features: np.ndarray, row_weights: np.ndarray, n_features: int
) -> None:
    """Index the rows `features[offsets[r]:offsets[r + 1]]` as `.npy` files in `folder`."""
    from eigenterm.numeric.topk_kernels import invert

    _check_rows(offsets, features)
    if len(row_weights) != len(offsets) - 1:
        raise ValueError("Each row needs one weight.")
    if len(features) and not 0 <= features.min() <= features.max() < n_features:
        raise ValueError("A feature is outside the range given.")
    inverted = invert(np.asarray(offsets, np.int64), np.asarray(features, np.int32), n_features, SHARD)
    padded = np.pad(np.asarray(row_weights, np.float32), (0, -len(row_weights) % SHARD))
    folder.mkdir(parents=True, exist_ok=True)
    save_arrays(folder, **dict(zip(ARRAYS, (*inverted, padded), strict=True)))


class InvertedIndex:
    def __init__(self, folder: Path) -> None:
        self._arrays = tuple(load_array(folder, name) for name in ARRAYS)
        self._n_features = len(self._arrays[0]) - 1
        self._n_rows = len(self._arrays[-1])
        self._rows_scored = 0

    def search(
        self,
        offsets: np.ndarray,
        features: np.ndarray,
        weights: np.ndarray,
        k: int,
        threads: int | None = None,
        allowed: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each query's `k` best rows of positive score, and their scores, padded with -1 and 0.

        Ties go to the lower row. A feature outside the index's range matches nothing.
        `allowed` is a mask of the rows that may answer.
        """
        _check_rows(offsets, features)
        if len(weights) != len(features):
            raise ValueError("Each feature of a query needs one weight.")
        known = (features >= 0) & (features < self._n_features)
        offsets = offsets_of_lengths(known)[offsets]
        features, weights = features[known].astype(np.int64), weights[known].astype(np.float32)
        count = len(offsets) - 1
        rows, scores = np.full((count, k), -1, np.int32), np.zeros((count, k), np.float32)
        if not rows.size:
            return rows, scores

        *inverted, row_weights = self._arrays
        if allowed is not None:
            row_weights = row_weights * np.pad(allowed.astype(bool), (0, self._n_rows - len(allowed)))
            row_weights.flags.writeable = False  # like the mapped arrays, so that numba compiles once
        arrays = (*inverted, row_weights)

        self._rows_scored += count * (self._n_rows + NUMPY_OVERHEAD_IN_ROWS)
        if self._rows_scored <= ROWS_BEFORE_KERNEL:
            for query, (start, stop) in enumerate(pairwise(offsets)):
                _search_one(arrays, features[start:stop], weights[start:stop], rows[query], scores[query])
            return rows, scores

        from eigenterm.numeric.topk_kernels import search_shards

        def search_part(start: int, stop: int) -> None:
            queries = offsets[start : stop + 1], features, weights
            search_shards(*arrays, SHARD, *queries, rows[start:stop], scores[start:stop])

        threads = min(threads or thread_count(), count)
        if threads == 1:
            search_part(0, count)
            return rows, scores
        parts = threads * ceil(count / (threads * QUERIES_PER_TASK))
        cuts = np.linspace(0, count, parts + 1).astype(int)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(search_part, cuts[:-1], cuts[1:]))
        return rows, scores


def _search_one(
    arrays: tuple[np.ndarray, ...],
    features: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    best: np.ndarray,
) -> None:
    """The kernel's sums in the kernel's order, so that both give the same bits."""
    feature_runs, run_shards, run_starts, postings, row_weights = arrays
    scores = np.zeros(len(row_weights), np.float32)
    for feature, weight in zip(features, weights, strict=True):
        first, last = feature_runs[feature : feature + 2]
        starts = run_starts[first : last + 1]
        holders = np.repeat(run_shards[first:last].astype(np.int64) * SHARD, np.diff(starts))
        holders += postings[starts[0] : starts[-1]]
        np.add.at(scores, holders, weight)
    scores *= row_weights
    # The k-th best of the groups' maxima is a cheap lower bound on the k-th best score.
    maxima = scores.reshape(-1, 256).max(axis=1)
    floor = np.sort(maxima)[-len(rows)] if len(maxima) >= len(rows) else 0
    found = np.flatnonzero(scores >= floor if floor > 0 else scores > 0)
    found = found[np.argsort(-scores[found], kind="stable")[: len(rows)]]
    rows[: len(found)], best[: len(found)] = found, scores[found]


def _check_rows(offsets: np.ndarray, features: np.ndarray) -> None:
    """The kernels do not check bounds."""
    if offsets[0] != 0 or offsets[-1] != len(features) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("Offsets must rise from 0 to the number of features.")
