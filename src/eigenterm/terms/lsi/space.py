"""The `term_space` stage: X = U S V^H, truncated. It keeps U and S, from which V follows."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from eigenterm.numeric.svd import PIECE_ROWS, truncated_svd
from eigenterm.terms.lsi.matrix import read_matrix
from eigenterm.terms.lsi.schemas import TERM_SPACE
from eigenterm.terms.lsi.settings import DecompositionSettings
from eigenterm.terms.lsi.vectors import row_lengths, write_rows

LEADING = 5
# Cells and vectors are stored in single precision, whose rounding S^-1 would blow up below this.
ZERO = 1e-5


def decompose(out: Path, matrix: Path, settings: DecompositionSettings) -> dict[str, Any]:
    cells = read_matrix(matrix)
    svd = truncated_svd(cells, settings.rank, settings.seed, ZERO)
    rank = len(svd.values)
    lengths = np.concatenate([row_lengths(piece) for piece in svd.left_pieces()])
    inside = _inside_space(cells, lengths)
    path = out / "word_vectors.npy"
    masks = np.split(inside[:, None], range(PIECE_ROWS, len(inside), PIECE_ROWS))
    write_rows(path, (len(inside), rank), cells.dtype, map(np.multiply, svd.left_pieces(), masks))

    words = pq.read_table(matrix / "matrix_words.parquet")
    first = np.load(path, mmap_mode="r")[:, :LEADING].real
    leading = pa.FixedSizeListArray.from_arrays(first.ravel(), first.shape[1])
    tables = {
        "term_space": [words["word_id"], words["word"], lengths * inside, leading],
        "singular_values": [np.arange(1, rank + 1), svd.values],
    }
    for name, columns in tables.items():
        pq.write_table(
            pa.table(columns, names=TERM_SPACE[name].names).cast(TERM_SPACE[name]), out / f"{name}.parquet"
        )
    np.save(out / "singular_values.npy", svd.values)
    capped = f"The rank is {rank}, not {settings.rank}: the matrix has no more dimensions."
    return {"rank": rank, "residual": svd.residual, "notes": [capped] if rank < settings.rank else []}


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
