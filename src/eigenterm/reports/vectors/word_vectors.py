"""Stage `word_vectors`: the leading eigenvectors of the association matrix."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp

from eigenterm.files.arrays import save_arrays
from eigenterm.numeric.eigen import top_eigenpairs
from eigenterm.reports.folders import Association, Cooccurrence, WordVectorFacts, WordVectors
from eigenterm.reports.settings import WordVectorSettings
from eigenterm.reports.vectors.space import as_lists

NEGLIGIBLE = 1e-5  # of the largest eigenvalue


def decompose(
    out: Path, cooccurrence: Path, association: Path, settings: WordVectorSettings
) -> WordVectorFacts:
    """With S = U L U', a word's vector is its row of U L^p, over the largest positive eigenvalues.

    No inner product of real vectors can make use of the others.
    """
    words = pq.read_table(Cooccurrence(cooccurrence).cooccurrence_words, columns=["word_id", "word"])
    matrix = _symmetric(association, len(words))
    vectors, values, residual = np.zeros((len(words), 0), np.float32), np.zeros(0), 0.0
    if matrix.nnz:
        pairs = top_eigenpairs(matrix, settings.dimensions, seed=settings.seed)
        kept = pairs.values > NEGLIGIBLE * np.abs(pairs.values).max()
        values, residual = pairs.values[kept], float(pairs.residual)
        vectors = (pairs.vectors[:, kept] * values**settings.eigenvalue_power).astype(np.float32, order="C")
        vectors[np.diff(matrix.indptr) == 0] = 0  # rounding noise, which unit length would blow up
    save_arrays(out, vectors=vectors, eigenvalues=values)
    table = pa.table([*words.columns, as_lists(vectors)], schema=WordVectors.word_vectors.schema)
    pq.write_table(table, WordVectors(out).word_vectors)
    too_few = f"The word pairs support {len(values)} of the {settings.dimensions} dimensions asked for."
    notes = [too_few] if len(values) < settings.dimensions else []
    return WordVectorFacts(len(words), dimensions=len(values), residual=residual, notes=notes)


def _symmetric(association: Path, size: int) -> sp.csr_array:
    """The rows come sorted, so they fill the upper triangle directly, with no second copy in memory."""
    file = pq.ParquetFile(Association(association).association, pre_buffer=False)
    others, scores = np.empty(file.metadata.num_rows, np.int32), np.empty(file.metadata.num_rows, np.float32)
    lengths, done = np.zeros(size, np.int64), 0
    for batch in file.iter_batches(1 << 20):
        word, other, score = (column.to_numpy() for column in batch.columns)
        filled = slice(done, done := done + len(word))
        others[filled], scores[filled] = other, np.where(word == other, score / 2, score)
        lengths += np.bincount(word, minlength=size)
    offsets = np.append(0, np.cumsum(lengths)).astype(np.int32 if done < 1 << 30 else np.int64)
    upper = sp.csr_array((scores, others, offsets), (size, size))
    return sp.csr_array(upper + upper.T)
