"""A hash index over the sorted keys of a count table, where a key is a pair of 32-bit numbers.

A slot is four bytes: a row number, and in the bits that it leaves free a tag from the key's hash, which
rules out most wrong rows unread. Look-ups go in batches, so that their cache misses overlap.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from llvmlite import ir
from numba import njit, types, uint64
from numba.extending import intrinsic

from eigenterm.files.arrays import pieces_of, read_only

MAX_ROWS = (1 << 31) - 1
_SLOTS_PER_ROW = 1.75
_BATCH = 64
_MIX = 0x9E3779B97F4A7C15


def pack(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The keys of those pairs in which neither number is negative."""
    return _pack(read_only(firsts), read_only(seconds))


def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


class PairIndex(NamedTuple):
    keys: np.ndarray
    slots: np.ndarray

    @classmethod
    def build(cls, keys: np.ndarray) -> Self:
        slots = np.zeros(int(len(keys) * _SLOTS_PER_ROW) + 2, np.uint32)
        for first, piece in pieces_of(keys):
            _insert(read_only(piece), first, _row_mask(keys), slots)
        return cls(keys, slots)

    def find(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Each pair's row, or -1. A pair whose first number is negative is never there."""
        return _find(*map(read_only, (firsts, seconds, self.keys, self.slots)), _row_mask(self.keys))


def _row_mask(keys: np.ndarray) -> int:
    return (1 << len(keys).bit_length()) - 1


@intrinsic
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        builder.call(function, [address, number(0), number(3), number(1)])  # for reading, keep, data
        return context.get_dummy_value()

    return types.void(array, index), generate


@njit(inline="always")
def _place(key: int, size: int, row_mask: int) -> tuple[int, int]:
    """A key's first slot, and its tag."""
    mixed = key * uint64(_MIX)
    mixed = (mixed ^ mixed >> uint64(32)) * uint64(_MIX)
    return (mixed >> uint64(32)) * size >> uint64(32), mixed & (uint64(0xFFFFFFFF) ^ row_mask)


@njit(cache=True, nogil=True)
def _pack(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    keys, written = np.empty(len(firsts), np.uint64), 0
    for i in range(len(firsts)):
        keys[uint64(written)] = uint64(firsts[i]) << uint64(32) | uint64(seconds[i])
        written += (firsts[i] | seconds[i]) >= 0
    return keys[:written]


@njit(cache=True, nogil=True)
def _insert(keys: np.ndarray, first_row: int, row_mask: int, slots: np.ndarray) -> None:
    size, mask, one = uint64(len(slots)), uint64(row_mask), uint64(1)
    for i in range(len(keys)):
        if i + _BATCH < len(keys):
            _prefetch(slots, _place(keys[i + _BATCH], size, mask)[0])
        slot, tag = _place(keys[i], size, mask)
        while slots[slot] != 0:
            slot = slot + one if slot + one < size else uint64(0)
        slots[slot] = tag | uint64(first_row + i + 1)


@njit(cache=True, nogil=True)
def _find(
    firsts: np.ndarray, seconds: np.ndarray, keys: np.ndarray, slots: np.ndarray, row_mask: int
) -> np.ndarray:
    size, mask, one = uint64(len(slots)), uint64(row_mask), uint64(1)
    rows = np.empty(len(firsts), np.int32)
    wanted, places = np.empty(_BATCH, np.uint64), np.empty(_BATCH, np.uint64)
    tags = np.empty(_BATCH, np.uint64)
    for start in range(0, len(firsts), _BATCH):
        count = _BATCH if start + _BATCH < len(firsts) else len(firsts) - start
        for i in range(count):
            at = uint64(start + i)
            # Every hopeless pair asks for the same absent key, whose slot stays in the cache.
            wanted[i] = (
                uint64(firsts[at]) << uint64(32) | uint64(seconds[at]) if firsts[at] >= 0 else ~uint64(0)
            )
            places[i], tags[i] = _place(wanted[i], size, mask)
            _prefetch(slots, places[i])
        for i in range(count):
            slot = places[i]
            while slots[slot] != 0 and uint64(slots[slot]) & ~mask != tags[i]:
                slot = slot + one if slot + one < size else uint64(0)
            places[i] = slot
            _prefetch(keys, uint64(slots[slot]) & mask)
        for i in range(count):
            slot = places[i]
            while slots[slot] != 0 and keys[(uint64(slots[slot]) & mask) - one] != wanted[i]:
                slot = slot + one if slot + one < size else uint64(0)
            rows[uint64(start + i)] = np.int64(uint64(slots[slot]) & mask) - 1
    return rows
