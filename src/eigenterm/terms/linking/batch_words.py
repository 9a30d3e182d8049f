"""The words of a batch of phrases. What the index knows of each distinct word is looked up once."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from eigenterm.numeric.ragged import offsets_of_lengths, owners_of
from eigenterm.terms.index import hashing
from eigenterm.terms.index.lookup import NameIndex


class BatchWords:
    """Phrase p is `places[offsets[p]:offsets[p + 1]]`. A place is a word's number in `distinct`."""

    def __init__(self, index: NameIndex, phrases: Sequence[list[str]]) -> None:
        self.phrases = phrases
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.places = np.fromiter(map(self.numbers.__getitem__, chain.from_iterable(phrases)), np.int64)
        self.offsets = offsets_of_lengths(np.fromiter(map(len, phrases), np.int64))
        self.owners = owners_of(self.offsets)  # the phrase of each entry of `places`
        self.distinct = list(self.numbers)
        self.keys = hashing.word_keys(self.distinct)
        self.rows = index.word_by_key.first(self.keys)  # -1 for an unknown word
        self.uses = index.uses(self.rows)

    def __len__(self) -> int:
        return len(self.phrases)

    def count_in_phrases(self, chosen: np.ndarray) -> np.ndarray:
        """How many words of each phrase are in a mask of the distinct words."""
        return np.bincount(self.owners[chosen[self.places]], minlength=len(self))

    def in_any_of(self, phrases: np.ndarray) -> np.ndarray:
        """A mask of the distinct words that a mask of phrases holds."""
        return np.bincount(self.places[phrases[self.owners]], minlength=len(self.distinct)) > 0

    def at(self, chosen: np.ndarray) -> list[str]:
        """The distinct words in a mask."""
        return [self.distinct[number] for number in np.flatnonzero(chosen).tolist()]
