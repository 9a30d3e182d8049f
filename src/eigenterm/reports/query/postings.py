"""A positional inverted index of some texts: for each word, where it stands."""

from bisect import bisect_left
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit, uint64

from eigenterm.files.arrays import read_only, view
from eigenterm.reports.query.phrases import Phrase, SoughtWord
from eigenterm.text.folding import fold_words
from eigenterm.text.tokens import LOWER_ALPHANUMERIC, Rule, rewrite_non_ascii, tokenise

PLAIN_WORDS = Rule(LOWER_ALPHANUMERIC, partial(rewrite_non_ascii, rewrite=fold_words))
BLOCK = 32


class Postings(NamedTuple):
    """Positions count words through all the texts, and skip one between texts so that no phrase spans two."""

    words: pa.Array  # sorted, so that the words with one prefix are neighbours
    word_starts: np.ndarray  # word w stands at `positions[word_starts[w]:word_starts[w + 1]]`
    positions: np.ndarray
    text_starts: np.ndarray  # the first position of each text, and then the end
    block_texts: np.ndarray  # the text at every BLOCK-th position

    @classmethod
    def of(cls, texts: pa.Array | pa.ChunkedArray) -> Self:
        words, (ids, offsets) = tokenise(texts, PLAIN_WORDS)
        order = view(pc.sort_indices(words))
        text_starts = offsets + np.arange(len(offsets))
        blocks_before = -(-text_starts // BLOCK)  # rounded up
        block_texts = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(blocks_before))
        arrays = *_sort_by_word(ids, offsets, order), text_starts, block_texts
        return cls(words.take(order), *map(read_only, arrays))

    def holding(self, phrase: Phrase) -> np.ndarray:
        """Whether each text holds the phrase."""
        ranges = self.word_starts[np.array([self.word_range(word) for word in phrase])]
        return _holding(self.positions, ranges, self.text_starts, self.block_texts)

    def word_range(self, sought: SoughtWord) -> tuple[int, int]:
        after = sought.text + ("\U0010ffff" if sought.is_prefix else " ")
        first = bisect_left(self.words, sought.text, key=str)
        return first, bisect_left(self.words, after, first, key=str)

    def to_arrow(self) -> pa.RecordBatch:
        """One row, with each array as a list."""
        lists = [pa.LargeListArray.from_arrays([0, len(array)], array) for array in self]
        return pa.record_batch(lists, names=self._fields)

    @classmethod
    def from_arrow(cls, batch: pa.RecordBatch) -> Self:
        words, *arrays = (column.values for column in batch.columns)
        return cls(words, *(read_only(view(array)) for array in arrays))


@njit(cache=True, nogil=True)
def _sort_by_word(ids: np.ndarray, offsets: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort of the positions, with the words in the given order."""
    next_place = np.zeros(len(order), np.uint32)
    for word in ids:
        next_place[uint64(word)] += 1
    word_starts = np.zeros(len(order) + 1, np.uint32)
    for rank, word in enumerate(order):
        word_starts[rank + 1] = word_starts[rank] + next_place[word]
        next_place[word] = word_starts[rank]
    positions = np.empty(len(ids), np.uint32)
    for text in range(len(offsets) - 1):
        for at in range(offsets[text], offsets[text + 1]):
            found = uint64(ids[uint64(at)])
            positions[next_place[found]] = at + text
            next_place[found] += 1
    return word_starts, positions


@njit(cache=True, nogil=True)
def _holding(
    positions: np.ndarray, ranges: np.ndarray, text_starts: np.ndarray, block_texts: np.ndarray
) -> np.ndarray:
    """Each word but the last marks, in a bit set, the positions at which the phrase can go on."""
    holds = np.zeros(len(text_starts) - 1, np.bool_)
    expected = np.zeros(0, np.uint8)
    for step in range(len(ranges)):
        is_last = step == len(ranges) - 1
        following = np.zeros(0 if is_last else text_starts[-1] // 8 + 1, np.uint8)
        for position in positions[ranges[step, 0] : ranges[step, 1]]:
            if step and not expected[position >> 3] >> (position & 7) & 1:
                continue
            if is_last:
                text = block_texts[position // BLOCK]
                while text_starts[text + 1] <= position:
                    text += 1
                holds[text] = True
            else:
                following[(position + 1) >> 3] |= 1 << ((position + 1) & 7)
        expected = following
    return holds
