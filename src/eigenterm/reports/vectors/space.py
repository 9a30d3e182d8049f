"""Texts as vectors: the weights of their words, beside a point in the latent space of word vectors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from eigenterm.files.arrays import load_array, save_arrays

TINY = 1e-6  # a length below this is rounding noise
DENSE_ROWS = 256
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")
Rows = np.ndarray | slice | list[int]


@dataclass(frozen=True)
class Vectors:
    """One row per text. Each row of `words`, `latent` and `pairs` has unit length, or is zero."""

    words: sp.csr_array
    latent: np.ndarray
    scale: np.ndarray  # latent = scale * (words @ word_vectors) - a multiple of the centre
    pairs: sp.csr_array  # of neighbouring words; only descriptions have any

    def __len__(self) -> int:
        return len(self.latent)

    def __getitem__(self, rows: Rows) -> "Vectors":
        return Vectors(self.words[rows], self.latent[rows], self.scale[rows], self.pairs[rows])

    @property
    def has_words(self) -> np.ndarray:
        return np.diff(self.words.indptr) > 0

    def join(self, other: "Vectors") -> "Vectors":
        words = sp.vstack([self.words, other.words], format="csr")
        more_pairs = other.pairs if other.pairs.nnz else _no_pairs(len(other), self.pairs.shape[1])
        pairs = sp.vstack([self.pairs, more_pairs], format="csr")
        return Vectors(
            words, np.vstack([self.latent, other.latent]), np.append(self.scale, other.scale), pairs
        )

    def mean(self) -> "Vectors":
        shares = np.full((1, len(self)), 1 / max(len(self), 1), np.float32)
        words, pairs = sp.csr_array(shares @ self.words), sp.csr_array(shares @ self.pairs)
        return Vectors(words, shares @ self.latent, shares @ self.scale, pairs)

    def similarities(self, others: "Vectors", latent_share: float) -> np.ndarray:
        """For each row and each of the others, the mix of the two cosines."""
        mixed = latent_share * (self.latent @ others.latent.T)
        if latent_share < 1:
            mixed += (1 - latent_share) * _dot_products(self.words, others.words)
        return mixed

    def save(self, folder: Path, view: str) -> None:
        save_sparse(folder, f"{view}.words", self.words)
        save_arrays(folder, **{f"{view}.latent": self.latent, f"{view}.scale": self.scale})

    @classmethod
    def open(cls, folder: Path, view: str, pairs: sp.csr_array | None = None) -> Self:
        latent, scale = (load_array(folder, f"{view}.{name}") for name in ("latent", "scale"))
        pairs = _no_pairs(len(latent)) if pairs is None else pairs
        return cls(load_sparse(folder, f"{view}.words"), latent, scale, pairs)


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
        return Vectors(words, latent, scale * _to_unit_length(latent), _no_pairs(len(latent)))

    def through_latent(self, direction: np.ndarray) -> np.ndarray:
        """For every word, how far its vector goes in a latent direction."""
        return np.pad(self.word_vectors @ direction, (0, len(self.idf) - len(self.word_vectors)))

    def save(self, folder: Path, view: str) -> None:
        parts = {"idf": self.idf, "centre": self.centre, "log_counts": np.array([self.log_counts])}
        save_arrays(folder, **{f"{view}.{name}": array for name, array in parts.items()})

    @classmethod
    def open(cls, folder: Path, view: str) -> Self:
        idf, centre, logs = (load_array(folder, f"{view}.{name}") for name in ("idf", "centre", "log_counts"))
        return cls(load_array(folder, "word_vectors"), idf, centre, bool(logs[0]))


def save_sparse(folder: Path, name: str, matrix: sp.csr_array) -> None:
    save_arrays(folder, **{f"{name}.{part}": np.asarray(getattr(matrix, part)) for part in _SPARSE_PARTS})


def load_sparse(folder: Path, name: str) -> sp.csr_array:
    *parts, shape = (load_array(folder, f"{name}.{part}") for part in _SPARSE_PARTS)
    return sp.csr_array(tuple(parts), tuple(shape))


def _dot_products(rows: sp.csr_array, others: sp.csr_array) -> np.ndarray:
    """The fewer rows are made dense in the words that they use, as a sparse product is slower."""
    if rows.shape[0] < others.shape[0]:
        return _dot_products(others, rows).T
    products = np.empty((rows.shape[0], others.shape[0]), np.result_type(rows.dtype, others.dtype))
    for start in range(0, others.shape[0], DENSE_ROWS):
        few = others[start : start + DENSE_ROWS]
        used = np.unique(few.indices)
        products[:, start : start + DENSE_ROWS] = rows[:, used] @ few[:, used].T.toarray(order="C")
    return products


def _no_pairs(rows: int, columns: int = 0) -> sp.csr_array:
    return sp.csr_array((rows, columns), dtype=np.float32)


def as_lists(matrix: np.ndarray) -> pa.Array:
    """The rows of a matrix as an Arrow column."""
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())


def _to_unit_length(matrix: np.ndarray) -> np.ndarray:
    """Scale the rows in place, and return the factors."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    factors = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > TINY)
    matrix *= factors[:, None]
    return factors
