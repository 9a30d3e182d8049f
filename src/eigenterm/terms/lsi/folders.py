"""The folders of the LSI stages. `word_id` is a row number of `matrix_words`, which is sorted by word."""

from dataclasses import dataclass

import pyarrow as pa

from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.terms.selected import CONCEPT, TEXT

WORD_ID, WORD, LENGTH = ("word_id", pa.int32()), ("word", TEXT), ("length", pa.float32())


@dataclass(frozen=True)
class WordFacts(Facts):
    listed_words: int


class CanonicalWords(StageFolder[WordFacts]):
    stage, facts_type = "canonical_words", WordFacts
    # `canonical` holds the words that `word` reduces to, joined by spaces; it is empty for a stop word.
    canonical_words = TableFile(pa.schema([WORD, ("canonical", TEXT)]))


@dataclass(frozen=True)
class MatrixFacts(Facts):
    words: int
    concepts: int
    values: str


class TermMatrix(StageFolder[MatrixFacts]):
    stage, facts_type = "term_matrix", MatrixFacts
    term_matrix = TableFile(
        pa.schema([CONCEPT, WORD_ID, ("real", pa.float32()), ("imaginary", pa.float32())])
    )
    matrix_words = TableFile(pa.schema([WORD_ID, WORD, ("concepts", pa.int32())]))


@dataclass(frozen=True)
class DecompositionFacts(Facts):
    rank: int
    residual: float


class TermSpace(StageFolder[DecompositionFacts]):
    stage, facts_type = "term_space", DecompositionFacts
    # The whole of U is the array `word_vectors`; `leading` has the real parts of a row's first coordinates.
    term_space = TableFile(pa.schema([WORD_ID, WORD, LENGTH, ("leading", pa.list_(pa.float32()))]))
    singular_values = TableFile(pa.schema([("dimension", pa.int32()), ("value", pa.float64())]))


@dataclass(frozen=True)
class PlacementFacts(Facts):
    concepts_outside: int


class TermIndex(StageFolder[PlacementFacts]):
    stage, facts_type = "term_index", PlacementFacts
    # `length` is that of the concept's vector before it is scaled to 1; at 0 the concept cannot be found.
    term_index = TableFile(pa.schema([CONCEPT, LENGTH]))
