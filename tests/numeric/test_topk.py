import numpy as np
import pytest
from scipy import sparse

from eigenterm.numeric import topk
from eigenterm.numeric.pruned_topk import PrunedIndex, write_pruned_index


def ragged(rng, rows, n_features, longest):
    offsets = np.concatenate(([0], np.cumsum(rng.integers(0, longest, rows))))
    return offsets, (rng.random(offsets[-1]) ** 3 * n_features).astype(np.int32)


@pytest.fixture(params=["one thread", "threads"])
def either_path(request, monkeypatch):
    monkeypatch.setattr(topk, "ROWS_WORTH_THREADS", 0 if request.param == "threads" else 10**15)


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


def test_rows_that_would_overrun_the_kernel_are_refused(tmp_path):
    with pytest.raises(ValueError, match="outside"):
        topk.write_index(tmp_path, np.array([0, 1]), np.array([3]), np.ones(1), 3)
    with pytest.raises(ValueError, match="Offsets"):
        topk.write_index(tmp_path, np.array([0, 2]), np.array([0]), np.ones(1), 3)


@pytest.mark.parametrize(
    ("rows", "n_features", "longest", "k"),
    [(3, 20, 5, 10), (4000, 40, 5, 1), (4000, 2000, 7, 24), (2000, 600, 30, 24), (500, 300, 12, 400)],
)
def test_pruning_loses_none_of_the_best_cosines(tmp_path, either_path, rows, n_features, longest, k):
    rng = np.random.default_rng(rows + k)
    offsets, features = ragged(rng, rows, n_features, longest)
    idf = (1 + np.log(rows / (1 + np.bincount(features, minlength=n_features)) + 1)).astype(np.float32)
    write_pruned_index(tmp_path, offsets, features, idf)
    query_offsets, query_features = ragged(rng, 60, n_features, 30)
    values = rng.random(len(query_features)) ** 3 * idf[query_features] + 0.01
    counts = sparse.csr_array((np.ones(len(features)), features, offsets), (rows, n_features)).toarray()
    vectors = (counts > 0) * idf / np.sqrt(counts @ idf**2).clip(1e-9)[:, None]
    queries = sparse.csr_array((values, query_features, query_offsets), (60, n_features)).toarray()

    for allowed in (None, rng.random(rows) < 0.3):
        found, scores = PrunedIndex(tmp_path).search(query_offsets, query_features, values, k, allowed)
        expected = np.pad(queries @ vectors.T * (1 if allowed is None else allowed), ((0, 0), (0, k)))
        np.testing.assert_allclose(scores, -np.sort(-expected)[:, :k], rtol=1e-5)
        np.testing.assert_allclose(np.take_along_axis(expected, found, axis=1), scores, rtol=1e-5)
        assert all(len(set(own[own >= 0])) == np.count_nonzero(own >= 0) for own in found)


def test_equal_rows_come_in_order_and_an_empty_query_finds_none(tmp_path):
    write_pruned_index(tmp_path, np.arange(5), np.array([1, 0, 0, 0]), np.ones(3))
    rows, _ = PrunedIndex(tmp_path).search(np.array([0, 1, 1, 2]), np.array([0, 2]), np.ones(2), 2)
    assert rows.tolist() == [[1, 2], [-1, -1], [-1, -1]]
