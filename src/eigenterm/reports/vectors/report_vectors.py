"""Stage `report_vectors`: each report as weighted words, and as the weighted sum of their vectors."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp

from eigenterm.core.parallel import run_in_threads
from eigenterm.files.arrays import load_array, pieces_of, save_arrays
from eigenterm.reports.folders import ReportVectorFacts, ReportVectors
from eigenterm.reports.settings import ReportVectorSettings
from eigenterm.reports.vectors.space import Space, Vectors, as_lists
from eigenterm.reports.vectors.tokens import count_matrix

BATCH_REPORTS = 1 << 16
EMBEDDED_REPORTS = 1 << 13


def embed_reports(
    out: Path, tokens: Path, word_vectors: Path | None, settings: ReportVectorSettings
) -> ReportVectorFacts:
    """Write the descriptions' vectors, and the narratives' as a second view if any report has one.

    A narrative also stands in for a missing description.
    """
    by_word = load_array(word_vectors, "vectors") if word_vectors else np.zeros((0, 0), np.float32)
    save_arrays(out, word_vectors=by_word)
    described, narrated = count_matrix(tokens), count_matrix(tokens, "narrative")
    if narrated.nnz and (undescribed := np.diff(described.indptr) == 0).any():
        described = described + sp.diags_array(undescribed.astype(np.float32)).tocsr() @ narrated
    reports, narratives = _write_table(out, _write_view(out, "description", described, by_word, settings)), 0
    del described
    if settings.narratives and narrated.nnz:
        narratives = int(_write_view(out, "narrative", narrated, by_word, settings).has_words.sum())
    return ReportVectorFacts(reports, dimensions=by_word.shape[1], narratives=narratives)


def _write_view(
    out: Path, view: str, counts: sp.csr_array, word_vectors: np.ndarray, settings: ReportVectorSettings
) -> Vectors:
    idf = np.ones(counts.shape[1], np.float32)
    if settings.weighting == "tfidf":
        holders = np.zeros(len(idf), np.int64)
        for _, word_ids in pieces_of(counts.indices):  # bincount copies what it is given, at twice the size
            holders += np.bincount(word_ids, minlength=len(idf))
        idf += np.log((1 + np.count_nonzero(np.diff(counts.indptr))) / (1 + holders))
    origin = np.zeros(word_vectors.shape[1], np.float32)
    space = Space(word_vectors, idf, origin, log_counts=settings.weighting == "tfidf")
    if settings.centre:
        space = replace(space, centre=_mean_direction(space, counts))
    vectors = _embed_all(space, counts)
    space.save(out, view)
    vectors.save(out, view)
    return vectors


def _embed_in_batches(space: Space, counts: sp.csr_array) -> Iterator[Vectors]:
    """Embedding takes several copies of what it is given, so it never gets the whole matrix."""
    starts = range(0, counts.shape[0], EMBEDDED_REPORTS)
    return run_in_threads(lambda start: space.embed(counts[start : start + EMBEDDED_REPORTS]), starts)


def _mean_direction(space: Space, counts: sp.csr_array) -> np.ndarray:
    total, texts = np.zeros(len(space.centre)), 0
    for batch in _embed_in_batches(space, counts):
        total += batch.latent.sum(axis=0, dtype=np.float64)
        texts += int(np.count_nonzero(batch.scale))
    return (total / max(texts, 1)).astype(np.float32)


def _embed_all(space: Space, counts: sp.csr_array) -> Vectors:
    """To save memory, the weights are written over the counts."""
    reports, start = counts.shape[0], 0
    latent, scale = np.empty((reports, len(space.centre)), np.float32), np.empty(reports, np.float32)
    for batch in _embed_in_batches(space, counts):
        stop = start + len(batch)
        counts.data[counts.indptr[start] : counts.indptr[stop]] = batch.words.data
        latent[start:stop], scale[start:stop] = batch.latent, batch.scale
        start = stop
    return Vectors(counts, latent, scale, pairs=sp.csr_array((reports, 0), dtype=np.float32))


def _write_table(out: Path, vectors: Vectors) -> int:
    schema = ReportVectors.report_vectors.schema
    with pq.ParquetWriter(ReportVectors(out).report_vectors, schema, use_dictionary=False) as writer:
        for start in range(0, len(vectors), BATCH_REPORTS):
            batch = vectors[start : start + BATCH_REPORTS]
            words = batch.words
            lists = [pa.ListArray.from_arrays(words.indptr, part) for part in (words.indices, words.data)]
            columns = [np.arange(start, start + len(batch)), *lists, as_lists(batch.latent)]
            writer.write_table(pa.table(columns, schema=schema))
    return len(vectors)
