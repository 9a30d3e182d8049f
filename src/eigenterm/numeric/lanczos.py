"""The one eigensolver: block Lanczos with full reorthogonalisation and thick restarts.

It finds the algebraically largest eigenpairs of a Hermitian operator, which `eigen` and `svd` supply.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.numeric.basis import Basis
from eigenterm.numeric.product_kernels import LANES
from eigenterm.numeric.products import Threads

Operator = Callable[[np.ndarray], np.ndarray]

BASIS_BYTES = 8 << 30  # past this the solver restarts sooner, down to a basis of 1.5 k vectors
MAX_RESTARTS = 200


class NotConverged(UserError):
    def __init__(self, residual: float) -> None:
        super().__init__(
            f"The decomposition did not converge (residual {residual:.1e}); try another rank or seed."
        )


@dataclass(frozen=True)
class Precision:
    """A pair has converged when |A v - value v| <= tolerance * max(|value|, floor * |A|).

    The error of a value is about the square of that. Below the floor, rounding hides a smaller residual.
    """

    real: type
    tolerance: float
    floor: float

    def dtype(self, of: np.dtype) -> np.dtype:
        return np.result_type(self.real, np.complex64) if of.kind == "c" else np.dtype(self.real)

    def scales(self, values: np.ndarray, norm: float) -> np.ndarray:
        return np.maximum(np.abs(values), max(self.floor * norm, np.finfo(float).tiny))


SINGLE = Precision(np.float32, tolerance=1e-3, floor=1e-5)
DOUBLE = Precision(np.float64, tolerance=1e-6, floor=1e-7)


@dataclass(frozen=True)
class Eigenpairs:
    values: np.ndarray  # descending
    vectors: np.ndarray  # one per column, its largest entry real and positive
    residual: float  # the worst |A v - value v| / |value|, measured on the vectors returned
    norm: float  # of the operator, estimated from below

    def meets(self, precision: Precision) -> bool:
        # The factor leaves room for rounding, which the estimate that stops the iteration does not see.
        return self.residual <= 2 * precision.tolerance

    def resolves(self, precision: Precision) -> bool:
        """Whether every value is accurate relative to its own size."""
        return self.meets(precision) and self.count_above(precision.floor) == len(self.values)

    def count_above(self, share: float) -> int:
        return int((np.abs(self.values) > share * self.norm).sum())


def solve(
    apply: Operator, size: int, k: int, kind: np.dtype, precision: Precision, threads: Threads, seed: int
) -> Eigenpairs:
    """The top min(k, size) pairs. `kind` tells a real operator from a complex one."""
    if k < 1:
        raise ValueError("Ask for at least one eigenpair.")
    dtype, k, width = precision.dtype(kind), min(k, size), LANES
    while size > 2 * k + 8 * width:
        values, vectors, norm = _iterate(apply, size, k, width, dtype, precision, threads, seed)
        if not _may_hide_copies(values, width, precision.tolerance * precision.scales(values, norm)):
            return _measure(apply, vectors, norm, precision, threads)
        width *= 2
    # The basis would span most of the space, so LAPACK is quicker.
    values, vectors = linalg.eigh(apply(np.eye(size, dtype=dtype)), driver="evd")
    return _measure(apply, vectors[:, ::-1][:, :k], np.abs(values).max(initial=0), precision, threads)


def _iterate(
    apply: Operator,
    size: int,
    k: int,
    width: int,
    dtype: np.dtype,
    precision: Precision,
    threads: Threads,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, float]:
    affordable = max(BASIS_BYTES // (size * dtype.itemsize), k + k // 2 + 4 * width)
    capacity = min(4 * k + 24 * width, affordable, size - width)
    basis = Basis(size, capacity, dtype, threads, seed)
    projected = np.zeros((capacity, capacity), dtype)  # basis^H A basis
    block, _ = basis.extend(basis.random_block(width), 0, 0)
    recent, restarts, norm, next_check = 0, 0, 0.0, 2 * k + 4 * width

    with progress.task("Decomposing") as advance:
        while True:
            used = basis.size
            block, coefficients = basis.extend(apply(block), recent, float(np.finfo(dtype).eps * norm))
            projected[:used, used - width : used] = coefficients[:used]
            recent, norm = used - width, max(norm, float(linalg.norm(coefficients, 2)))
            advance(1)
            full = basis.size + width > capacity
            if used < next_check and not full:
                continue

            values, mixtures = linalg.eigh(projected[:used, :used], lower=False, driver="evd")
            values, mixtures, norm = values[::-1], mixtures[:, ::-1], float(np.abs(values).max())
            residuals = linalg.norm(coefficients[used:] @ mixtures[-width:, :k], axis=0)
            residuals = residuals / precision.scales(values[:k].astype(float), norm)
            pending = int((residuals > precision.tolerance).sum())
            if not pending:
                return values[:k].astype(float), basis.rotate(mixtures[:, :k].copy()), norm
            # Pairs converge from the top down at a steady rate, and a check costs as much as several steps.
            next_check = used + min(max(2 * pending, 2 * width), k)
            if full:
                if (restarts := restarts + 1) > MAX_RESTARTS:
                    raise NotConverged(residuals.max())
                kept = k + (used - k) // 3
                basis.rotate(mixtures[:, :kept].copy())
                basis.append(block)
                projected[:kept, :kept] = np.diag(values[:kept])
                recent, next_check = 0, next_check - used + kept


def _may_hide_copies(values: np.ndarray, width: int, errors: np.ndarray) -> bool:
    """A block finds at most `width` copies of a value. More would matter unless it is also the last value."""
    if len(values) <= width:
        return False
    first, last, error = values[:-width], values[width - 1 : -1], errors[:-width]
    return bool(((first - last <= error) & (first - values[-1] > error / 100)).any())


def _measure(
    apply: Operator, vectors: np.ndarray, norm: float, precision: Precision, threads: Threads
) -> Eigenpairs:
    """Fix the phases, and take values and residuals from the operator itself, not from the recurrence."""
    size, k = vectors.shape
    values, residuals = np.empty(k), np.empty(k)
    rows = np.ascontiguousarray(vectors.T)

    def measure_panel(start: int, images: np.ndarray, part: slice) -> None:
        for index in range(part.start, part.stop):
            vector, image = rows[start + index], images[:, index].astype(np.result_type(images, float))
            sizes = np.abs(vector)
            # The first of the largest entries, so that rounding does not choose between equal ones.
            lead = np.argmax(sizes >= 0.99 * sizes.max())
            exact = vector.astype(image.dtype)
            values[start + index] = value = np.vdot(exact, image).real / np.vdot(exact, exact).real
            residuals[start + index] = np.linalg.norm(image - value * exact)
            vector *= sizes[lead] / vector[lead]

    for start in range(0, k, LANES):
        images = apply(rows[start : start + LANES].T)
        threads.over(partial(measure_panel, start, images), images.shape[1])
    order = np.argsort(-values, kind="stable")
    result = np.empty((size, k), rows.dtype)

    def transpose(part: slice) -> None:
        for start in range(part.start, part.stop, 512):
            piece = slice(start, min(start + 512, part.stop))
            result[piece] = rows[order, piece].T

    threads.over(transpose, size)
    residual = (residuals / precision.scales(values, norm)).max(initial=0)
    return Eigenpairs(values[order], result, float(residual), float(norm))
