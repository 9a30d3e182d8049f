"""The memory-mapped index of an edition's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenterm.files.arrays import load_array, load_group, load_table, pick
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.numeric.pruned_topk import PrunedIndex
from eigenterm.numeric.ragged import ranges
from eigenterm.numeric.topk import InvertedIndex
from eigenterm.terms.index import hashing, layout
from eigenterm.terms.index.layout import Keys, NameArrays, PairArrays, WordArrays
from eigenterm.terms.index.markers import markers, poles


@dataclass(frozen=True)
class IndexFacts(Facts):
    names: int
    borrowed_names: int
    example_names: int


class IndexedName(NamedTuple):
    text: str
    concept: int
    synonyms: int  # how many distinct names its concept has
    is_preferred: bool
    is_acronym: bool
    is_secondary: bool  # an inexact synonym, or one borrowed from a bundled vocabulary
    is_example: bool


class NameIndex(StageFolder[IndexFacts]):
    """Names and words are known by row. Every word of the background has a row, used by a name or not.

    The methods and the tables `by_bag` and `by_run` are public. The other arrays are for the linker's kernel.
    """

    stage = "name_index"
    format = 2
    facts_type = IndexFacts
    name_index = TableFile()

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.names = load_group(folder, "name", NameArrays)
        self.name_texts = load_table(folder / "names.arrow")  # name, source, code
        self.by_bag = load_group(folder, "name_by_bag", Keys)  # under hashing.bag_keys
        self.by_run = load_group(folder, "name_by_run", Keys)  # under hashing.run_keys
        self.names_by_word = PrunedIndex(folder / "names_by_word")  # its rows are `searched_names`
        self.searched_names = load_array(folder, "searched_names")

        self.words = load_group(folder, "word", WordArrays)
        self.word_texts = load_table(folder / "words.arrow")["word"]
        self.word_names = load_array(folder, "word_names")  # how many names use each word
        self.word_by_key = load_group(folder, "word_by_key", Keys)
        self.word_by_anagram = load_group(folder, "word_by_anagram", Keys)
        self.words_by_trigram = InvertedIndex(folder / "words_by_trigram")  # its rows are `used_words`
        self.used_words = load_array(folder, "used_words")
        self.gram_idf = load_array(folder, "gram_idf")
        self.pairs = load_group(folder, "pair", PairArrays)

        self.preferred_names = load_array(folder, "preferred_names")  # by concept
        self.concept_synonyms = load_array(folder, "concept_synonyms")
        self.concept_examples = load_array(folder, "concept_examples")

    def word_rows(self, words: Sequence[str]) -> np.ndarray:
        """The rows of words in normal form, with -1 for an unknown one."""
        return self.word_by_key.first(hashing.word_keys(words))

    def words_at(self, rows: np.ndarray) -> list[str]:
        return pick(self.word_texts, rows)

    def uses(self, word_rows: np.ndarray) -> np.ndarray:
        """How many names use each word. An unknown word, at row -1, has none."""
        return np.where(word_rows >= 0, self.word_names[word_rows], 0)

    def paired_words(self, word_rows: np.ndarray) -> PairArrays:
        """For each word, the words that may stand in for it (kidney: renal), as ragged rows."""
        starts = self.pairs.offsets[word_rows]
        offsets, places = ranges(starts, np.where(word_rows >= 0, self.pairs.offsets[word_rows + 1], starts))
        return PairArrays(offsets, self.pairs.others[places], self.pairs.strengths[places])

    def names_at(self, rows: np.ndarray) -> list[IndexedName]:
        concepts, flags = self.names.concepts[rows], self.names.flags[rows]
        bits = (layout.PREFERRED, layout.ACRONYM, layout.INEXACT | layout.BORROWED, layout.EXAMPLE)
        columns = (concepts, self.concept_synonyms[concepts], *(flags & bit > 0 for bit in bits))
        return list(
            map(IndexedName, pick(self.name_texts["name"], rows), *(each.tolist() for each in columns))
        )


def describe_words(
    words: Sequence[str], idf: np.ndarray, vectors: np.ndarray, scales: np.ndarray
) -> WordArrays:
    norms = np.sqrt(np.einsum("wd,wd->w", vectors, vectors, dtype=np.int32)).astype(np.float32)
    return WordArrays(
        idf, vectors, scales, np.maximum(norms, 1), *hashing.trigrams(words), markers(words), poles(words)
    )
