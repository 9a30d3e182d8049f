"""Texts as vectors: the weights of their words, beside a point in the latent space of word vectors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from eigenterm.files.arrays import load_array, save_arrays

TINY = 1e-6  # a length below this is rounding noise
Rows = np.ndarray | slice | list[int]


@dataclass(frozen=True)
class Vectors:
    """One row per text. Each row of `words` and of `latent` has unit length, or is zero."""

    words: sp.csr_array
    latent: np.ndarray
    scale: np.ndarray  # latent = scale * (words @ word_vectors) - a multiple of the centre

    def __len__(self) -> int:
        return len(self.latent)

    def __getitem__(self, rows: Rows) -> "Vectors":
        return Vectors(self.words[rows], self.latent[rows], self.scale[rows])

    @property
    def has_words(self) -> np.ndarray:
        return np.diff(self.words.indptr) > 0

    def join(self, other: "Vectors") -> "Vectors":
        words = sp.vstack([self.words, other.words], format="csr")
        return Vectors(words, np.vstack([self.latent, other.latent]), np.append(self.scale, other.scale))

    def mean(self) -> "Vectors":
        weights = np.full((1, len(self)), 1 / max(len(self), 1), np.float32)
        return Vectors(sp.csr_array(weights @ self.words), weights @ self.latent, weights @ self.scale)

    def similarities(self, others: "Vectors", latent_share: float) -> np.ndarray:
        """For each row and each of the others, the mix of the two cosines."""
        mixed = latent_share * (self.latent @ others.latent.T)
        if latent_share < 1:
            mixed += (1 - latent_share) * (self.words @ others.words.T).toarray()
        return mixed

    def save(self, folder: Path, view: str) -> None:
        parts = [self.words.data, self.words.indices, self.words.indptr, self.latent, self.scale]
        save_arrays(folder, **{f"{view}.{name}": array for name, array in zip(_PARTS, parts, strict=True)})

    @classmethod
    def open(cls, folder: Path, view: str, width: int) -> Self:
        *words, latent, scale = (load_array(folder, f"{view}.{name}") for name in _PARTS)
        return cls(sp.csr_array(tuple(words), (len(latent), width)), latent, scale)


_PARTS = ("weights", "word_ids", "offsets", "latent", "scale")


@dataclass(frozen=True)
class Space:
    """What turns word counts into vectors."""

    word_vectors: np.ndarray  # of the first, most frequent words
    idf: np.ndarray  # of every word; all ones under tf weighting
    centre: np.ndarray
    log_counts: bool

    def weigh(self, counts: sp.csr_array) -> sp.csr_array:
        weights = (1 + np.log(counts.data) if self.log_counts else counts.data) * self.idf[counts.indices]
        squares = sp.csr_array((weights**2, counts.indices, counts.indptr), counts.shape)
        weights /= np.repeat(np.sqrt(squares.sum(axis=1)), np.diff(counts.indptr))
        return sp.csr_array((weights, counts.indices, counts.indptr), counts.shape)

    def embed(self, counts: sp.csr_array) -> Vectors:
        words = self.weigh(counts)
        latent = words[:, : len(self.word_vectors)] @ self.word_vectors
        scale = _to_unit_length(latent)
        np.subtract(latent, self.centre, out=latent, where=scale[:, None] > 0)
        return Vectors(words, latent, scale * _to_unit_length(latent))

    def through_latent(self, direction: np.ndarray) -> np.ndarray:
        """For every word, how far its vector goes in a latent direction."""
        return np.pad(self.word_vectors @ direction, (0, len(self.idf) - len(self.word_vectors)))

    def save(self, folder: Path, view: str) -> None:
        np.savez(folder / f"{view}.space.npz", idf=self.idf, centre=self.centre, log_counts=self.log_counts)

    @classmethod
    def open(cls, folder: Path, view: str) -> Self:
        with np.load(folder / f"{view}.space.npz") as saved:
            parts = saved["idf"], saved["centre"], bool(saved["log_counts"])
        return cls(load_array(folder, "word_vectors"), *parts)


def as_lists(matrix: np.ndarray) -> pa.Array:
    """The rows of a matrix as an Arrow column."""
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())


def _to_unit_length(matrix: np.ndarray) -> np.ndarray:
    """Scale the rows in place, and return the factors."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    factors = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > TINY)
    matrix *= factors[:, None]
    return factors
