"""The arrays of the `name_index` stage. Each is `<prefix>_<field>.npy`."""

from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import owners_of, ranges

# The bits of a name's flags
PREFERRED, ACRONYM, INEXACT, BORROWED, EXAMPLE = 1, 2, 4, 8, 16
SIEVE_BYTES_PER_KEY = 2


class WordArrays(NamedTuple):
    """What scoring needs of a word. A batch of phrases has the same for its own words."""

    idf: np.ndarray
    vectors: np.ndarray  # int8
    scales: np.ndarray
    norms: np.ndarray  # of the int8 vectors
    gram_offsets: np.ndarray
    grams: np.ndarray
    markers: np.ndarray
    poles: np.ndarray


class NameArrays(NamedTuple):
    concepts: np.ndarray
    offsets: np.ndarray
    words: np.ndarray
    flags: np.ndarray
    written_keys: np.ndarray
    example_weights: np.ndarray  # 2 + log(how many examples gave this name), or 0
    spelling_norms: np.ndarray
    latent_norms: np.ndarray


class Keys(NamedTuple):
    """A sorted table from 64-bit keys, which may repeat, to rows."""

    keys: np.ndarray
    rows: np.ndarray
    sieve: np.ndarray  # a bit for each opening of a key, so that most absent keys need no search

    @classmethod
    def of(cls, keys: np.ndarray, rows: np.ndarray) -> "Keys":
        order = np.argsort(keys, kind="stable")
        sieve = np.zeros(SIEVE_BYTES_PER_KEY << len(keys).bit_length(), np.uint8)
        np.bitwise_or.at(sieve, *_bytes_and_bits(keys[order], len(sieve)))
        return cls(keys[order], rows[order].astype(np.int32), sieve)

    def _find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places in `keys` of those that the table has, and where their rows start."""
        places, bits = _bytes_and_bits(keys, len(self.sieve))
        asked = np.flatnonzero(self.sieve[places] & bits > 0)
        asked = asked[np.argsort(keys[asked])]  # searches in order miss the cache far less
        starts = np.minimum(np.searchsorted(self.keys, keys[asked]), len(self.keys) - 1)
        found = self.keys[starts] == keys[asked]
        return asked[found], starts[found]

    def rows_under(self, keys: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `most` rows for each key, in the order of `keys`: the key's place there, and the row."""
        found, starts = self._find(keys)
        stops = np.minimum(np.searchsorted(self.keys, keys[found], side="right"), starts + most)
        order = np.argsort(found)
        offsets, places = ranges(starts[order], stops[order])
        return found[order][owners_of(offsets)], self.rows[places]

    def first(self, keys: np.ndarray) -> np.ndarray:
        """Each key's first row, or -1."""
        rows = np.full(len(keys), -1, np.int32)
        found, starts = self._find(keys)
        rows[found] = self.rows[starts]
        return rows


def _bytes_and_bits(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each key's byte in a sieve whose size is a power of two, and a mask of its bit there."""
    openings = keys >> np.uint64(64 - (8 * size - 1).bit_length())
    return (openings >> 3).view(np.int64), np.uint8(1) << (openings.astype(np.uint8) & 7)


class PairArrays(NamedTuple):
    offsets: np.ndarray
    others: np.ndarray
    strengths: np.ndarray
