"""The arrays of the `name_index` stage. Each is `<prefix>_<field>.npy`."""

from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import owners_of, ranges

# The bits of a name's flags
PREFERRED, ACRONYM, INEXACT, BORROWED, EXAMPLE = 1, 2, 4, 8, 16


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

    @classmethod
    def of(cls, keys: np.ndarray, rows: np.ndarray) -> "Keys":
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], rows[order].astype(np.int32))

    def _starts(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each key's rows start, and whether it has any."""
        order = np.argsort(keys)  # searches in order miss the cache far less
        starts = np.empty(len(keys), np.int64)
        starts[order] = np.minimum(np.searchsorted(self.keys, keys[order]), len(self.keys) - 1)
        return starts, self.keys[starts] == keys

    def rows_under(self, keys: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `most` rows for each key: the key's place in `keys`, and the row."""
        starts, found = self._starts(keys)
        stops = np.searchsorted(self.keys, keys[found], side="right")
        offsets, places = ranges(starts[found], np.minimum(stops, starts[found] + most))
        return np.flatnonzero(found)[owners_of(offsets)], self.rows[places]

    def first(self, keys: np.ndarray) -> np.ndarray:
        """Each key's first row, or -1."""
        starts, found = self._starts(keys)
        return np.where(found, self.rows[starts], -1)


class PairArrays(NamedTuple):
    offsets: np.ndarray
    others: np.ndarray
    strengths: np.ndarray
