"""The words that a word may have been cut short from: "malig" from malignant, "dsrdr" from disorder."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import njit, uint64

from eigenterm.files.arrays import read_only
from eigenterm.numeric.ragged import offsets_of_lengths, offsets_of_sorted
from eigenterm.numeric.topk_kernels import insert_best, step
from eigenterm.terms.index.lookup import NameIndex

SHORTEST, LONGEST = 3, 12  # letters
MOST_COMPLETIONS = 10
MOST_WORDS = 150_000  # nobody cuts short a word that is rarer than so many others
# A completion ranks by the log of how many names use it, plus these.
PREFIX_BONUS = 3.0
PER_CONSONANT_DROPPED = -1.0  # between the letters that were kept; vowels go unnoticed
VOWELS = tuple(b"aeiouy")


class Contractions:
    def __init__(self, index: NameIndex) -> None:
        self._index = index
        _, offsets, letters = index.word_texts.buffers()
        self._offsets = read_only(np.frombuffer(offsets, np.int32, len(index.word_texts) + 1))
        self._letters = read_only(np.frombuffer(letters, np.uint8))

    @cached_property
    def _by_initial(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The commonest words, as one ragged row for each first byte: their rows and sets of letters."""
        rows, uses = self._index.used_words, self._index.word_names
        if len(rows) > MOST_WORDS:
            rows = rows[uses[rows] > np.partition(uses[rows], -MOST_WORDS)[-MOST_WORDS]]
        initials = self._letters[self._offsets[rows]]
        rows = rows[np.argsort(initials, kind="stable")]
        return offsets_of_sorted(initials, 256), rows, _letter_sets(self._offsets, self._letters)[rows]

    def completions(self, words: Sequence[str]) -> dict[str, list[int]]:
        """For each word that has any, the rows of the names' words that hold its letters, likeliest first."""
        words = [word for word in words if SHORTEST <= len(word) <= LONGEST and word.isascii()]
        if not words:
            return {}
        typed = np.frombuffer("".join(words).encode(), np.uint8)
        offsets = read_only(offsets_of_lengths(np.array(list(map(len, words)))).astype(np.int32))
        found, ranks = (
            np.full((len(words), MOST_COMPLETIONS), -1),
            np.full((len(words), MOST_COMPLETIONS), -np.inf),
        )
        known = *self._by_initial, self._offsets, self._letters, self._index.word_names
        _fill_best(offsets, typed, _letter_sets(offsets, typed), *known, found, ranks)
        listed = zip(words, found.tolist(), strict=True)
        return {word: [row for row in rows if row >= 0] for word, rows in listed if rows[0] >= 0}


@njit(cache=True, nogil=True)
def _letter_sets(offsets: np.ndarray, letters: np.ndarray) -> np.ndarray:
    """For each word, a bit for each of its letters and another for each repeated one.

    They rule out most words at a glance.
    """
    sets = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(sets)):
        for at in range(offsets[row], offsets[row + 1]):
            bit = 1 << (letters[at] & 31)
            sets[row] |= bit | (sets[row] & bit) << 32
    return sets


@step
def _fill_best(
    typed_offsets: np.ndarray,
    typed: np.ndarray,
    typed_sets: np.ndarray,
    initial_offsets: np.ndarray,
    rows: np.ndarray,
    letter_sets: np.ndarray,
    offsets: np.ndarray,
    letters: np.ndarray,
    uses: np.ndarray,
    best: np.ndarray,
    ranks: np.ndarray,
) -> None:
    for number, needed in enumerate(typed_sets):
        short = typed[typed_offsets[number] : typed_offsets[number + 1]]
        for place in range(uint64(initial_offsets[short[0]]), uint64(initial_offsets[short[0] + 1])):
            if needed & ~letter_sets[place]:
                continue
            row = rows[place]
            fit = _fit(short, letters, offsets[row], offsets[row + 1])
            rank = fit + np.log(uses[row]) if fit > -np.inf else fit
            if rank > ranks[number, -1]:
                insert_best(best[number], ranks[number], row, rank)


@step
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
