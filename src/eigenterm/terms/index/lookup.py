"""The memory-mapped index of an edition's names."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eigenterm.files.arrays import load_array, load_table
from eigenterm.numeric.topk import InvertedIndex
from eigenterm.terms.index import hashing, layout
from eigenterm.terms.index.layout import Keys, NameArrays, Pairs, WordArrays
from eigenterm.terms.index.markers import markers, poles


class NameIndex:
    """Names and words are known by row. Every word of the background has a row, used by a name or not."""

    def __init__(self, folder: Path) -> None:
        self.names = layout.load(folder, "name", NameArrays)
        self.name_texts = load_table(folder / "names.arrow")  # name, source, code
        self.by_bag = layout.load(folder, "name_by_bag", Keys)  # under hashing.bag_keys
        self.by_run = layout.load(folder, "name_by_run", Keys)  # under hashing.run_keys
        self.names_by_word = InvertedIndex(folder / "names_by_word")  # its rows are `searched_names`
        self.searched_names = load_array(folder, "searched_names")

        self.words = layout.load(folder, "word", WordArrays)
        self.word_texts = load_table(folder / "words.arrow")["word"]
        self.word_names = load_array(folder, "word_names")  # how many names use each word
        self.word_by_key = layout.load(folder, "word_by_key", Keys)
        self.word_by_anagram = layout.load(folder, "word_by_anagram", Keys)
        self.words_by_trigram = InvertedIndex(folder / "words_by_trigram")  # its rows are `used_words`
        self.used_words = load_array(folder, "used_words")
        self.gram_idf = load_array(folder, "gram_idf")
        self.pairs = layout.load(folder, "pair", Pairs)

        self.preferred_names = load_array(folder, "preferred_names")  # by concept
        self.concept_synonyms = load_array(folder, "concept_synonyms")
        self.concept_examples = load_array(folder, "concept_examples")

    def word_rows(self, words: Sequence[str]) -> np.ndarray:
        """The rows of words in normal form, with -1 for an unknown one."""
        return self.word_by_key.first(hashing.word_keys(words))


def describe_words(
    words: Sequence[str], idf: np.ndarray, vectors: np.ndarray, scales: np.ndarray
) -> WordArrays:
    norms = np.sqrt(np.einsum("wd,wd->w", vectors, vectors, dtype=np.int32)).astype(np.float32)
    return WordArrays(
        idf, vectors, scales, np.maximum(norms, 1), *hashing.trigrams(words), markers(words), poles(words)
    )
