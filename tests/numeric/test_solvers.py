"""The solver against LAPACK, and against matrices built from a known spectrum."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from eigenterm.numeric import lanczos, svd
from eigenterm.numeric.eigen import top_eigenpairs
from eigenterm.numeric.svd import truncated_svd


def random_sparse(rows, columns, dtype=float, seed=0):
    return sparse.random_array((rows, columns), density=0.02, dtype=dtype, rng=seed, format="csr")


def with_singular_values(values, rows, columns):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.standard_normal((size, len(values))))[0] for size in (rows, columns))
    return left * values @ right.T


def assert_triplets(matrix, found, expected, rtol=1e-5):
    np.testing.assert_allclose(found.values, expected, rtol=rtol)
    left, right = found.left(), found.right()
    for side in (left, right):
        np.testing.assert_allclose(side.conj().T @ side, np.eye(len(expected)), atol=1e-3)
    for error in (matrix @ right - left * found.values, matrix.conj().T @ left - right * found.values):
        assert (np.linalg.norm(error, axis=0) <= 2e-3 * found.values).all()


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("shape", [(520, 700), (700, 520), (300, 400), (40, 60)])
def test_svd_matches_lapack(shape, dtype):
    matrix = random_sparse(*shape, dtype)
    assert_triplets(matrix, truncated_svd(matrix, 20), np.linalg.svd(matrix.toarray(), compute_uv=False)[:20])


@given(st.integers(1, 7), st.integers(1, 7), st.integers(1, 9), st.integers(0, 999))
def test_tiny_matrices_are_capped_at_their_rank(rows, columns, k, seed):
    matrix = (np.random.default_rng(seed).random((rows, columns)) < 0.4).astype(int)
    expected = np.linalg.svd(matrix, compute_uv=False)[: min(k, np.linalg.matrix_rank(matrix))]
    assert_triplets(matrix, truncated_svd(matrix, k), expected, rtol=1e-10)


@pytest.mark.parametrize("rank", [0, 1, 7, 40])
def test_a_rank_deficient_matrix_gives_only_its_rank(rank):
    matrix = sparse.csr_array((600, 900))
    if rank:
        matrix = random_sparse(600, rank) @ random_sparse(rank, 900, seed=1)
    expected = np.linalg.svd(matrix.toarray(), compute_uv=False)[:rank]
    assert_triplets(matrix, truncated_svd(matrix, 50), expected)


@pytest.mark.parametrize("smallest", [1e-2, 1e-3, 1e-6, 1e-10])
def test_small_singular_values_keep_their_digits(smallest):
    values = np.geomspace(1, smallest, 30)
    matrix = with_singular_values(values, 510, 560)
    assert_triplets(matrix, truncated_svd(matrix, 30), values)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_extreme_scales(scale):
    matrix = random_sparse(520, 600)
    expected = np.linalg.svd(matrix.toarray(), compute_uv=False)[:5] * scale
    assert_triplets(matrix * scale, truncated_svd(matrix * scale, 5), expected)


@pytest.mark.parametrize("spread", [0, 1e-4])
@pytest.mark.parametrize("copies", [16, 17, 40])
def test_repeated_eigenvalues_are_all_found(copies, spread):
    cluster = 5 + spread * np.linspace(1, 0, copies)
    values = np.concatenate(([9], cluster, np.linspace(4, -20, 700)))
    found = top_eigenpairs(sparse.diags_array(np.random.default_rng(0).permutation(values)), 80)
    np.testing.assert_allclose(found.values, values[:80], rtol=2e-5)
    np.testing.assert_allclose(found.vectors.T @ found.vectors, np.eye(80), atol=1e-4)


@pytest.mark.parametrize("values", [np.ones(900), np.repeat([3.0, 2, 1], [50, 50, 900]), np.zeros(900)])
def test_few_distinct_eigenvalues(values):
    found = top_eigenpairs(sparse.diags_array(values), 75)
    np.testing.assert_allclose(found.values, values[:75], rtol=1e-6)
    np.testing.assert_allclose(found.vectors.T @ found.vectors, np.eye(75), atol=1e-4)


@pytest.mark.parametrize("size", [1, 30, 700])
def test_eigenvalues_are_the_largest_algebraically_and_the_residual_is_true(size):
    half = random_sparse(size, size)
    matrix = sparse.diags_array(np.linspace(-50, 2, size)) - half - half.T
    found = top_eigenpairs(matrix, 12)
    np.testing.assert_allclose(found.values, np.linalg.eigvalsh(matrix.toarray())[::-1][:12], rtol=1e-5)
    errors = np.linalg.norm(matrix @ found.vectors - found.vectors * found.values, axis=0)
    assert found.residual == pytest.approx((errors / np.abs(found.values)).max(), rel=0.1, abs=1e-6)


@pytest.mark.parametrize("dtype", [float, complex])
def test_runs_repeat_and_phases_do_not_depend_on_the_seed(dtype):
    matrix = random_sparse(600, 800, dtype)
    first = truncated_svd(matrix, 5, seed=1).left()
    np.testing.assert_array_equal(first, truncated_svd(matrix, 5, seed=1).left())
    np.testing.assert_allclose(first, truncated_svd(matrix, 5, seed=2).left(), atol=5e-3)


def test_a_small_basis_restarts_to_the_same_answer(monkeypatch):
    monkeypatch.setattr(lanczos, "BASIS_BYTES", 0)
    matrix = random_sparse(600, 800, complex)
    assert_triplets(matrix, truncated_svd(matrix, 40), np.linalg.svd(matrix.toarray(), compute_uv=False)[:40])


@pytest.mark.parametrize("shape", [(90, 50), (50, 90)])
def test_pieces_make_up_the_left_vectors(shape, monkeypatch):
    monkeypatch.setattr(svd, "PIECE_ROWS", 16)
    found = truncated_svd(random_sparse(*shape), 20)
    np.testing.assert_array_equal(np.vstack(list(found.left_pieces())), found.left())


def test_failures_are_loud(monkeypatch):
    with pytest.raises(lanczos.NotConverged):
        top_eigenpairs(random_sparse(50, 50), 5)
    with pytest.raises(ValueError, match="NaN"):
        truncated_svd(np.array([[1, np.nan]]), 1)
    monkeypatch.setattr(lanczos, "MAX_RESTARTS", 0)
    monkeypatch.setattr(lanczos, "BASIS_BYTES", 0)
    with pytest.raises(lanczos.NotConverged, match="did not converge"):
        truncated_svd(random_sparse(600, 800), 40)


def test_the_caller_may_count_small_values_as_zero():
    matrix = with_singular_values(np.array([1, 1e-4, 1e-7]), 8, 9)
    assert_triplets(matrix, truncated_svd(matrix, 5, zero=1e-5), [1, 1e-4])
