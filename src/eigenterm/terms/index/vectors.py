"""Word vectors from the latent space, at a byte a dimension."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numba import njit

from eigenterm.files.arrays import load_array
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.terms.index.hashing import latent_features

WORDS_AT_ONCE = 1 << 14


def quantise(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of int8, and the factor that restores each."""
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / np.float32(127)
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


@njit(cache=True, nogil=True)
def weighted_sums(
    offsets: np.ndarray, rows: np.ndarray, weights: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    """A CSR matrix times `vectors`. SciPy's product is slower, and would copy vectors of int8 as floats."""
    sums = np.zeros((len(offsets) - 1, vectors.shape[1]), np.float32)
    for owner in range(len(sums)):
        total = sums[owner]
        for at in range(offsets[owner], offsets[owner + 1]):
            weight, vector = weights[at], vectors[rows[at]]
            for column in range(len(total)):
                total[column] += weight * np.float32(vector[column])
    return sums


@dataclass(frozen=True)
class LatentFacts(Facts):
    training_names: int
    steps: int
    features: int


class LatentSpace(StageFolder[LatentFacts]):
    stage = "latent_space"
    facts_type = LatentFacts
    latent_space = TableFile()  # the loss at each step

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._rows = load_array(folder, "feature_vectors")
        self._scales = load_array(folder, "feature_scales")

    def word_vectors(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The quantised vector of any word, seen before or not."""
        vectors = np.empty((len(words), self._rows.shape[1]), np.int8)
        scales = np.empty(len(words), np.float32)
        for start in range(0, len(words), WORDS_AT_ONCE):
            part = slice(start, start + WORDS_AT_ONCE)
            offsets, features = latent_features(words[part], len(self._rows))
            sums = weighted_sums(offsets, features, self._scales[features], self._rows)
            vectors[part], scales[part] = quantise(sums)
        return vectors, scales
