"""Stage `report_vectors`: each report as weighted words, and as the weighted sum of their vectors."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp

from eigenterm.reports.settings import ReportVectorSettings
from eigenterm.reports.vectors.space import Space, Vectors, as_lists
from eigenterm.reports.vectors.tokens import count_matrix

REPORT_VECTORS = pa.schema(
    [
        ("row", pa.int32()),
        ("word_ids", pa.list_(pa.int32())),  # of the description
        ("weights", pa.list_(pa.float32())),
        ("vector", pa.list_(pa.float32())),  # empty when the experiment has no word vectors
    ]
)
BATCH_REPORTS = 1 << 16


def embed_reports(out: Path, tokens: Path, word_vectors: Path | None, settings: ReportVectorSettings) -> dict:
    """Write the descriptions' vectors, and the narratives' as a second view if any report has one."""
    by_word = np.load(word_vectors / "vectors.npy") if word_vectors else np.zeros((0, 0), np.float32)
    np.save(out / "word_vectors.npy", by_word)
    descriptions = _write_view(out, "description", count_matrix(tokens), by_word, settings)
    _write_table(out, descriptions)
    facts = {"reports": len(descriptions), "dimensions": by_word.shape[1], "narratives": 0}
    del descriptions
    if settings.narratives and (counts := count_matrix(tokens, "narrative")).nnz:
        facts["narratives"] = int(_write_view(out, "narrative", counts, by_word, settings).has_words.sum())
    return facts


def _write_view(
    out: Path, view: str, counts: sp.csr_array, word_vectors: np.ndarray, settings: ReportVectorSettings
) -> Vectors:
    idf = np.ones(counts.shape[1], np.float32)
    if settings.weighting == "tfidf":
        holders = np.bincount(counts.indices, minlength=len(idf))
        idf += np.log((1 + np.count_nonzero(np.diff(counts.indptr))) / (1 + holders))
    space = Space(
        word_vectors, idf, np.zeros(word_vectors.shape[1], np.float32), settings.weighting == "tfidf"
    )
    if settings.centre:
        space = replace(space, centre=_mean_direction(space, counts))
    vectors = space.embed(counts)
    space.save(out, view)
    vectors.save(out, view)
    return vectors


def _mean_direction(space: Space, counts: sp.csr_array) -> np.ndarray:
    vectors = space.embed(counts)
    total = vectors.latent.sum(axis=0, dtype=np.float64)
    return (total / max(np.count_nonzero(vectors.scale), 1)).astype(np.float32)


def _write_table(out: Path, vectors: Vectors) -> None:
    with pq.ParquetWriter(out / "report_vectors.parquet", REPORT_VECTORS, use_dictionary=False) as writer:
        for start in range(0, len(vectors), BATCH_REPORTS):
            batch = vectors[start : start + BATCH_REPORTS]
            words = batch.words
            lists = [pa.ListArray.from_arrays(words.indptr, part) for part in (words.indices, words.data)]
            columns = [np.arange(start, start + len(batch)), *lists, as_lists(batch.latent)]
            writer.write_table(pa.table(columns, names=REPORT_VECTORS.names).cast(REPORT_VECTORS))
