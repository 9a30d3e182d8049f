"""The `term_index` stage: each concept's place in the space, and the words that an inquiry may use."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.files.arrays import ArrayWriter, load_array, save_arrays, save_table
from eigenterm.numeric.products import open_threads, padded, product
from eigenterm.numeric.svd import PIECE_ROWS
from eigenterm.terms.lsi.folders import CanonicalWords, PlacementFacts, TermIndex, TermSpace
from eigenterm.terms.lsi.matrix import read_matrix
from eigenterm.terms.lsi.settings import PlacementSettings


def build_index(
    out: Path, canonical: Path, matrix: Path, space: Path, settings: PlacementSettings
) -> PlacementFacts:
    """A concept is c = S^-scaling U^H x_c. What is stored is the row conj(c) / |c|, from X^H U."""
    columns = read_matrix(matrix).T.conj()
    values = load_array(space, "singular_values")
    weights = ((values / values[-1]) ** -settings.scaling).astype(np.float32)
    word_vectors = padded(load_array(space, "word_vectors"))
    concept_vectors, lengths = ArrayWriter(out / "concept_vectors.npy", columns.dtype, values.shape), []
    with open_threads() as threads:
        for row in progress.track(range(0, columns.shape[0], PIECE_ROWS), "Placing concepts"):
            padded_piece = product(columns, word_vectors, threads, slice(row, row + PIECE_ROWS))
            piece = padded_piece[:, : len(values)] * weights
            lengths.append(np.linalg.norm(piece, axis=1))
            concept_vectors.append(piece / np.where(lengths[-1] > 0, lengths[-1], 1)[:, None])
    concept_vectors.finish()
    length = np.concatenate(lengths)
    save_arrays(out, dimension_weights=weights, placed=length > 0)
    table = pa.table([np.arange(len(length)), length], schema=TermIndex.term_index.schema)
    pq.write_table(table, TermIndex(out).term_index)
    # An inquiry is read with the forms that the names were read with, whatever the word lists say by then.
    save_table(out / "forms.arrow", pq.read_table(CanonicalWords(canonical).canonical_words))
    words = pq.read_table(TermSpace(space).term_space, filters=[("length", ">", 0)])
    save_table(out / "words.arrow", words.select(["word", "word_id"]))

    outside = int((length == 0).sum())
    note = (
        f"{outside:,} concepts share no word with the {len(values)} dimensions kept, so LSI cannot find them."
    )
    return PlacementFacts(outside, notes=[note] if outside else [])
