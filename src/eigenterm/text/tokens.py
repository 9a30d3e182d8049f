"""From UTF-8 bytes to word ids in one pass.

The kernel knows only bytes: a table says which of them separate words and folds the case of the rest.
Whatever needs Unicode or a lexicon is a `Rule.rewrite` of the distinct words, which are few.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import int64, njit, uint64

from eigenterm.files.arrays import read_only
from eigenterm.numeric.ragged import row_sums

# Each byte's replacement inside a word, or 0 for a separator.
WHITE_SPACE = bytes(byte if byte > 32 else 0 for byte in range(256))
LOWER_WHITE_SPACE = WHITE_SPACE.lower()
LOWER_ALPHANUMERIC = bytes(byte if byte > 127 or chr(byte).isalnum() else 0 for byte in range(256)).lower()

_MIX = 0x9E3779B97F4A7C15
_EXACT_BYTES = 16  # words up to this long are their own 128-bit key


@dataclass(frozen=True)
class Rule:
    """How to cut text. `rewrite` turns each distinct piece into a text of none, one or several words."""

    fold: bytes
    rewrite: Callable[[pa.Array], pa.Array]


class Documents(NamedTuple):
    """Document i is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: np.ndarray
    offsets: np.ndarray

    def to_arrow(self) -> pa.Array:
        return pa.ListArray.from_arrays(pa.array(self.offsets, pa.int32()), self.ids)

    def take(self, rows: np.ndarray) -> "Documents":
        return replace_ids(Documents(np.asarray(rows, np.int32), np.arange(len(rows) + 1)), self)

    def keep(self, kept: np.ndarray) -> "Documents":
        """The same documents, with only the words at the positions where the mask is true."""
        return Documents(self.ids[kept], np.append(0, np.cumsum(kept))[self.offsets])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each document, the sum of the values at its positions."""
        return row_sums(self.offsets, values.astype(np.float64, copy=False))

    @classmethod
    def from_arrow(cls, lists: pa.Array) -> "Documents":
        offsets = lists.offsets.to_numpy().astype(np.int64)
        return cls(lists.flatten().to_numpy(), offsets - offsets[0])


class WordTable:
    """Numbers distinct words in order of first appearance, and grows as needed."""

    def __init__(self, capacity: int = 1 << 12) -> None:
        self._size = 0
        self._letters = np.empty(0, np.uint8)
        self._starts = np.zeros(1, np.int64)
        self._reserve(capacity)

    @classmethod
    def of(cls, words: pa.Array) -> "WordTable":
        """A table that numbers distinct words, which hold no white space, in the order given."""
        table = cls(len(words) + 1)
        table.add(words)
        return table

    def __len__(self) -> int:
        return self._size

    def words(self) -> pa.Array:
        starts = self._starts[: self._size + 1].copy()
        letters = self._letters[: starts[-1]].copy()
        return pa.LargeStringArray.from_buffers(self._size, pa.py_buffer(starts), pa.py_buffer(letters))

    def add(self, texts: pa.Array, fold: bytes = WHITE_SPACE) -> Documents:
        """The ids of the texts' words, numbering the new ones."""
        return self._encode(texts, fold, grow=True)

    def find(self, texts: pa.Array, fold: bytes = WHITE_SPACE) -> Documents:
        """The ids of the texts' words, with -1 for unknown ones. Threads may share a table for this."""
        return self._encode(texts, fold, grow=False)

    def _reserve(self, capacity: int) -> None:
        known = self.words()
        self._size = 0
        self._slots = np.zeros(1 << (2 * capacity).bit_length(), np.uint32)
        self._keys = np.empty((capacity, 2), np.uint64)
        self._starts = np.zeros(capacity + 1, np.int64)
        if len(known):
            self.add(known)

    def _encode(self, texts: pa.Array, fold: bytes, grow: bool) -> Documents:
        data, bounds = text_buffers(texts)
        length, used = int(bounds[-1] - bounds[0]), self._starts[self._size]
        if grow and used + length > len(self._letters):
            letters = np.empty(2 * used + length, np.uint8)
            letters[:used] = self._letters[:used]
            self._letters = letters
        ids = np.empty((length + len(bounds)) // 2, np.int32)
        offsets = np.zeros(len(bounds), np.int64)
        table = np.frombuffer(fold, np.uint8)
        place = (0, int(bounds[0]), 0)
        while True:
            *stopped, size = _scan(
                data, bounds, table, self._slots, self._keys, self._starts, self._letters,
                self._size, grow, ids, offsets, *place,
            )  # fmt: skip
            place, self._size = tuple(stopped), size
            if place[0] == len(texts):
                return Documents(ids[: place[2]], offsets)
            self._reserve(4 * size + 3)


def tokenise(texts: pa.Array | pa.ChunkedArray, rule: Rule) -> tuple[pa.Array, Documents]:
    """The texts' distinct words, and each text as indices into them. A null text has no words."""
    pieces, documents = _cut(texts, rule)
    rewritten = rule.rewrite(pieces)
    if rewritten is pieces:
        return pieces, documents
    table = WordTable(len(pieces) + 64)
    parts = table.add(rewritten)
    return table.words(), replace_ids(documents, parts)


def look_up(texts: pa.Array, rule: Rule, table: WordTable) -> tuple[Documents, np.ndarray]:
    """The texts in word ids of their own, and each such id's number in the table, or -1."""
    pieces, documents = _cut(texts, rule)
    numbers, offsets = table.find(rule.rewrite(pieces))
    if (np.diff(offsets) == 1).all():
        return documents, numbers
    return replace_ids(documents, Documents(np.arange(len(numbers), dtype=np.int32), offsets)), numbers


def replace_ids(documents: Documents, parts: Documents) -> Documents:
    """Replace each id by the document of that number in `parts`."""
    return Documents(*_replace(*map(read_only, (*documents, *parts))))


def rewrite_non_ascii(pieces: pa.Array, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply a costly rewrite only to the pieces that the byte table could not finish."""
    chosen = pc.invert(pc.string_is_ascii(pieces))
    if not chosen.true_count:
        return pieces
    return pc.replace_with_mask(pieces, chosen, rewrite(pieces.filter(chosen)).cast(pieces.type))


def split_lines(block: bytes) -> pa.Array:
    """The lines of valid UTF-8, with their line ends, as a view of the block."""
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
    bounds = np.concatenate([[0], ends[ends < len(block)], [len(block)]]) if block else np.zeros(1, np.int64)
    return pa.LargeStringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(block))


def _cut(texts: pa.Array | pa.ChunkedArray, rule: Rule) -> tuple[pa.Array, Documents]:
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.cast(pa.large_string()).combine_chunks()
    # Room for the distinct words of ordinary text, which grow about as the 0.7th power of its length.
    table = WordTable(int(3 * texts.nbytes**0.7) + 64)
    documents = table.add(texts, rule.fold)
    return table.words(), documents


def text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The texts' bytes, and the offsets between them."""
    texts = texts.cast(pa.large_string())
    _, bounds, data = (texts := texts.fill_null("") if texts.null_count else texts).buffers()
    letters = read_only(np.frombuffer(data or b"", np.uint8))
    if not len(texts):
        return letters, np.zeros(1, np.int64)
    return letters, np.frombuffer(bounds, np.int64, len(texts) + 1, 8 * texts.offset).copy()


@njit(cache=True, nogil=True)
def _scan(
    data: np.ndarray,
    bounds: np.ndarray,
    fold: np.ndarray,
    slots: np.ndarray,
    keys: np.ndarray,
    starts: np.ndarray,
    letters: np.ndarray,
    size: int,
    grow: bool,
    ids: np.ndarray,
    offsets: np.ndarray,
    document: int,
    position: int,
    written: int,
) -> tuple[int, int, int, int]:
    """Go on until the texts end or the table is full, and return the place to go on from.

    Indices are unsigned, which spares numba a test for negative ones.
    """
    one, mask, at = uint64(1), uint64(len(slots) - 1), uint64(position)
    while document < len(bounds) - 1:
        stop = uint64(bounds[document + 1])
        while at < stop:
            if fold[data[at]] == 0:
                at += one
                continue
            begin, low, high = at, uint64(0), uint64(0)
            while at < stop and fold[data[at]] != 0:
                high = high << uint64(8) | low >> uint64(56)
                low = low << uint64(8) | uint64(fold[data[at]])
                at += one
            length = at - begin
            if length > _EXACT_BYTES:
                for i in range(begin, at):
                    high = (high ^ uint64(fold[data[i]])) * uint64(_MIX)
                # No exact key ends in a zero byte.
                low = length << uint64(8)
            slot = (low ^ high * uint64(_MIX)) * uint64(_MIX)
            slot = ((slot ^ slot >> uint64(32)) * uint64(_MIX)) >> uint64(32) & mask
            found = -1
            while slots[slot] != 0:
                other = uint64(slots[slot]) - one
                if keys[other, 0] == low and keys[other, 1] == high:
                    same = True
                    if length > _EXACT_BYTES:
                        for i in range(length):
                            same &= letters[uint64(starts[other]) + i] == fold[data[begin + i]]
                    if same:
                        found = int64(other)
                        break
                slot = (slot + one) & mask
            if found < 0 and grow:
                if size == len(keys):
                    return document, int64(begin), written, size
                for i in range(length):
                    letters[uint64(starts[size]) + i] = fold[data[begin + i]]
                starts[size + 1] = starts[size] + int64(length)
                keys[size, 0], keys[size, 1] = low, high
                found = size
                size += 1
                slots[slot] = size
            ids[uint64(written)] = found
            written += 1
        document += 1
        offsets[document] = written
    return document, int64(at), written, size


@njit(cache=True, nogil=True)
def _replace(
    ids: np.ndarray, offsets: np.ndarray, parts: np.ndarray, part_offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    total = 0
    for i in range(len(ids)):
        total += part_offsets[uint64(ids[i] + 1)] - part_offsets[uint64(ids[i])]
    new_ids, new_offsets = np.empty(total, np.int32), np.empty(len(offsets), np.int64)
    written = new_offsets[0] = 0
    for document in range(len(offsets) - 1):
        for i in range(offsets[document], offsets[document + 1]):
            old = uint64(ids[uint64(i)])
            part, stop = part_offsets[old], part_offsets[old + uint64(1)]
            while part < stop:
                new_ids[uint64(written)] = parts[uint64(part)]
                written += 1
                part += 1
        new_offsets[document + 1] = written
    return new_ids, new_offsets
