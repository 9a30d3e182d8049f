"""The count tables that every smoothing starts from.

An n-gram's key is the row of its first n - 1 words in the table below, and its last word. So a key is 64 bits
for any order and vocabulary, and the n-grams that share a context lie together.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.core.parallel import run_in_threads
from eigenterm.files.arrays import ArrayWriter, keep_array, load_array, release, save_arrays
from eigenterm.ngrams.vocabulary import START, Vocabulary
from eigenterm.numeric.count_index import MAX_ROWS, PairIndex, pack, unpack
from eigenterm.numeric.counting import Run, tally
from eigenterm.text.tokens import Documents


class NgramTable(NamedTuple):
    """The n-grams of one order. Row i of the unigrams is word i, whether or not the text holds it."""

    pairs: PairIndex
    counts: np.ndarray
    suffixes: np.ndarray  # the row of each n-gram's last n - 1 words in the table below

    def arrays(self) -> dict[str, np.ndarray]:
        return {**self.pairs._asdict(), "counts": self.counts, "suffixes": self.suffixes}


@dataclass(frozen=True)
class NgramCounts:
    vocabulary: Vocabulary
    tables: list[NgramTable]

    @property
    def indexes(self) -> list[PairIndex]:
        return [table.pairs for table in self.tables]

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        for n, table in enumerate(self.tables, start=1):
            save_order(folder, n, **table.arrays())

    @classmethod
    def load(cls, folder: Path) -> Self:
        tables = [
            NgramTable(load_index(folder, n), *load_order(folder, n, "counts", "suffixes"))
            for n in range(1, len(list(folder.glob("*.counts.npy"))) + 1)
        ]
        return cls(Vocabulary.load(folder), tables)


def count_ngrams(vocabulary: Vocabulary, sentences: Documents, order: int) -> NgramCounts:
    """Count sentences that fit in memory."""
    tables = [unigram_table(np.bincount(sentences.ids, minlength=len(vocabulary)))]
    rows = words = sentences.ids
    while len(tables) < order:
        tables.append(next_table(tables, [tally(next_keys(rows, words))]))
        if len(tables) < order:
            rows = extend(tables[-1].pairs, rows, words)
    return NgramCounts(vocabulary, tables)


def extend(index: PairIndex, rows: np.ndarray, words: np.ndarray) -> np.ndarray:
    """From the row of the n-gram that ends at each position, that of the (n + 1)-gram, or -1."""
    longer = np.full(len(words), -1, np.int32)
    longer[1:] = index.find(rows[:-1], words[1:])
    longer[words == START] = -1
    return longer


def rows_at(indexes: Sequence[PairIndex], words: np.ndarray) -> np.ndarray:
    """The row in the last table of the n-gram that ends at each position, or -1."""
    rows = words
    for index in indexes[1:]:
        rows = extend(index, rows, words)
    return rows


def next_keys(rows: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The key of every n-gram one word longer than those in `rows`. None crosses into a new sentence."""
    return pack(rows[:-1], np.where(words[1:] == START, -1, words[1:]))


def unigram_table(counts: np.ndarray, folder: Path | None = None) -> NgramTable:
    counts[START] = 0  # it is never predicted
    run = Run(np.arange(len(counts), dtype=np.uint64), counts)
    return next_table([], [run], folder)


def next_table(below: Sequence[NgramTable], runs: Iterable[Run], folder: Path | None = None) -> NgramTable:
    """The table of the next order, from its counts in ascending ranges. With a folder it is built on disk."""
    n, rows = len(below) + 1, 0

    def path(name: str) -> Path | None:
        return folder and folder / f"{n}.{name}.npy"

    keys, counts = ArrayWriter(path("keys"), np.uint64), ArrayWriter(path("counts"), np.uint32)
    suffixes = ArrayWriter(path("suffixes"), np.int32)
    for run, own_suffixes in run_in_threads(lambda run: (run, _suffixes(below, run.keys)), runs):
        if (rows := rows + len(run.keys)) > MAX_ROWS:
            raise UserError(
                f"The text has over {MAX_ROWS:,} distinct {n}-grams. Use a lower order or less text."
            )
        keys.append(run.keys)
        counts.append(run.counts)
        suffixes.append(own_suffixes)
    release(*(array for table in below for array in table.arrays().values()))
    index = index_of(n, keys.finish())
    return NgramTable(
        index._replace(slots=keep_array(path("slots"), index.slots)), counts.finish(), suffixes.finish()
    )


def index_of(n: int, keys: np.ndarray) -> PairIndex:
    """Unigrams need no slots, as a word is its own row."""
    return PairIndex.build(keys) if n > 1 else PairIndex(keys, np.zeros(1, np.uint32))


def save_order(folder: Path, n: int, **arrays: np.ndarray) -> None:
    save_arrays(folder, **{f"{n}.{name}": array for name, array in arrays.items()})


def load_order(folder: Path, n: int, *names: str) -> list[np.ndarray]:
    return [load_array(folder, f"{n}.{name}") for name in names]


def load_index(folder: Path, n: int) -> PairIndex:
    return PairIndex(*load_order(folder, n, "keys", "slots"))


def spell(vocabulary: Vocabulary, indexes: Sequence[PairIndex], rows: np.ndarray) -> pa.Array:
    """The words of some rows of the last table, joined by spaces."""
    columns = [vocabulary.words.take(words) for words in words_of(indexes, rows)]
    return pc.binary_join_element_wise(*columns, pa.scalar(" ", vocabulary.words.type))


def words_of(indexes: Sequence[PairIndex], rows: np.ndarray) -> np.ndarray:
    """The word ids of some rows of the last table, with a column for each."""
    words = np.empty((len(indexes), len(rows)), np.int32)
    for place in reversed(range(len(indexes))):
        rows, words[place] = unpack(indexes[place].keys.take(rows))
    return words


def _suffixes(below: Sequence[NgramTable], keys: np.ndarray) -> np.ndarray:
    contexts, words = unpack(keys)
    if len(below) < 2:
        return words if below else contexts
    return below[-1].pairs.find(below[-1].suffixes.take(contexts), words)
