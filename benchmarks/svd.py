"""The truncated SVD of a generated 50,000 by 300,000 matrix, and of one of the 1991 paper's Maxi size."""

from pathlib import Path
from typing import Any

from sklearn.utils.extmath import randomized_svd

from benchmarks.support.measure import measure, one_core
from benchmarks.support.solver_inputs import zipf_matrix
from benchmarks.support.svd_peers import compare, figures, wants_slow_peers

K = 300


def run(data: Path, options: list[str]) -> dict[str, Any]:
    slow_peers = wants_slow_peers(options)
    maxi, _ = compare(zipf_matrix(3_803, 2_580, 8), 500, with_propack=True)
    matrix = zipf_matrix(50_000, 300_000, 10)
    result, values = compare(matrix, K, slow_peers)
    if slow_peers:
        # The settings of scikit-learn's TruncatedSVD. It is shown with its error, and is in no ratio.
        with one_core():
            randomized = measure(lambda: randomized_svd(matrix, K, n_iter=5, random_state=0)[1])
        result["scikit_learn"] = figures(randomized, values)
    return {**result, "maxi": maxi}
