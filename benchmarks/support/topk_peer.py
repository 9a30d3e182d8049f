"""Sharded `sparse_dot_topn`, run in its own environment on the matrices in a folder.

It tries several shard sizes and reports the quickest. Cutting the shards is not timed.
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn, zip_sp_matmul_topn

SHARD_SIZES = (8_192, 32_768, 131_072)


def main(folder: Path, k: int, threads: int) -> None:
    names, queries = (
        sparse.csr_matrix(sparse.load_npz(folder / f"{name}.npz")) for name in ("names", "queries")
    )
    seconds = {}
    for size in SHARD_SIZES:
        shards = [names[row : row + size].T.tocsr() for row in range(0, names.shape[0], size)]
        start = time.perf_counter()
        parts = [sp_matmul_topn(queries, shard, k, sort=True, n_threads=threads) for shard in shards]
        best = zip_sp_matmul_topn(k, parts)
        seconds[size] = time.perf_counter() - start
    scores = [np.pad(np.sort(row)[::-1], (0, k - len(row))) for row in np.split(best.data, best.indptr[1:-1])]
    np.save(folder / "peer_scores.npy", scores)
    size = min(seconds, key=seconds.__getitem__)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(json.dumps({"seconds": seconds[size], "shard": size, "peak_mb": peak_mb}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
