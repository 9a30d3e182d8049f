"""The arrays of the `name_index` stage. Each is `<prefix>_<field>.npy`."""

from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from eigenterm.files.arrays import load_array, save_arrays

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

    def spans(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each key's rows start and stop in `rows`."""
        order = np.argsort(keys)  # searches in order miss the cache far less
        starts = np.empty(len(keys), np.int64)
        starts[order] = np.searchsorted(self.keys, keys[order])
        found = np.flatnonzero(self.keys[np.minimum(starts, len(self.keys) - 1)] == keys)
        stops = starts.copy()
        stops[found] = np.searchsorted(self.keys, keys[found], side="right")
        return starts, stops

    def first(self, keys: np.ndarray) -> np.ndarray:
        """Each key's first row, or -1."""
        starts, stops = self.spans(keys)
        return np.where(stops > starts, self.rows[np.minimum(starts, len(self.keys) - 1)], -1)


class Pairs(NamedTuple):
    offsets: np.ndarray
    others: np.ndarray
    strengths: np.ndarray


Layout = TypeVar("Layout", WordArrays, NameArrays, Keys, Pairs)


def save(folder: Path, prefix: str, arrays: Layout) -> None:
    save_arrays(folder, **{f"{prefix}_{field}": array for field, array in arrays._asdict().items()})


def load(folder: Path, prefix: str, layout: type[Layout]) -> Layout:
    return layout(*(load_array(folder, f"{prefix}_{field}") for field in layout._fields))
