"""The exact top 10 by character-trigram tf-idf cosine over 1M names, beside sharded `sparse_dot_topn`.

Names are spliced from halves of MEDIC's. Queries are distinct training mentions of NCBI and BC5CDR.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.csv
from scipy import sparse
from scipy.sparse.linalg import norm

from benchmarks.support.measure import measure, require
from benchmarks.support.peers import peer_python
from eigenterm.core.parallel import thread_count
from eigenterm.numeric.ragged import offsets_of_lengths, ranges
from eigenterm.numeric.topk import InvertedIndex, write_index

NAMES, QUERIES, K = 1_000_000, 2_000, 10
LETTERS = b" abcdefghijklmnopqrstuvwxyz0123456789"
FEATURES = len(LETTERS) ** 3


def run(data: Path, options: list[str]) -> dict[str, Any]:
    python = peer_python("sparse-dot-topn", "sparse-dot-topn")
    name_rows, query_rows = (trigrams(texts) for texts in names_and_queries(data))
    names, queries = counts(*name_rows), counts(*query_rows)
    idf = (1 + np.log((1 + NAMES) / (1 + np.bincount(names.indices, minlength=FEATURES)))).astype(np.float32)
    row_weights = to_unit_tfidf(names, idf)
    to_unit_tfidf(queries, idf)
    request = queries.indptr, queries.indices, queries.data * idf[queries.indices], K

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build = measure(lambda: write_index(folder / "index", *name_rows, row_weights, FEATURES))
        index = InvertedIndex(folder / "index")
        ours = measure(lambda: index.search(*request), repeats=3)
        for name, matrix in {"names": names, "queries": queries}.items():
            sparse.save_npz(folder / f"{name}.npz", matrix, compressed=False)
        script = Path(__file__).parent / "support" / "topk_peer.py"
        peer = json.loads(
            subprocess.check_output([python, "-P", script, folder, str(K), str(thread_count())])
        )
        rows, scores = ours.value
        require(np.allclose(scores, np.load(folder / "peer_scores.npy"), atol=1e-5), "the top scores differ")
        index_mb = sum(file.stat().st_size for file in (folder / "index").iterdir()) >> 20

    # Ties may order rows differently, so each of ours is checked against the score claimed for it.
    query, place = np.nonzero(rows >= 0)
    direct = names[rows[query, place]].multiply(queries[query]).sum(axis=1)
    require(np.allclose(direct, scores[query, place], atol=1e-5), "a row does not have its score")
    return {
        "ratio": round(peer["seconds"] / ours.seconds, 1),
        "queries_per_second": round(len(rows) / ours.seconds),
        "index_seconds": round(build.seconds, 2),
        "index_mb": index_mb,
        "peak_mb": ours.peak_mb,
        "peer_queries_per_second": round(len(rows) / peer["seconds"]),
        "peer_shard": peer["shard"],
        "peer_peak_mb": peer["peak_mb"],
    }


def names_and_queries(data: Path) -> tuple[list[str], list[str]]:
    def read(dataset: str, table: str) -> list[dict]:
        plain = pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False)
        return pyarrow.csv.read_csv(
            data / "linking" / dataset / f"{table}.tsv.gz", parse_options=plain
        ).to_pylist()

    random = np.random.default_rng(0)
    real = [row["name"].split() for row in read("ncbi", "concepts")]
    starts = [" ".join(words[: len(words) // 2]) for words in real]
    ends = [" ".join(words[len(words) // 2 :]) for words in real]
    pairs = random.integers(len(real), size=(NAMES, 2)).tolist()
    rows = read("ncbi", "mentions") + read("bc5cdr_disease", "mentions")
    mentions = sorted({row["mention"].lower() for row in rows if row["split"] == "train"})
    return [f"{starts[a]} {ends[b]}" for a, b in pairs], random.permutation(mentions)[:QUERIES].tolist()


def trigrams(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's trigrams, with a space at either end, as offsets and features."""
    padded = [f" {text.strip().lower()} ".encode() for text in texts]
    alphabet = bytes(max(LETTERS.find(byte), 0) for byte in range(256))
    codes = np.frombuffer(b"".join(padded).translate(alphabet), np.uint8).astype(np.int32)
    bounds = offsets_of_lengths(np.fromiter(map(len, padded), int))
    offsets, places = ranges(bounds[:-1], bounds[1:] - 2)
    return offsets, ((codes[:-2] * len(LETTERS) + codes[1:-1]) * len(LETTERS) + codes[2:])[places]


def counts(offsets: np.ndarray, features: np.ndarray) -> sparse.csr_array:
    entries = np.ones(len(features), np.float32), features.copy(), offsets.astype(np.int32)
    matrix = sparse.csr_array(entries, (len(offsets) - 1, FEATURES))
    matrix.sum_duplicates()
    return matrix


def to_unit_tfidf(matrix: sparse.csr_array, idf: np.ndarray) -> np.ndarray:
    """Turn counts into rows of length 1, in place, and return what each row was multiplied by."""
    matrix.data *= idf[matrix.indices]
    weights = 1 / norm(matrix, axis=1).clip(1e-9)
    matrix.data *= np.repeat(weights, np.diff(matrix.indptr))
    return weights
