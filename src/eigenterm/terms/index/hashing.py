"""Words, their character n-grams and whole names as 64-bit keys, many at a time.

Keys stand in for dictionaries, which a query could not load quickly at ten million names.
"""

import zlib
from collections.abc import Sequence
from operator import add, itemgetter

import numpy as np

from eigenterm.numeric.ragged import offsets_of_lengths, owners_of, places_in_rows, ranges, row_sums

BASE = np.uint64(0x9E3779B97F4A7C15)
TRIGRAM_BUCKETS = 1 << 18


def mix(keys: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64, after which sums and remainders of keys are as good as random."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def _powers(exponents: np.ndarray) -> np.ndarray:
    return np.cumprod(np.full(exponents.max(initial=0) + 1, BASE))[exponents]


def letters(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The words' code points, as ragged rows."""
    offsets = offsets_of_lengths(np.fromiter(map(len, words), np.int64, len(words)))
    return offsets, np.frombuffer("".join(words).encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)


def word_keys(words: Sequence[str]) -> np.ndarray:
    """A polynomial in the letters, so that the key of words run together follows from theirs."""
    offsets, points = letters(words)
    return row_sums(offsets, points * _powers(places_in_rows(offsets)))


def word_widths(words: Sequence[str]) -> np.ndarray:
    """The places that each word takes in a run. A number takes one more: "1 2" is not "12"."""
    ends_in_digit = map(str.isdigit, map(itemgetter(-1), words))
    return np.fromiter(map(add, map(len, words), ends_in_digit), np.int64, len(words))


def bag_keys(offsets: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """One key for each row of word keys, whatever their order."""
    return row_sums(offsets, mix(keys))


def run_keys(offsets: np.ndarray, keys: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """One key for each row of words run together, so that "over weight" meets "overweight"."""
    before = offsets_of_lengths(widths)
    return mix(
        row_sums(offsets, keys * _powers(before[:-1] - np.repeat(before[offsets[:-1]], np.diff(offsets))))
    )


def written_key(text: str) -> int:
    """A key of the text as it is written, but for case and spacing."""
    return zlib.crc32(" ".join(text.casefold().split()).encode("utf-8", "replace"))


def gram_keys(words: Sequence[str], size: int) -> tuple[np.ndarray, np.ndarray]:
    """The n-grams of each word with a space at either end, as ragged rows."""
    bounds, points = letters([f" {word} " for word in words])
    offsets, starts = ranges(bounds[:-1], np.maximum(bounds[:-1], bounds[1:] - size + 1))
    keys = np.zeros(len(starts), np.uint64)
    for step in range(size):
        keys = keys * BASE + points[starts + step]
    return offsets, mix(keys)


def trigrams(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    offsets, keys = gram_keys(words, 3)
    return offsets, (keys % np.uint64(TRIGRAM_BUCKETS)).astype(np.int32)


def latent_features(words: Sequence[str], buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """Each word's rows of the latent table: one for the word, and one for each 3-gram and 4-gram."""
    grams = [gram_keys(words, size) for size in (3, 4)]
    owners = np.concatenate([np.arange(len(words)), *(owners_of(offsets) for offsets, _ in grams)])
    keys = np.concatenate([mix(word_keys(words) + BASE), *(keys for _, keys in grams)])
    offsets = np.arange(len(words) + 1) + grams[0][0] + grams[1][0]
    return offsets, (keys[np.argsort(owners, kind="stable")] % np.uint64(buckets)).astype(np.int32)


def anagram_keys(words: Sequence[str]) -> np.ndarray:
    """A sum over the letters, which a slip of the fingers changes by the keys of two letters at most."""
    offsets, points = letters(words)
    return row_sums(offsets, mix(points))
