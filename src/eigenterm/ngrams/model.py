"""A back-off language model, and the scores that it gives to text."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pyarrow as pa
from numba import njit, uint64

from eigenterm.core.errors import UserError
from eigenterm.core.parallel import run_in_threads
from eigenterm.files.arrays import PIECE, read_only, release
from eigenterm.ngrams.counts import extend, load_index, load_order, save_order, spell
from eigenterm.ngrams.vocabulary import START, UNKNOWN, Vocabulary
from eigenterm.numeric.count_index import PairIndex
from eigenterm.text.tokens import Documents

FORMAT_VERSION = 1
MANIFEST = "model.json"
NEVER = -99.0  # ARPA's log10 probability of <s>
BITS_PER_LOG10 = float(np.log2(10))
SCORE_BYTES = 1 << 22  # the text that one thread scores at a time

Texts: TypeAlias = str | Sequence[str | None] | pa.Array | pa.ChunkedArray


class Level(NamedTuple):
    """The n-grams of one order, with log10 figures. A probability of NaN marks one kept only as a context."""

    pairs: PairIndex
    probabilities: np.ndarray
    backoffs: np.ndarray  # empty at the highest order

    def listed(self, rows: range) -> np.ndarray:
        """Those of the rows that have a probability."""
        return np.flatnonzero(~np.isnan(self.probabilities[rows.start : rows.stop])) + rows.start

    def release(self) -> None:
        release(self.probabilities, self.backoffs, self.pairs.keys)


class Scorer(ABC):
    """Gives each word of a text a probability."""

    vocabulary: Vocabulary
    weight = 1.0  # of its own text, where another model is mixed in

    @abstractmethod
    def log_probabilities(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each position of sentences: log10 p (0 at <s>), and the length of the n-gram that gave it."""

    def score(self, texts: Texts) -> pa.Table:
        """For each text: `words` (counting </s>), `unknown`, `log10_probability` and `perplexity`.

        Unknown words are scored as <unk>. A text with no words has null scores.
        """
        return pa.concat_tables(self.score_batches([as_array(texts)]))

    def score_batches(self, batches: Iterable[pa.Array]) -> Iterator[pa.Table]:
        """The rows of `score` for a stream of texts, in tables of any length."""
        self.vocabulary.table  # noqa: B018 (built once here, and not in each thread)
        return run_in_threads(self._score, (piece for texts in batches for piece in _even_pieces(texts)))

    def perplexity(self, texts: Texts) -> float:
        return summarise([self.score(texts)])["perplexity"]

    def surprise(self, texts: Texts) -> pa.Table:
        """For each word and </s>: its `text`'s index, `word`, `bits` (-log2 p), `order` and `known`."""
        array = as_array(texts)
        spellings, documents = self.vocabulary.form.tokenise(array)
        sentences = self.vocabulary.encode(array)
        logs, orders = self.log_probabilities(sentences.ids)
        predicted = sentences.ids != START
        ends = documents.offsets[1:][np.diff(documents.offsets) > 0]
        spellings = pa.concat_arrays([spellings, pa.array(["</s>"], spellings.type)])
        return pa.table(
            {
                "text": np.repeat(np.arange(len(array)), np.diff(sentences.offsets))[predicted],
                "word": spellings.take(np.insert(documents.ids, ends, len(spellings) - 1)),
                "bits": logs[predicted].astype(np.float64) * -BITS_PER_LOG10,
                "order": orders[predicted],
                "known": sentences.ids[predicted] != UNKNOWN,
            }
        )

    def score_sentences(self, sentences: Documents) -> pa.Table:
        logs, _ = self.log_probabilities(sentences.ids)
        words, totals = np.maximum(np.diff(sentences.offsets) - 1, 0), sentences.sums(logs)
        unknown = np.searchsorted(np.flatnonzero(sentences.ids == UNKNOWN), sentences.offsets)
        return pa.table(
            {
                "words": words,
                "unknown": np.diff(unknown),
                "log10_probability": pa.array(totals, mask=words == 0),
                "perplexity": pa.array(10 ** (-totals / np.maximum(words, 1)), mask=words == 0),
            }
        )

    def _score(self, texts: pa.Array) -> pa.Table:
        return self.score_sentences(self.vocabulary.encode(texts))


@dataclass(frozen=True)
class LanguageModel(Scorer):
    vocabulary: Vocabulary
    levels: list[Level]
    smoothing: str | None = None  # unknown for an ARPA file
    notes: list[str] = field(default_factory=list)

    @property
    def order(self) -> int:
        return len(self.levels)

    @property
    def sizes(self) -> list[int]:
        """The number of n-grams of each order."""
        return [len(level.probabilities) for level in self.levels]

    def log_probabilities(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs, orders, rows = self.levels[0].probabilities.take(words), np.ones(len(words), np.int8), words
        for n, (below, level) in enumerate(pairwise(self.levels), start=2):
            contexts, rows = rows, extend(level.pairs, rows, words)
            _lengthen(*map(read_only, (contexts, rows, below.backoffs, level.probabilities)), n, logs, orders)
        logs[words == START] = 0
        return logs, orders

    def pieces(self, n: int) -> list[range]:
        """The rows of an order, in ranges whose text is short enough to stay in the cache."""
        size, step = self.sizes[n - 1], PIECE // 32
        return [range(first, min(first + step, size)) for first in range(0, size, step)]

    def entries(self, n: int, rows: range) -> pa.Table:
        """Some n-grams as `ngram`, `log10_probability` and `log10_backoff`, null at the highest order."""
        level, indexes = self.levels[n - 1], [level.pairs for level in self.levels[:n]]
        kept = level.listed(rows)
        table = pa.table(
            {
                "ngram": spell(self.vocabulary, indexes, kept),
                "log10_probability": level.probabilities[kept],
                "log10_backoff": level.backoffs[kept]
                if n < self.order
                else pa.nulls(len(kept), pa.float32()),
            }
        )
        level.release()
        return table

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        for n, (index, probabilities, backoffs) in enumerate(self.levels, start=1):
            save_order(folder, n, **index._asdict(), probabilities=probabilities, backoffs=backoffs)
        self.save_manifest(folder)

    def save_manifest(self, folder: Path) -> None:
        manifest = {
            "version": FORMAT_VERSION,
            "order": self.order,
            "smoothing": self.smoothing,
            "notes": self.notes,
        }
        (folder / MANIFEST).write_text(json.dumps(manifest))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Map a saved model into memory."""
        try:
            manifest = json.loads((folder / MANIFEST).read_text())
            if manifest["version"] != FORMAT_VERSION:
                raise UserError(f"The model {folder} has format {manifest['version']}. Train it again.")
            levels = [
                Level(load_index(folder, n), *load_order(folder, n, "probabilities", "backoffs"))
                for n in range(1, manifest["order"] + 1)
            ]
            return cls(Vocabulary.load(folder), levels, manifest["smoothing"], manifest["notes"])
        except (FileNotFoundError, EOFError, KeyError, ValueError):
            raise UserError(f"{folder} is not a whole model, as `eigenterm lm train` writes one.") from None


def summarise(scores: Iterable[pa.Table]) -> dict:
    """The totals of tables from `score`, and the perplexity of all their text together."""
    totals = dict.fromkeys(("texts", "words", "unknown", "log10_probability"), 0)
    for table in scores:
        scored = table.drop_null()
        for name in totals:
            totals[name] += len(scored) if name == "texts" else scored[name].to_numpy().sum().item()
    if not totals["words"]:
        raise UserError("There are no words to score.")
    return {**totals, "perplexity": 10 ** (-totals["log10_probability"] / totals["words"])}


def as_array(texts: Texts) -> pa.Array:
    if isinstance(texts, pa.ChunkedArray):
        return texts.cast(pa.large_string()).combine_chunks()
    if isinstance(texts, pa.Array):
        return texts.cast(pa.large_string())
    try:
        return pa.array([texts] if isinstance(texts, str) else texts, pa.large_string())
    except UnicodeEncodeError:
        raise UserError(
            "A text is not valid Unicode. Check the terminal's encoding, or use a file."
        ) from None


def _even_pieces(texts: pa.Array) -> list[pa.Array]:
    count = max(round(texts.nbytes / SCORE_BYTES), 1)
    cuts = np.linspace(0, len(texts), min(count, max(len(texts), 1)) + 1).astype(int)
    return [texts[start:stop] for start, stop in pairwise(cuts)]


@njit(cache=True, nogil=True)
def _lengthen(
    contexts: np.ndarray,
    rows: np.ndarray,
    backoffs: np.ndarray,
    probabilities: np.ndarray,
    n: int,
    logs: np.ndarray,
    orders: np.ndarray,
) -> None:
    """Use the n-gram where there is one; elsewhere charge the shorter one its context's back-off."""
    if len(backoffs):
        # Row 0 stands in for a missing row, so that no load waits on a branch.
        for i in range(1, len(rows)):
            context = contexts[uint64(i - 1)]
            logs[uint64(i)] += backoffs[uint64(max(context, 0))] * np.float32(context >= 0)
    if len(probabilities):
        found = np.empty(len(rows), np.float32)
        for i in range(len(rows)):  # in a loop of its own, so that the cache misses overlap
            found[i] = probabilities[uint64(max(rows[i], 0))]
        for i in range(len(rows)):
            usable = (rows[i] >= 0) & (not np.isnan(found[i]))
            logs[i] = found[i] if usable else logs[i]
            orders[i] = n if usable else orders[i]
