"""The complex truncated SVD of a generated 15,000 by 90,000 matrix, and of MEDIC's complex matrix.

`ratio` is the lower of the two.
"""

from pathlib import Path
from typing import Any

from benchmarks.support.solver_inputs import complex_zipf_matrix, thesaurus_matrix
from benchmarks.support.svd_peers import compare, wants_slow_peers
from eigenterm.terms.lsi.settings import MatrixSettings

K = 300


def run(data: Path, options: list[str]) -> dict[str, Any]:
    slow_peers = wants_slow_peers(options)
    generated, _ = compare(complex_zipf_matrix(15_000, 90_000), K, slow_peers)
    matrix = thesaurus_matrix(data / "linking" / "ncbi", MatrixSettings(values="complex"))
    medic, _ = compare(matrix, K, slow_peers)
    return {"ratio": min(generated["ratio"], medic["ratio"]), "generated": generated, "medic": medic}
