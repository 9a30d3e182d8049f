"""Our truncated SVD beside scipy's, each giving U, S and V in single precision.

scipy's sparse products have one thread, so `ratio` is taken on one core.
"""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from benchmarks.support.measure import Measured, measure, one_core, require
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


def wants_slow_peers(options: list[str]) -> bool:
    parser = argparse.ArgumentParser()
    parser.add_argument("--slow-peers", action="store_true", help="also run those that ARPACK beats")
    return parser.parse_args(options).slow_peers


def race(own: Callable[[], Any], peers: Mapping[str, Callable[[], Any]]) -> tuple[dict[str, Any], Any]:
    """Our figures and answer. The ratios are against the fastest peer, even if it is a little off."""
    with one_core():
        serial = measure(own)
        runs = {name: measure(work) for name, work in peers.items()}
    fastest = min(runs, key=lambda name: runs[name].seconds)
    threaded = measure(own).seconds
    peer_threaded = min(measure(peers[fastest]).seconds, runs[fastest].seconds)  # BLAS's threads may not help
    result = {
        "ratio": round(runs[fastest].seconds / serial.seconds, 1),
        "seconds": round(serial.seconds, 2),
        "peak_mb": serial.peak_mb,
        "ratio_all_cores": round(peer_threaded / threaded, 1),
        "seconds_all_cores": round(threaded, 2),
        "peer_seconds_all_cores": round(peer_threaded, 2),
    }
    return result | {name: figures(run, serial.value) for name, run in runs.items()}, serial.value


def compare(matrix: sparse.csc_array, k: int, with_propack: bool) -> tuple[dict[str, Any], np.ndarray]:
    ours(matrix[:600, :600], 2)  # load the compiled kernels
    solvers = list(PEER_TOLERANCES) if with_propack else ["arpack"]
    result, values = race(
        partial(ours, matrix, k), {name: partial(peer, matrix, k, name) for name in solvers}
    )
    require(result["arpack"]["error"] <= ACCURACY, f"singular values differ from ARPACK's: {result}")
    return {"shape": list(matrix.shape), "entries": matrix.nnz, "k": k} | result, values
