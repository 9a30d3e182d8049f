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
from eigenterm.numeric.ragged import distinct_pairs, offsets_of_sorted, owners_of, row_sums
from eigenterm.numeric.topk import Best, check_rows, search_in_parts
from eigenterm.numeric.topk_kernels import EMPTY, MORE, SKETCH, PrunedArrays, fill_sketches, search_pruned


def write_pruned_index(folder: Path, offsets: np.ndarray, features: np.ndarray, idf: np.ndarray) -> None:
    """Index the rows `features[offsets[r]:offsets[r + 1]]` as `.npy` files in `folder`."""
    check_rows(offsets, features, len(idf))
    norms = np.sqrt(row_sums(offsets, (idf.astype(np.float32) ** 2)[features]))
    order = np.argsort(norms, kind="stable").astype(np.int32)
    commonest_first = np.argsort(-np.bincount(features, minlength=len(idf)), kind="stable")
    ranks = np.argsort(commonest_first).astype(np.int32)
    ones = np.ones(len(features), bool)
    by_row = sparse.csr_array((ones, ranks[features], offsets.astype(np.int32)), (len(norms), len(idf)))[
        order
    ]
    by_row.sum_duplicates()
    by_feature = by_row.tocsc()
    arrays = PrunedArrays(
        ranks=ranks,
        numbers=order,
        idf=idf[commonest_first].astype(np.float32),
        posting_offsets=by_feature.indptr.astype(np.int64),
        postings=np.asarray(by_feature.indices, np.int32),
        sketches=np.full((by_row.nnz, SKETCH), EMPTY, np.uint8),
        row_weights=1 / np.maximum(norms[order], 1e-9),
        offsets=np.asarray(by_row.indptr, np.int32),
        features=np.asarray(by_row.indices, np.int32),
    )
    fill_sketches(arrays.offsets, arrays.features, arrays.posting_offsets.copy(), arrays.sketches)
    folder.mkdir(parents=True, exist_ok=True)
    save_group(folder, "rows", arrays)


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
