"""Exact top-k search by cosine over short rows of words, which leaves most postings unread.

A row is the unit vector of its features' idf, and a query gives each of its features a value q:

    score(row) = sum(q[feature] * idf[feature] for feature in set(row)) / |row|

The query's features are taken in turn, the rarest first. By Cauchy and Schwarz, a row that holds only the
features still left scores at most the length of their values. The search ends once that cannot reach the k-th
best, as in MaxScore (Turtle and Flood, 1995), so the long postings of "disease" are seldom read.

Fetching a row waits for memory. So each posting carries a sketch of its row's commoner features, which bounds
the score, and only a row that may be among the best is fetched.
"""

from pathlib import Path

import numpy as np
from scipy import sparse

from eigenterm.files.arrays import load_group, read_only, save_group
from eigenterm.numeric.ragged import distinct_pairs, offsets_of_sorted, owners_of, places_in_rows, row_sums
from eigenterm.numeric.topk import Best, check_rows, search_in_parts
from eigenterm.numeric.topk_kernels import BUCKETS, EMPTY, MORE, SKETCH, PrunedArrays, search_pruned


def write_pruned_index(folder: Path, offsets: np.ndarray, features: np.ndarray, idf: np.ndarray) -> None:
    """Index the rows `features[offsets[r]:offsets[r + 1]]` as `.npy` files in `folder`."""
    check_rows(offsets, features, len(idf))
    norms = np.sqrt(row_sums(offsets, idf[features].astype(np.float32) ** 2))
    order = np.argsort(norms, kind="stable")
    commonest_first = np.argsort(-np.bincount(features, minlength=len(idf)), kind="stable")
    ranks = np.argsort(commonest_first).astype(np.int32)
    entries = np.ones(len(features), bool), ranks[features], offsets
    by_row = sparse.csr_array(entries, (len(norms), len(idf)))[order]
    by_row.sum_duplicates()
    by_row.data = np.arange(by_row.nnz, dtype=np.int32)  # so that each posting knows its place in the rows
    by_feature = by_row.tocsc()
    row_offsets, row_features = by_row.indptr.astype(np.int32), by_row.indices.astype(np.int32)
    arrays = PrunedArrays(
        ranks=ranks,
        numbers=order.astype(np.int32),
        idf=idf[commonest_first].astype(np.float32),
        posting_offsets=by_feature.indptr.astype(np.int64),
        postings=by_feature.indices.astype(np.int32),
        sketches=_sketches(row_offsets, row_features)[by_feature.data],
        row_weights=1 / np.maximum(norms[order], 1e-9),
        offsets=row_offsets,
        features=row_features,
    )
    folder.mkdir(parents=True, exist_ok=True)
    save_group(folder, "rows", arrays)


def _sketches(offsets: np.ndarray, features: np.ndarray) -> np.ndarray:
    """For each entry of the rows, the buckets of the features before it in its row."""
    places, buckets = places_in_rows(offsets), (features % BUCKETS).astype(np.uint8)
    sketches = np.full((len(features), SKETCH), EMPTY, np.uint8)
    for back in range(1, SKETCH + 1):
        sketches[back:, back - 1] = np.where(places[back:] >= back, buckets[:-back], EMPTY)
    sketches[places > SKETCH, 0] = MORE
    return sketches


class PrunedIndex:
    def __init__(self, folder: Path) -> None:
        self._arrays = load_group(folder, "rows", PrunedArrays)

    def search(
        self,
        offsets: np.ndarray,
        features: np.ndarray,
        values: np.ndarray,
        k: int,
        allowed: np.ndarray | None = None,
    ) -> Best:
        """Each query's `k` best rows among a mask. Values are positive. Ties go to the shorter, lower row."""
        arrays = self._arrays
        check_rows(offsets, features, len(arrays.idf))
        queries, ranks = owners_of(offsets), arrays.ranks[features]
        order, firsts = distinct_pairs(queries, len(arrays.idf) - ranks)  # a repeated feature's values add up
        offsets = offsets_of_sorted(queries[order[firsts]], len(offsets) - 1)
        terms = ranks[order[firsts]], np.add.reduceat(values[order], firsts).astype(np.float32)
        mask = read_only(np.zeros(0, bool) if allowed is None else allowed)

        def search_part(own_offsets: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> None:
            tables = np.zeros(len(arrays.idf), np.float32), np.zeros(MORE + 1, np.float32)
            search_pruned(arrays, mask, own_offsets, *terms, rows, scores, *tables)

        rows, scores = search_in_parts(search_part, offsets, k, len(arrays.numbers))
        rows[rows >= 0] = arrays.numbers[rows[rows >= 0]]
        return rows, scores
