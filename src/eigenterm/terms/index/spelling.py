"""Corrections for words that the index does not know."""

import string
from collections.abc import Sequence

import numpy as np

from eigenterm.numeric.ragged import owners_of
from eigenterm.terms.index import hashing
from eigenterm.terms.index.lookup import NameIndex

SHORTEST, LONGEST = 4, 40
MOST_CORRECTIONS = 3
ALPHABET = np.append(hashing.anagram_keys(list(string.ascii_lowercase)), np.uint64(0))


def slips(typed: str, word: str) -> int:
    """1 if a letter was added, dropped, changed or swapped; 2 if one was typed two places off; else 3."""
    start, shortest = 0, min(len(typed), len(word))
    while start < shortest and typed[start] == word[start]:
        start += 1
    end = 0
    while end < shortest - start and typed[-1 - end] == word[-1 - end]:
        end += 1
    left, right = typed[start : len(typed) - end], word[start : len(word) - end]
    if max(len(left), len(right)) == 1 or (len(left) == 2 and left == right[::-1]):
        return 1
    return 2 if len(left) == 3 and right in (left[1:] + left[0], left[2] + left[:2], left[::-1]) else 3


def corrections(index: NameIndex, words: Sequence[str]) -> dict[str, list[str]]:
    """For each word that has any, the names' words within one typing error of it, commonest first."""
    words = [word for word in words if SHORTEST <= len(word) <= LONGEST and word.isalpha()]
    offsets, points = hashing.letters([f"{word}\0" for word in words])
    owners = owners_of(offsets)
    # Take away one letter or none, and add one or none.
    keys = (hashing.anagram_keys(words)[owners] - hashing.mix(points))[:, None] + ALPHABET
    key_places, rows = index.word_by_anagram.rows_under(keys.ravel(), len(index.used_words))
    size = len(index.word_names)  # a typed word and a row as one number, which sorts faster than a pair
    pairs = np.stack(np.divmod(np.unique(owners[key_places // len(ALPHABET)] * np.int64(size) + rows), size))
    typed, rows = pairs[:, np.argsort(-index.uses(pairs[1]), kind="stable")]
    corrected: dict[str, list[str]] = {}
    for owner, other in zip(typed.tolist(), index.words_at(rows), strict=True):
        word = words[owner]
        # Nearly any short word is one changed letter from another.
        plausible = len(other) > SHORTEST or sorted(word) == sorted(other)
        if plausible and slips(word, other) <= (2 if word[0] == other[0] else 1):
            corrected.setdefault(word, []).append(other)
    return {word: others[:MOST_CORRECTIONS] for word, others in corrected.items()}
