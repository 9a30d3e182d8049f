"""Corrections for words that the index does not know."""

import string
from collections.abc import Sequence

import numpy as np

from eigenterm.files.arrays import pick
from eigenterm.numeric.ragged import owners_of, ranges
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
    """For each word that has any, the names' words within a slip of it, commonest first."""
    words = [word for word in words if SHORTEST <= len(word) <= LONGEST and word.isalpha()]
    offsets, points = hashing.letters([f"{word}\0" for word in words])
    owners = owners_of(offsets)
    # Take away one letter or none, and add one or none.
    keys = (hashing.anagram_keys(words)[owners] - hashing.mix(points))[:, None] + ALPHABET
    spans, places = ranges(*index.word_by_anagram.spans(keys.ravel()))
    found = np.unique(
        np.stack((owners[owners_of(spans) // len(ALPHABET)], index.word_by_anagram.rows[places])), axis=1
    )
    found = found[:, np.argsort(-index.word_names[found[1]], kind="stable")]
    corrected: dict[str, list[str]] = {}
    for owner, other in zip(found[0].tolist(), pick(index.word_texts, found[1]), strict=True):
        word = words[owner]
        # Nearly any short word is one changed letter from another.
        plausible = len(other) > SHORTEST or sorted(word) == sorted(other)
        if plausible and slips(word, other) <= 1 + (word[0] == other[0]):
            corrected.setdefault(word, []).append(other)
    return {word: others[:MOST_CORRECTIONS] for word, others in corrected.items()}
