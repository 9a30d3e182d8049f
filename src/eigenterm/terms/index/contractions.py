"""The words that a word may have been cut short from: "malig" from malignant, "dsrdr" from disorder."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import njit

from eigenterm.numeric.ragged import offsets_of_lengths, offsets_of_sorted
from eigenterm.terms.index.lookup import NameIndex

SHORTEST, LONGEST = 3, 12  # letters
MOST_COMPLETIONS = 10
# A completion ranks by the log of how many names use it, plus these.
PREFIX_BONUS = 3.0
PER_CONSONANT_DROPPED = -1.0  # between the letters that were kept; vowels go unnoticed
VOWELS = tuple(b"aeiouy")


class Contractions:
    def __init__(self, index: NameIndex) -> None:
        self._index = index
        _, offsets, letters = index.word_texts.buffers()
        self._offsets, self._letters = np.frombuffer(offsets, np.int32), np.frombuffer(letters, np.uint8)

    @cached_property
    def _by_initial(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The words that names use, as one ragged row for each first byte: their rows and sets of letters."""
        used = self._index.used_words
        initials = self._letters[self._offsets[used]]
        rows = used[np.argsort(initials, kind="stable")]
        return offsets_of_sorted(initials, 256), rows, _letter_sets(rows, self._offsets, self._letters)

    def completions(self, words: Sequence[str]) -> dict[str, list[int]]:
        """For each word that has any, the rows of the names' words that hold its letters, likeliest first."""
        words = [word for word in words if SHORTEST <= len(word) <= LONGEST and word.isascii()]
        if not words:
            return {}
        typed = np.frombuffer("".join(words).encode(), np.uint8)
        offsets = offsets_of_lengths(np.array(list(map(len, words))))
        found = _best(offsets, typed, *self._by_initial, self._offsets, self._letters, self._index.word_names)
        listed = zip(words, found.tolist(), strict=True)
        return {word: [row for row in rows if row >= 0] for word, rows in listed if rows[0] >= 0}


@njit(cache=True, nogil=True)
def _letter_sets(rows: np.ndarray, offsets: np.ndarray, letters: np.ndarray) -> np.ndarray:
    """For each word, a mask with a bit for each of its letters. It rules out most words at a glance."""
    sets = np.zeros(len(rows), np.uint32)
    for place, row in enumerate(rows):
        for at in range(offsets[row], offsets[row + 1]):
            sets[place] |= 1 << (letters[at] & 31)
    return sets


@njit(cache=True, nogil=True)
def _best(
    typed_offsets: np.ndarray,
    typed: np.ndarray,
    initial_offsets: np.ndarray,
    rows: np.ndarray,
    letter_sets: np.ndarray,
    offsets: np.ndarray,
    letters: np.ndarray,
    uses: np.ndarray,
) -> np.ndarray:
    best = np.full((len(typed_offsets) - 1, MOST_COMPLETIONS), -1, np.int32)
    for number, needed in enumerate(_letter_sets(np.arange(len(best)), typed_offsets, typed)):
        short = typed[typed_offsets[number] : typed_offsets[number + 1]]
        ranks = np.full(MOST_COMPLETIONS, -np.inf)
        for place in range(initial_offsets[short[0]], initial_offsets[short[0] + 1]):
            if needed & ~letter_sets[place]:
                continue
            row = rows[place]
            fit = _fit(short, letters, offsets[row], offsets[row + 1])
            if fit > -np.inf and fit + np.log(uses[row]) > ranks.min():
                worst = ranks.argmin()
                ranks[worst], best[number, worst] = fit + np.log(uses[row]), row
        best[number] = best[number][np.argsort(-ranks, kind="mergesort")]
    return best


@njit(cache=True, nogil=True, inline="always")
def _fit(short: np.ndarray, letters: np.ndarray, start: int, stop: int) -> float:
    """How well `short` contracts the word `letters[start:stop]`: minus infinity unless it has its letters."""
    matched, dropped = 0, 0
    for at in range(start, stop if stop - start > len(short) else start):
        if letters[at] == short[matched]:
            matched += 1
            if matched == len(short):
                return PREFIX_BONUS if at + 1 - start == matched else PER_CONSONANT_DROPPED * dropped
        elif letters[at] not in VOWELS:
            dropped += 1
    return -np.inf
