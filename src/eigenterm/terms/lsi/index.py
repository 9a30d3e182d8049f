"""The `term_index` stage: each concept's place in the space, and the words that an inquiry may use."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.files.arrays import load_array, save_arrays, save_table
from eigenterm.numeric.products import open_threads, padded, product
from eigenterm.numeric.svd import PIECE_ROWS
from eigenterm.terms.lsi.matrix import read_matrix
from eigenterm.terms.lsi.schemas import TERM_INDEX
from eigenterm.terms.lsi.settings import IndexSettings
from eigenterm.terms.lsi.vectors import row_lengths, unit_rows, write_rows


def build_index(
    out: Path, canonical: Path, matrix: Path, space: Path, settings: IndexSettings
) -> dict[str, Any]:
    """A concept is c = S^-scaling U^H x_c. What is stored is the row conj(c) / |c|, from X^H U."""
    columns = read_matrix(matrix).T.conj()
    values = load_array(space, "singular_values")
    weights = ((values / values[-1]) ** -settings.scaling).astype(np.float32)
    word_vectors = padded(load_array(space, "word_vectors"))
    lengths: list[np.ndarray] = []

    def concept_vectors() -> Iterator[np.ndarray]:
        with open_threads() as threads:
            for row in progress.track(range(0, columns.shape[0], PIECE_ROWS), "Placing concepts"):
                piece = product(columns, word_vectors, threads, slice(row, row + PIECE_ROWS))[
                    :, : len(values)
                ]
                piece *= weights
                lengths.append(row_lengths(piece))
                yield unit_rows(piece, lengths[-1])

    write_rows(out / "concept_vectors.npy", (columns.shape[0], len(values)), columns.dtype, concept_vectors())
    length = np.concatenate(lengths)
    save_arrays(out, dimension_weights=weights, placed=length > 0)
    table = pa.table([np.arange(len(length)), length], schema=TERM_INDEX["term_index"])
    pq.write_table(table, out / "term_index.parquet")
    # An inquiry is read with the forms that the names were read with, whatever the word lists say by then.
    save_table(out / "forms.arrow", pq.read_table(canonical / "canonical_words.parquet"))
    words = pq.read_table(
        space / "term_space.parquet", columns=["word", "word_id"], filters=[("length", ">", 0)]
    )
    save_table(out / "words.arrow", words)

    outside = int((length == 0).sum())
    note = (
        f"{outside:,} concepts share no word with the {len(values)} dimensions kept, so LSI cannot find them."
    )
    return {"concepts_outside": outside, "notes": [note] if outside else []}
