"""How far the text around a phrase speaks for each of its candidate concepts."""

from collections.abc import Sequence

import numpy as np

from eigenterm.numeric.ragged import owners_of, row_sums, take_rows
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.text.normal import words


def context_support(index: NameIndex, contexts: Sequence[str], concepts: np.ndarray) -> np.ndarray:
    """The share, by idf, of the words of each concept's preferred name that the context holds."""
    support = np.zeros(concepts.shape, np.float32)
    numbers = {context: number for number, context in enumerate(dict.fromkeys(filter(None, contexts)))}
    if not numbers:
        return support
    vocabularies = [list(set(words(context))) for context in numbers]
    rows = index.word_rows([word for vocabulary in vocabularies for word in vocabulary])
    size = len(index.words.idf)
    # A context and a word as one number: context * size + word.
    held = (np.repeat(np.arange(len(numbers)), list(map(len, vocabularies))) * size + rows)[rows >= 0]
    context_of = np.array([numbers.get(context, -1) for context in contexts])
    phrases, slots = np.nonzero((concepts >= 0) & (context_of >= 0)[:, None])
    offsets, places = take_rows(index.names.offsets, index.preferred_names[concepts[phrases, slots]])
    name_words = index.names.words[places]
    idf = index.words.idf[name_words]
    present = np.isin(context_of[phrases][owners_of(offsets)] * size + name_words, held)
    support[phrases, slots] = row_sums(offsets, idf * present) / np.maximum(row_sums(offsets, idf), 1)
    return support
