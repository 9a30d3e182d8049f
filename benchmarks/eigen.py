"""The top 300 eigenpairs of a real 20,000-word PMI matrix, beside `eigsh` at our own tolerance."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.linalg import eigsh

from benchmarks.support.measure import measure, require
from benchmarks.support.solver_inputs import pmi_matrix
from benchmarks.support.svd_peers import figures
from eigenterm.numeric.eigen import top_eigenpairs
from eigenterm.numeric.lanczos import SINGLE

K = 300
ACCURACY = 1e-4


def run(data: Path, options: list[str]) -> dict[str, Any]:
    matrix = pmi_matrix(data, 20_000)
    top_eigenpairs(matrix[:600, :600], 2)  # load the compiled kernels
    ours = measure(lambda: top_eigenpairs(matrix, K))
    peer = measure(lambda: np.sort(eigsh(matrix, K, which="LA", tol=SINGLE.tolerance, rng=0)[0])[::-1])
    shown = figures(peer, ours.value.values)
    require(shown["error"] <= ACCURACY, f"eigenvalues differ by {shown['error']}")
    return {
        "ratio": round(peer.seconds / ours.seconds, 1),
        "words": matrix.shape[0],
        "entries": matrix.nnz,
        "seconds": round(ours.seconds, 2),
        "peak_mb": ours.peak_mb,
        "residual": float(f"{ours.value.residual:.1e}"),
        "eigsh": shown,
    }
