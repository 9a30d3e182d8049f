"""Guesses at what a phrase's odd words were meant to be: typing errors, and words that were cut short."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from eigenterm.terms.index.contractions import Contractions
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.spelling import corrections
from eigenterm.terms.linking.candidates import Wording

RARE_WORD = 2  # names; such a word may be a typing error that happens to be a word, as "infraction" is
COMMONER = 8  # how many times as many names must use the correction of a rare word
LONGEST_KNOWN_CONTRACTION = 4  # letters; a longer word that the background knows is taken as it stands
SHORTEST_LONE_CONTRACTION = 6
NAMES_CONSULTED = 3


class OddWords:
    """The words of a batch that few or no names use."""

    def __init__(self, index: NameIndex, contractions: Contractions, wordings: Sequence[Wording]) -> None:
        self._index = index
        distinct = sorted({word for wording in wordings for word in wording.words if word[0].isalpha()})
        rows = index.word_rows(distinct)
        uses = index.uses(rows)
        self.unknown = set(compress(distinct, (rows < 0).tolist()))
        self._rare = dict(compress(zip(distinct, uses.tolist(), strict=True), (uses <= RARE_WORD).tolist()))
        self.completions = contractions.completions(
            [
                word
                for word, count in self._rare.items()
                if word in self.unknown or (not count and len(word) <= LONGEST_KNOWN_CONTRACTION)
            ]
        )

    def rewordings(
        self, wordings: Sequence[Wording], places: Sequence[int], best_names: np.ndarray
    ) -> Iterator[tuple[int, Wording]]:
        """Further wordings of the phrases at some places. `best_names` holds what each phrase has found."""
        odd = {at: own for at in places if (own := self._rare.keys() & wordings[at].words)}
        corrected = self._corrections(sorted(set().union(*odd.values()))) if odd else {}
        for at, own in odd.items():
            words = wordings[at].words
            # A short word on its own could be cut from too many: "SDA" is no spondyloarthritis.
            is_lone_and_short = len(words) == 1 and len(words[0]) < SHORTEST_LONE_CONTRACTION
            guesses = []
            if not own.isdisjoint(corrected):
                choices = [corrected.get(word, [word]) for word in words]
                ranks = range(max(map(len, choices)))
                guesses += [tuple(each[min(rank, len(each) - 1)] for each in choices) for rank in ranks]
            if not own.isdisjoint(self.completions) and not is_lone_and_short:
                names = best_names[at, :NAMES_CONSULTED]
                guesses += [self._completed(words, name) for name in names[names >= 0].tolist()]
            for guess in dict.fromkeys(guesses):
                if list(guess) != words:
                    yield at, wordings[at]._replace(words=list(guess))

    def _corrections(self, words: list[str]) -> dict[str, list[str]]:
        found = corrections(self._index, words)
        known = [word for word in found if word not in self.unknown]
        uses = self._index.uses(self._index.word_rows([found[word][0] for word in known]))
        for word, count in zip(known, uses.tolist(), strict=True):
            found[word] = found[word][:1]
            if count < COMMONER * max(self._rare[word], 1):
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
