"""How far the text around a phrase speaks for each of its candidate concepts."""

from collections.abc import Sequence

import numpy as np

from eigenterm.numeric.ragged import owners_of, row_sums, take_rows
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.text.normal import words


def context_support(
    index: NameIndex, contexts: Sequence[str], phrases: np.ndarray, concepts: np.ndarray
) -> np.ndarray:
    """For each phrase and concept: the share, by idf, of the preferred name that the context holds."""
    numbers = {context: number for number, context in enumerate(dict.fromkeys(contexts))}
    vocabularies = [list(set(words(context))) for context in numbers]
    rows = index.word_rows([word for vocabulary in vocabularies for word in vocabulary])
    size = len(index.words.idf)
    # A context and a word as one number: context * size + word.
    held = (np.repeat(np.arange(len(numbers)), list(map(len, vocabularies))) * size + rows)[rows >= 0]
    context_of = np.array([numbers[context] for context in contexts])
    offsets, places = take_rows(index.names.offsets, index.preferred_names[concepts])
    name_words = index.names.words[places]
    idf = index.words.idf[name_words]
    present = np.isin(context_of[phrases][owners_of(offsets)] * size + name_words, held)
    return row_sums(offsets, idf * present) / np.maximum(row_sums(offsets, idf), 1)
