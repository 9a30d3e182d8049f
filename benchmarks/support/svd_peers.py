"""Our truncated SVD beside scipy's, each giving U, S and V in single precision."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from benchmarks.support.measure import Measured, measure, require
from eigenterm.numeric.lanczos import SINGLE
from eigenterm.numeric.svd import truncated_svd

ACCURACY = 1e-5
# The peers stop at our own tolerance, not at their default of machine precision. scipy squares ARPACK's.
PEER_TOLERANCES = {"arpack": SINGLE.tolerance**0.5, "propack": SINGLE.tolerance}


def ours(matrix: sparse.csc_array, k: int) -> np.ndarray:
    svd = truncated_svd(matrix, k)
    svd.left(), svd.right()
    return svd.values


def peer(matrix: sparse.csc_array, k: int, solver: str) -> np.ndarray:
    return np.sort(svds(matrix, k, solver=solver, tol=PEER_TOLERANCES[solver], rng=0)[1])[::-1]


def figures(run: Measured, reference: np.ndarray) -> dict[str, Any]:
    """`error` is the largest relative difference from the reference's values."""
    error = float(np.abs(run.value / reference - 1).max())
    return {"seconds": round(run.seconds, 2), "peak_mb": run.peak_mb, "error": float(f"{error:.1e}")}


def compare(matrix: sparse.csc_array, k: int) -> tuple[dict[str, Any], np.ndarray]:
    """The ratio is against the faster peer, even if it is a little off. ARPACK must agree with us."""
    ours(matrix[:600, :600], 2)  # load the compiled kernels
    own = measure(partial(ours, matrix, k))
    peers = {solver: measure(partial(peer, matrix, k, solver)) for solver in PEER_TOLERANCES}
    shown = {solver: figures(run, own.value) for solver, run in peers.items()}
    require(shown["arpack"]["error"] <= ACCURACY, f"singular values differ from ARPACK's: {shown}")
    result = {
        "ratio": round(min(run.seconds for run in peers.values()) / own.seconds, 1),
        "shape": list(matrix.shape),
        "entries": matrix.nnz,
        "k": k,
        "seconds": round(own.seconds, 2),
        "peak_mb": own.peak_mb,
    }
    return result | shown, own.value
