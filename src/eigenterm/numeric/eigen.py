"""The top eigenpairs of a sparse symmetric or Hermitian matrix."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from eigenterm.numeric.lanczos import DOUBLE, SINGLE, Eigenpairs, NotConverged, Precision, solve
from eigenterm.numeric.products import open_threads, product

SMALL = 500  # rows up to which double precision costs nothing


def top_eigenpairs(matrix: sparse.sparray | np.ndarray, k: int, seed: int = 0) -> Eigenpairs:
    """The min(k, n) algebraically largest eigenpairs; values may be zero or negative.

    Vectors are single precision when that is accurate enough. An asymmetric matrix fails to converge.
    """
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError("The matrix is not square.")
    matrix = sparse.csr_array(matrix)
    scale = safe_scale(matrix)
    with open_threads() as threads:

        def attempt(precision: Precision) -> Eigenpairs:
            apply = partial(product, in_precision(matrix, precision, scale), threads=threads)
            return solve(apply, matrix.shape[0], k, matrix.dtype, precision, threads, seed)

        pairs = attempt(SINGLE) if matrix.shape[0] > SMALL else None
        if pairs is None or not pairs.resolves(SINGLE):
            pairs = attempt(DOUBLE)
            if not pairs.meets(DOUBLE):
                raise NotConverged(pairs.residual)
    return replace(pairs, values=pairs.values * scale, norm=pairs.norm * scale)


def safe_scale(matrix: sparse.csr_array) -> float:
    """What to divide by so that fourth powers of the entries stay within single precision."""
    largest = float(np.abs(matrix.data).max(initial=0))
    if not np.isfinite(largest):
        raise ValueError("The matrix holds NaN or infinity.")
    return 1.0 if largest == 0 or 0.1 < largest < 100 else largest


def in_precision(matrix: sparse.csr_array, precision: Precision, scale: float) -> sparse.csr_array:
    values = (matrix.data if scale == 1 else matrix.data / np.float64(scale)).astype(
        precision.dtype(matrix.dtype), copy=False
    )
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
