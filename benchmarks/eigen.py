"""The top 300 eigenpairs of a real 20,000-word PMI matrix, beside `eigsh` at our tolerance, on one core."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.linalg import eigsh

from benchmarks.support.measure import require
from benchmarks.support.solver_inputs import pmi_matrix
from benchmarks.support.svd_peers import race
from eigenterm.numeric.eigen import top_eigenpairs
from eigenterm.numeric.lanczos import SINGLE

K = 300
ACCURACY = 1e-4


def run(data: Path, options: list[str]) -> dict[str, Any]:
    matrix = pmi_matrix(data, 20_000)
    top_eigenpairs(matrix[:600, :600], 2)  # load the compiled kernels
    result, _ = race(
        lambda: top_eigenpairs(matrix, K).values,
        {"eigsh": lambda: np.sort(eigsh(matrix, K, which="LA", tol=SINGLE.tolerance, rng=0)[0])[::-1]},
    )
    require(result["eigsh"]["error"] <= ACCURACY, f"eigenvalues differ by {result['eigsh']['error']}")
    return {"words": matrix.shape[0], "entries": matrix.nnz, **result}
