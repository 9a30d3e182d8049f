"""Compiled products of a CSR matrix with a block of vectors, real or complex.

Each stored entry meets 16 vectors at once. Left to itself numba keeps those 16 sums in memory, as it cannot
rule out aliasing, so they have a type of their own here that LLVM keeps in whatever SIMD registers exist.
The types share this file with the kernels because numba's cache watches one file only.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types, uint64
from numba.extending import intrinsic, models, register_model

LANES = 16


class Lanes(types.Type):
    """16 neighbouring numbers of an array's row. Complex ones alternate real and imaginary parts."""

    def __init__(self, number: Any) -> None:
        self.complex = isinstance(number, types.Complex)
        self.bits = number.bitwidth // (2 if self.complex else 1)
        part = ir.FloatType() if self.bits == 32 else ir.DoubleType()
        self.vector = ir.VectorType(part, LANES * (2 if self.complex else 1))
        super().__init__(name=f"Lanes({number})")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    data = context.make_array(array_type)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), Lanes(array_type.dtype).vector.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(
        first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
    )


@intrinsic
def _zeros(_: Any, array: Any) -> Any:
    lanes = Lanes(array.dtype)
    return lanes(array), lambda *_: ir.Constant(lanes.vector, None)


@intrinsic
def _load(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Lanes(array.dtype)(array, types.uint64), generate


@intrinsic
def _store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.uint64, lanes), generate


@intrinsic
def _add_scaled(_: Any, total: Any, number: Any, lanes: Any) -> Any:
    """total + number * lanes"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, factor, values = arguments
        count = lanes.vector.count

        def add(sums: Any, factor: Any, values: Any) -> Any:
            first = builder.insert_element(ir.Constant(lanes.vector, None), factor, ir.IntType(32)(0))
            spread = _shuffle(builder, first, first, [0] * count)
            return builder.fadd(sums, builder.fmul(spread, values, flags=["contract"]), flags=["contract"])

        if not lanes.complex:
            return add(sums, factor, values)
        swapped = [place - 1 if place % 2 else count + place + 1 for place in range(count)]
        times_i = _shuffle(builder, values, builder.fneg(values), swapped)
        real, imaginary = builder.extract_value(factor, 0), builder.extract_value(factor, 1)
        return add(add(sums, real, values), imaginary, times_i)

    return total(total, number, lanes), generate


@njit(cache=True, nogil=True)
def multiply(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, x: np.ndarray, out: np.ndarray
) -> None:
    """out = A x. Both are contiguous, and their width is a multiple of LANES."""
    width = uint64(x.shape[1])
    for row in range(len(offsets) - 1):
        for panel in range(0, x.shape[1], LANES):
            sums = _zeros(x)
            for entry in range(uint64(offsets[row]), uint64(offsets[row + 1])):
                sums = _add_scaled(
                    sums, values[entry], _load(x, uint64(columns[entry]) * width + uint64(panel))
                )
            _store(out, uint64(row) * width + uint64(panel), sums)


@njit(cache=True, nogil=True)
def add_gram_product(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, x: np.ndarray, out: np.ndarray
) -> None:
    """out += A^H A x in one pass over A, so that A x is never stored. Both are contiguous and LANES wide."""
    for row in range(len(offsets) - 1):
        start, stop = uint64(offsets[row]), uint64(offsets[row + 1])
        sums = _zeros(x)
        for entry in range(start, stop):
            sums = _add_scaled(sums, values[entry], _load(x, uint64(columns[entry]) * uint64(LANES)))
        for entry in range(start, stop):
            place = uint64(columns[entry]) * uint64(LANES)
            _store(out, place, _add_scaled(_load(out, place), values[entry].conjugate(), sums))
