"""The truncated singular value decomposition X = U S V^H of a sparse real or complex matrix.

Write T for whichever of X and X^H is tall. The eigenvectors of T^H T are the singular vectors of the short
side, and the long side is T times those over S, which is computed only on request and a piece at a time.
T^H T squares the condition number, so the solver climbs a ladder until the k values are resolved: single
precision, double precision, then [[0, T], [T^H, 0]], whose eigenvalues are the singular values themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from eigenterm.numeric.eigen import SMALL, in_precision, safe_scale
from eigenterm.numeric.lanczos import DOUBLE, SINGLE, Eigenpairs, NotConverged, solve
from eigenterm.numeric.products import Threads, gram_product, open_threads, padded, product

PIECE_ROWS = 65_536
PROBE_SEED = 1991  # the probes must not repeat the solver's starting block


@dataclass(frozen=True)
class Svd:
    values: np.ndarray  # descending and positive
    residual: float  # the worst |T^H T v - s^2 v| / s^2
    tall: sparse.csr_array  # T / scale
    scale: float
    wide: bool  # whether T is X^H
    short_side: np.ndarray
    long_side: np.ndarray | None = None  # kept only when dividing by S would lose it

    def left(self) -> np.ndarray:
        """U, one vector per column."""
        return self.short_side if self.wide else self._whole_long_side()

    def right(self) -> np.ndarray:
        """V, one vector per column."""
        return self._whole_long_side() if self.wide else self.short_side

    def left_pieces(self) -> Iterator[np.ndarray]:
        """The rows of U in order, PIECE_ROWS at a time."""
        if self.wide:
            return (
                self.short_side[row : row + PIECE_ROWS] for row in range(0, len(self.short_side), PIECE_ROWS)
            )
        return self._long_pieces(PIECE_ROWS)

    def _whole_long_side(self) -> np.ndarray:
        (whole,) = self._long_pieces(self.tall.shape[0])
        return whole

    def _long_pieces(self, rows: int) -> Iterator[np.ndarray]:
        if self.long_side is not None:
            yield from np.split(self.long_side, range(rows, len(self.long_side), rows))
            return
        scaled = padded(self.short_side / (self.values / self.scale).astype(self.short_side.real.dtype))
        with open_threads() as threads:
            for row in range(0, self.tall.shape[0], rows):
                yield product(self.tall, scaled, threads, slice(row, row + rows))[:, : len(self.values)]


def truncated_svd(matrix: sparse.sparray | np.ndarray, k: int, seed: int = 0, zero: float = 1e-11) -> Svd:
    """The k largest singular triplets, or as many as the matrix's rank allows.

    Values below `zero` times the largest count as zero. Signs and phases are fixed by the vectors' largest
    entries. A wide matrix is read quickest as CSC, and a tall one as CSR.
    """
    wide = matrix.shape[0] <= matrix.shape[1]
    tall = sparse.csr_array(matrix.T).conj(copy=False) if wide else sparse.csr_array(matrix)
    size, scale = tall.shape[1], safe_scale(tall)
    with open_threads() as threads:
        for precision in (SINGLE, DOUBLE) if size > SMALL else (DOUBLE,):
            scaled = in_precision(tall, precision, scale)
            pairs = solve(
                partial(gram_product, scaled, threads=threads), size, k, tall.dtype, precision, threads, seed
            )
            rank = pairs.count_above(max(precision.floor, zero**2))
            if pairs.resolves(precision) or (
                precision is DOUBLE
                and pairs.meets(DOUBLE)
                and _left_over(scaled, pairs, rank, threads) <= zero
            ):
                values = np.sqrt(pairs.values[:rank]) * scale
                return Svd(values, pairs.residual, scaled, scale, wide, pairs.vectors[:, :rank])
        pairs = _solve_augmented(scaled, min(k, size), threads, seed)
    rank = int((pairs.values > zero * pairs.norm).sum())
    long_side, short_side = np.split(pairs.vectors[:, :rank], [tall.shape[0]])
    long_side, short_side = (side / np.linalg.norm(side, axis=0) for side in (long_side, short_side))
    return Svd(pairs.values[:rank] * scale, pairs.residual, scaled, scale, wide, short_side, long_side)


def _left_over(tall: sparse.csr_array, pairs: Eigenpairs, rank: int, threads: Threads) -> float:
    """The share of the matrix's norm that the first `rank` vectors miss, judged by random probes."""
    vectors = pairs.vectors[:, :rank]
    probes = np.random.default_rng(PROBE_SEED).standard_normal((len(vectors), 16)).astype(vectors.dtype)
    probes -= vectors @ (vectors.conj().T @ probes)
    return float(np.linalg.norm(product(tall, probes, threads), axis=0).mean() / np.sqrt(pairs.norm or 1))


def _solve_augmented(tall: sparse.csr_array, k: int, threads: Threads, seed: int) -> Eigenpairs:
    both = sparse.block_array([[None, tall], [tall.T.conj(), None]], format="csr")
    pairs = solve(
        partial(product, both, threads=threads), both.shape[0], k, tall.dtype, DOUBLE, threads, seed
    )
    if not pairs.meets(DOUBLE):
        raise NotConverged(pairs.residual)
    return pairs
