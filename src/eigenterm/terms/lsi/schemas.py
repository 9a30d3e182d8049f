"""The tables of the LSI stages. `word_id` is a row number of `matrix_words`, which is sorted by word."""

import pyarrow as pa

from eigenterm.terms.schemas import CONCEPT, TEXT

WORD_ID = ("word_id", pa.int32())

# `canonical` holds the words that `word` reduces to, joined by spaces; it is empty for a stop word.
CANONICAL_WORDS = {"canonical_words": pa.schema([("word", TEXT), ("canonical", TEXT)])}

TERM_MATRIX = {
    "term_matrix": pa.schema([CONCEPT, WORD_ID, ("real", pa.float32()), ("imaginary", pa.float32())]),
    "matrix_words": pa.schema([WORD_ID, ("word", TEXT), ("concepts", pa.int32())]),
}

TERM_SPACE = {
    # The whole of U is in `word_vectors.npy`; `leading` has the real parts of a row's first coordinates.
    "term_space": pa.schema(
        [WORD_ID, ("word", TEXT), ("length", pa.float32()), ("leading", pa.list_(pa.float32()))]
    ),
    "singular_values": pa.schema([("dimension", pa.int32()), ("value", pa.float64())]),
}

# `length` is that of the concept's vector before it is scaled to 1; at 0 the concept cannot be found.
TERM_INDEX = {"term_index": pa.schema([CONCEPT, ("length", pa.float32())])}
