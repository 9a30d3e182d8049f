"""Guesses at what a phrase's odd words were meant to be: typing errors, and words that were cut short."""

from collections.abc import Iterator

import numpy as np

from eigenterm.terms.index.contractions import Contractions
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.spelling import corrections
from eigenterm.terms.linking.batch_words import BatchWords

RARE_WORD = 2  # names; such a word may be a typing error that happens to be a word, as "infraction" is
COMMONER = 8  # how many times as many names must use the correction of a rare word
LONGEST_KNOWN_CONTRACTION = 4  # letters; a longer word that the background knows is taken as it stands
SHORTEST_LONE_CONTRACTION = 6
NAMES_CONSULTED = 3


class OddWords:
    """The words of a batch that few or no names use."""

    def __init__(self, index: NameIndex, contractions: Contractions, words: BatchWords) -> None:
        self._index, self._words = index, words
        self._is_rare = words.uses <= RARE_WORD
        self._is_rare[self._is_rare] = [word[0].isalpha() for word in words.at(self._is_rare)]
        self.is_unknown = self._is_rare & (words.rows < 0)  # a mask of the distinct words
        self.unknown = set(words.at(self.is_unknown))
        self.completions = contractions.completions(
            [
                word
                for word in words.at(self._is_rare & (words.uses == 0))
                if word in self.unknown or len(word) <= LONGEST_KNOWN_CONTRACTION
            ]
        )

    def rewordings(self, phrases: np.ndarray, best_names: np.ndarray) -> Iterator[tuple[int, list[str]]]:
        """Further wordings for a mask of phrases. `best_names` holds what each phrase has found."""
        batch = self._words
        corrected = self._corrections(batch.at(self._is_rare & batch.in_any_of(phrases)))
        is_odd = np.zeros(len(batch.distinct), bool)
        is_odd[[batch.numbers[word] for word in (*corrected, *self.completions)]] = True
        for at in np.flatnonzero(phrases & (batch.count_in_phrases(is_odd) > 0)).tolist():
            words = batch.phrases[at]
            # A short word on its own could be cut from too many: "SDA" is no spondyloarthritis.
            is_lone_and_short = len(words) == 1 and len(words[0]) < SHORTEST_LONE_CONTRACTION
            guesses = []
            if not corrected.keys().isdisjoint(words):
                choices = [corrected.get(word, [word]) for word in words]
                ranks = range(max(map(len, choices)))
                guesses += [tuple(each[min(rank, len(each) - 1)] for each in choices) for rank in ranks]
            if not self.completions.keys().isdisjoint(words) and not is_lone_and_short:
                names = best_names[at, :NAMES_CONSULTED]
                guesses += [self._completed(words, name) for name in names[names >= 0].tolist()]
            for guess in dict.fromkeys(guesses):
                if list(guess) != words:
                    yield at, list(guess)

    def _corrections(self, words: list[str]) -> dict[str, list[str]]:
        found = corrections(self._index, words) if words else {}
        known = [word for word in found if word not in self.unknown]
        uses = self._index.uses(self._index.word_rows([found[word][0] for word in known]))
        for word, count in zip(known, uses.tolist(), strict=True):
            found[word] = found[word][:1]
            if count < COMMONER * max(self._words.uses[self._words.numbers[word]], 1):
                del found[word]
        return found

    def _completed(self, words: list[str], name: int) -> tuple[str, ...]:
        """The words, with each that is cut short completed as this name has it."""
        names = self._index.names
        theirs = set(names.words[names.offsets[name] : names.offsets[name + 1]].tolist())
        completed = []
        for word in words:
            row = next((row for row in self.completions.get(word, ()) if row in theirs), None)
            completed.append(word if row is None else self._index.word_texts[row].as_py())
        return tuple(completed)
