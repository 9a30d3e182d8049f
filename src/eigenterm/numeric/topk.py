"""Exact top-k search over sparse rows, through a memory-mapped inverted index.

A row is a list of features, in which a repeat counts again. A query gives each of its features a weight:

    score(row) = row_weights[row] * sum(weight[feature] for feature in row)

That covers the tf-idf cosine (row weight 1/|row|, query weight tf * idf^2 / |query|) with no weight stored
per posting. Rows are cut into shards whose scores fit the first-level cache, so a posting takes two bytes.
A run is one feature's postings in one shard. A feature's runs lie together, so a cold read is sequential.

Every posting of a query is read, which suits character n-grams. For words, see `pruned_topk`.
"""

from collections.abc import Callable
from math import ceil
from pathlib import Path

import numpy as np

from eigenterm.core.parallel import run_in_threads, thread_count
from eigenterm.files.arrays import load_array, save_arrays
from eigenterm.numeric.topk_kernels import invert, search_shards

SHARD = 8192
QUERIES_PER_TASK = 512
ROWS_WORTH_THREADS = 50_000_000  # of the index, times the queries
ARRAYS = ("feature_runs", "run_shards", "run_starts", "postings", "row_weights")

Best = tuple[np.ndarray, np.ndarray]  # each query's best rows and their scores, padded with -1 and 0


def write_index(
    folder: Path, offsets: np.ndarray, features: np.ndarray, row_weights: np.ndarray, n_features: int
) -> None:
    """Index the rows `features[offsets[r]:offsets[r + 1]]` as `.npy` files in `folder`."""
    check_rows(offsets, features, n_features)
    if len(row_weights) != len(offsets) - 1:
        raise ValueError("Each row needs one weight.")
    inverted = invert(np.asarray(offsets, np.int64), np.asarray(features, np.int32), n_features, SHARD)
    padded = np.pad(np.asarray(row_weights, np.float32), (0, -len(row_weights) % SHARD))
    folder.mkdir(parents=True, exist_ok=True)
    save_arrays(folder, **dict(zip(ARRAYS, (*inverted, padded), strict=True)))


class InvertedIndex:
    def __init__(self, folder: Path) -> None:
        self._arrays = tuple(load_array(folder, name) for name in ARRAYS)

    def search(self, offsets: np.ndarray, features: np.ndarray, weights: np.ndarray, k: int) -> Best:
        """Each query's `k` best rows of positive score. Ties go to the lower row."""
        check_rows(offsets, features, len(self._arrays[0]) - 1)
        terms = features.astype(np.int64), weights.astype(np.float32)

        def search_part(own_offsets: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> None:
            search_shards(*self._arrays, SHARD, own_offsets, *terms, rows, scores)

        return search_in_parts(search_part, offsets, k, len(self._arrays[-1]))


def search_in_parts(
    search_part: Callable[[np.ndarray, np.ndarray, np.ndarray], None], offsets: np.ndarray, k: int, size: int
) -> Best:
    """Share the queries among threads. `search_part` takes some offsets, and the rows and scores to fill."""
    count, offsets = len(offsets) - 1, offsets.astype(np.int64)
    rows, scores = np.full((count, k), -1, np.int32), np.zeros((count, k), np.float32)
    threads = thread_count() if count * size > ROWS_WORTH_THREADS else 1
    parts = 1 if threads == 1 else threads * ceil(count / (threads * QUERIES_PER_TASK))

    def fill(part: int) -> None:
        start, stop = part * count // parts, (part + 1) * count // parts
        search_part(offsets[start : stop + 1], rows[start:stop], scores[start:stop])

    list(run_in_threads(fill, range(parts if rows.size else 0)))
    return rows, scores


def check_rows(offsets: np.ndarray, features: np.ndarray, n_features: int) -> None:
    """The kernels do not check bounds."""
    if offsets[0] != 0 or offsets[-1] != len(features) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("Offsets must rise from 0 to the number of features.")
    if len(features) and not 0 <= features.min() <= features.max() < n_features:
        raise ValueError("A feature is outside the range given.")
