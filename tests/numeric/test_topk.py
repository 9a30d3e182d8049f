import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from eigenterm.numeric import topk


def ragged(rng, rows, n_features, longest):
    offsets = np.concatenate(([0], np.cumsum(rng.integers(0, longest, rows))))
    return offsets, (rng.random(offsets[-1]) ** 3 * n_features).astype(np.int32)


@pytest.fixture(params=["numpy", "kernel"])
def either_path(request, monkeypatch):
    monkeypatch.setattr(topk, "ROWS_BEFORE_KERNEL", 0 if request.param == "kernel" else 10**15)


@pytest.mark.parametrize(("rows", "k"), [(3, 10), (topk.SHARD, 1), (2 * topk.SHARD + 77, 10), (9000, 200)])
def test_matches_the_dense_product_with_ties_to_the_lower_row(tmp_path, either_path, rows, k):
    rng = np.random.default_rng(rows)
    offsets, features = ragged(rng, rows, 300, 12)
    # Small whole numbers and powers of two: sums are exact, and ties are many.
    row_weights = 2.0 ** rng.integers(-2, 2, rows)
    topk.write_index(tmp_path, offsets, features, row_weights, 300)
    query_offsets, query_features = ragged(rng, 40, 300, 8)
    weights = rng.integers(1, 5, len(query_features)).astype(np.float32)

    found, scores = topk.InvertedIndex(tmp_path).search(query_offsets, query_features, weights, k)

    counts = sparse.csr_array((np.ones(len(features)), features, offsets), (rows, 300)).toarray()
    queries = sparse.csr_array((weights, query_features, query_offsets), (40, 300)).toarray()
    for query, expected in enumerate(queries @ counts.T * row_weights):
        best = [row for row in np.argsort(-expected, kind="stable")[:k] if expected[row] > 0]
        assert found[query].tolist() == best + [-1] * (k - len(best))
        assert scores[query].tolist() == expected[best].tolist() + [0] * (k - len(best))


def test_both_paths_give_the_same_bits(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    topk.write_index(tmp_path, *ragged(rng, 20_000, 500, 30), rng.random(20_000), 500)
    offsets, features = ragged(rng, 30, 500, 30)
    weights = rng.random(len(features))
    plain = topk.InvertedIndex(tmp_path).search(offsets, features, weights, 10)
    monkeypatch.setattr(topk, "ROWS_BEFORE_KERNEL", 0)
    np.testing.assert_array_equal(plain, topk.InvertedIndex(tmp_path).search(offsets, features, weights, 10))


def test_features_outside_the_index_match_nothing(tmp_path, either_path):
    topk.write_index(tmp_path, np.array([0, 1, 2]), np.array([0, 1]), np.ones(2), 3)
    rows, _ = topk.InvertedIndex(tmp_path).search(
        np.array([0, 3, 5]), np.array([-1, 2, 99, 7, 1]), np.ones(5), 2
    )
    assert rows.tolist() == [[-1, -1], [1, -1]]


def test_rows_that_would_overrun_the_kernel_are_refused(tmp_path):
    with pytest.raises(ValueError, match="outside"):
        topk.write_index(tmp_path, np.array([0, 1]), np.array([3]), np.ones(1), 3)
    with pytest.raises(ValueError, match="Offsets"):
        topk.write_index(tmp_path, np.array([0, 2]), np.array([0]), np.ones(1), 3)


def test_one_look_up_does_not_import_numba(tmp_path):
    topk.write_index(tmp_path, np.array([0, 1]), np.array([0]), np.ones(1), 1)
    code = (
        "import sys, pathlib, numpy as np; from eigenterm.numeric.topk import InvertedIndex;"
        "index = InvertedIndex(pathlib.Path(sys.argv[1]));"
        "rows, _ = index.search(np.arange(2), np.arange(1), np.ones(1), 1);"
        "print(rows.item(), 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split() == [
        "0",
        "False",
    ]


def test_only_allowed_rows_answer(tmp_path, either_path):
    topk.write_index(tmp_path, np.arange(4), np.zeros(3, int), np.array([3, 2, 1]), 1)
    allowed = np.array([False, True, True])
    rows, _ = topk.InvertedIndex(tmp_path).search(np.arange(2), np.arange(1), np.ones(1), 3, allowed=allowed)
    assert rows.tolist() == [[1, 2, -1]]
