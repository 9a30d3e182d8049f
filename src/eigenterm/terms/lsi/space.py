"""The `term_space` stage: X = U S V^H, truncated. It keeps U and S, from which V follows."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from eigenterm.files.arrays import ArrayWriter, save_arrays
from eigenterm.numeric.svd import PIECE_ROWS, truncated_svd
from eigenterm.terms.lsi.folders import DecompositionFacts, TermMatrix, TermSpace
from eigenterm.terms.lsi.matrix import read_matrix
from eigenterm.terms.lsi.settings import DecompositionSettings

LEADING = 5
# Cells and vectors are stored in single precision, whose rounding S^-1 would blow up below this.
ZERO = 1e-5


def decompose(out: Path, matrix: Path, settings: DecompositionSettings) -> DecompositionFacts:
    cells = read_matrix(matrix)
    svd = truncated_svd(cells, settings.rank, settings.seed, ZERO)
    rank = len(svd.values)
    lengths = np.concatenate([np.linalg.norm(piece, axis=1) for piece in svd.left_pieces()])
    inside = _inside_space(cells, lengths)
    word_vectors = ArrayWriter(out / "word_vectors.npy", cells.dtype, (rank,))
    for row, piece in zip(range(0, len(inside), PIECE_ROWS), svd.left_pieces(), strict=True):
        word_vectors.append(piece * inside[row : row + PIECE_ROWS, None])
    first = word_vectors.finish()[:, :LEADING].real
    leading = pa.FixedSizeListArray.from_arrays(first.ravel(), first.shape[1])

    space, words = TermSpace(out), pq.read_table(TermMatrix(matrix).matrix_words)
    columns = [words["word_id"], words["word"], lengths * inside, leading]
    pq.write_table(pa.table(columns, schema=TermSpace.term_space.schema), space.term_space)
    values = pa.table([np.arange(1, rank + 1), svd.values], schema=TermSpace.singular_values.schema)
    pq.write_table(values, space.singular_values)
    save_arrays(out, singular_values=svd.values)
    capped = f"The rank is {rank}, not {settings.rank}: the matrix has no more dimensions."
    return DecompositionFacts(rank, svd.residual, notes=[capped] if rank < settings.rank else [])


def _inside_space(cells: sparse.csc_array, lengths: np.ndarray) -> np.ndarray:
    """Whether each word has a place in the space.

    An island of words and concepts has singular vectors of its own, and its squared lengths add up to how
    many were kept. If none was, its coordinates are rounding noise, whose cosines would look like matches.
    """
    words = cells.shape[0]
    first_words = cells.indices[np.repeat(cells.indptr[:-1], np.diff(cells.indptr))]
    links = sparse.coo_array((np.ones(cells.nnz, bool), (first_words, cells.indices)), (words, words))
    _, islands = connected_components(links, directed=False)
    return (np.bincount(islands, lengths**2) > 1e-3)[islands]
