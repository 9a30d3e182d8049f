"""An orthonormal basis that grows by blocks, with its dense products spread over threads."""

import numpy as np
from scipy import linalg

from eigenterm.numeric.products import Threads

ROTATION_ROWS = 4096


class Basis:
    def __init__(self, length: int, capacity: int, dtype: np.dtype, threads: Threads, seed: int) -> None:
        # One vector a row, so that capacity which is never used is never touched.
        self._rows = np.empty((capacity, length), dtype)
        self._threads = threads
        self._random = np.random.default_rng(seed)
        self._length, self._dtype = length, dtype
        self.size = 0

    def random_block(self, width: int) -> np.ndarray:
        return self._random.standard_normal((self._length, width), np.float32).astype(self._dtype)

    def extend(self, block: np.ndarray, recent: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """Append what is new in `block`, and return the orthonormal `new` and the block's coefficients.

        block = [basis, new] @ coefficients. Its large components must lie along the vectors from `recent`
        on; these go first, so that one pass over the whole basis is nearly always enough. A direction that is
        no longer than `noise` is replaced by a random one with a zero coefficient.
        """
        width = block.shape[1]
        coefficients = np.zeros((self.size + width, width), self._dtype)
        coefficients[recent : self.size] = self._remove(block, recent)
        block, triangle = self._orthonormalise(block, noise)
        while True:
            coefficients[: self.size] += self._remove(block, 0) @ triangle
            block, correction = self._orthonormalise(block, float(np.finfo(self._dtype).eps))
            triangle = correction @ triangle
            if linalg.svdvals(correction)[-1] > 0.5:  # little cancelled, so the pass was accurate
                break
        coefficients[self.size :] = triangle
        self.append(block)
        return block, coefficients

    def append(self, block: np.ndarray) -> None:
        target = self._rows[self.size : self.size + block.shape[1]]
        self._threads.over(lambda part: np.copyto(target[:, part], block[part].T), self._length)
        self.size += block.shape[1]

    def rotate(self, mixtures: np.ndarray) -> np.ndarray:
        """Replace the basis in place by one combination of its vectors per column, and return those."""
        used, self.size = mixtures.shape

        def rotate_part(part: slice) -> None:
            for start in range(part.start, part.stop, ROTATION_ROWS):
                piece = self._rows[:, start : min(start + ROTATION_ROWS, part.stop)]
                piece[: self.size] = mixtures.T @ piece[:used]

        self._threads.over(rotate_part, self._length)
        return self._rows[: self.size].T

    def _remove(self, block: np.ndarray, first: int) -> np.ndarray:
        """Subtract from `block` its components along the vectors from `first` on, and return them."""
        rows = self._rows[first : self.size]
        components = self._inner(rows, block)
        self._threads.over(
            lambda part: np.subtract(block[part], rows[:, part].T @ components, out=block[part]), self._length
        )
        return components

    def _inner(self, rows: np.ndarray, block: np.ndarray) -> np.ndarray:
        """conj(rows) @ block, without a conjugated copy of the rows."""
        return np.sum(
            self._threads.over(lambda part: rows[:, part] @ block[part].conj(), self._length), 0
        ).conj()

    def _orthonormalise(self, block: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """block = new @ factor: from the Gram matrix when that is safe, else by pivoted Householder QR."""
        squares, axes = linalg.eigh(self._inner(block.T, block))
        if squares[0] > max(1e3 * np.finfo(self._dtype).eps * squares[-1], noise**2):
            lengths, new = np.sqrt(squares), np.empty(block.shape, self._dtype)
            self._threads.over(
                lambda part: np.matmul(block[part], axes / lengths, out=new[part]), self._length
            )
            return new, (axes * lengths).conj().T
        new, triangle, order = linalg.qr(block, mode="economic", pivoting=True)
        lost = np.abs(triangle.diagonal()) <= noise
        new[:, lost] = self.random_block(lost.sum()) / np.sqrt(self._length)
        triangle[lost] = 0
        return np.ascontiguousarray(new), triangle[:, np.argsort(order)]
