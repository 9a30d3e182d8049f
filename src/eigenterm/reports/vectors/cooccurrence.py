"""Stage `cooccurrence`: how often each pair of the reports' words falls within one window."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numba import int64, njit, uint64

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.arrays import map_array, save_array
from eigenterm.numeric.counting import Run, merge, merge_saved, save_run, tally
from eigenterm.reports.folders import Cooccurrence, CooccurrenceFacts, ReportTokens
from eigenterm.reports.settings import CooccurrenceSettings
from eigenterm.reports.vectors.tokens import known_ids, read_rule
from eigenterm.sources.corpora import read_corpus
from eigenterm.store.records import SAVED_COUNTS
from eigenterm.text.shards import finish_shards, part, process_texts, resume_folder
from eigenterm.text.tokens import Documents, split_lines

SORT_BYTES = 320 << 20  # the most keys that a thread sorts at once, whatever the window


def count_cooccurrence(
    out: Path, tokens: Path, background: Sequence[Path], settings: CooccurrenceSettings, *, executor: Executor
) -> CooccurrenceFacts:
    """Write `cooccurrence` and `cooccurrence_words`. No window crosses the end of a document."""
    words, notes = _vocabulary(ReportTokens(tokens).words(), settings), []
    corpus = settings.corpus
    if corpus == "background" and not background:
        notes.append(f"No {option('background')} was given, so word pairs were counted in the reports alone.")
    corpus = corpus if background else "reports"
    with resume_folder(out) as work:
        shards = []
        if corpus != "background":
            groups = range(pq.read_metadata(ReportTokens(tokens).report_tokens).num_row_groups)
            count = partial(_count_reports, tokens, len(words), settings)
            shards += finish_shards(count, [work / str(n) for n in groups], executor, "Counting pairs")
        if corpus != "reports":
            texts = map(split_lines, read_corpus(background))
            count_texts = partial(_count_background, tokens, len(words), settings.window)
            found = list(
                process_texts(count_texts, texts, work / "background", executor, "Counting the background")
            )
            if len(words) and not _word_counts(found, len(words)).any():
                raise UserError(f"The {option('background')} corpus holds none of the reports' words.")
            shards += found
        return _write(
            out, words, _word_counts(shards, len(words)), merge_saved(shards, executor), corpus, notes
        )


def saved_counts(background: Sequence[Path], experiment: str) -> Path | None:
    """The experiment's folder, if counts stand in for the collection's background corpus."""
    if not background or background[0].name != SAVED_COUNTS:
        return None
    if not (background[0] / experiment).exists():
        raise UserError(
            f"The background corpus is gone. For a new experiment, give {option('background')} again."
        )
    return background[0] / experiment


def restore_cooccurrence(
    out: Path, tokens: Path, saved: Path, settings: CooccurrenceSettings
) -> CooccurrenceFacts:
    """The same tables, from counts that outlived their corpus, under the reports' present word ids."""
    words, old = _vocabulary(ReportTokens(tokens).words(), settings), Cooccurrence(saved)
    old_words = pq.read_table(old.cooccurrence_words)
    new_ids = pc.index_in(old_words["word"], words["word"].combine_chunks()).fill_null(-1).to_numpy()
    counts = np.zeros(len(words), np.int64)
    counts[new_ids[new_ids >= 0]] = old_words["count"].to_numpy()[new_ids >= 0]

    word_ids, other_ids, times = (column.to_numpy() for column in pq.read_table(old.cooccurrence).columns)
    low, high = np.sort([new_ids[word_ids], new_ids[other_ids]], axis=0)
    known, key_type = low >= 0, _key_type(len(words))
    keys = low[known].astype(key_type) << 4 * key_type.itemsize | high[known].astype(key_type)
    order = np.argsort(keys)
    note = (
        f"These counts are from a corpus that is gone. To count new words, give {option('background')} again."
    )
    return _write(out, words, counts, [Run(keys[order], times[known][order])], "background", [note])


def _write(
    out: Path, words: pa.Table, counts: np.ndarray, runs: Iterable[Run], corpus: str, notes: list[str]
) -> CooccurrenceFacts:
    distinct, pairs = _write_pairs(out, runs, len(words))
    columns = [words["word_id"], words["word"], counts, pairs]
    table = pa.table(columns, schema=Cooccurrence.cooccurrence_words.schema)
    pq.write_table(table, Cooccurrence(out).cooccurrence_words)
    if missing := int((counts == 0).sum() if corpus == "background" else 0):
        notes.append(f"The background corpus lacks {missing:,} of the reports' {len(words):,} words.")
    total = int(pairs.sum()) // 2
    return CooccurrenceFacts(corpus, len(words), int(counts.sum()), total, distinct, notes=notes)


def _vocabulary(words: pa.Table, settings: CooccurrenceSettings) -> pa.Table:
    frequent = int((words["count"].to_numpy() >= settings.min_count).sum())
    # In a handful of reports no word may repeat.
    return words.slice(0, min(frequent or len(words), settings.max_words))


def _key_type(size: int) -> np.dtype:
    """A key is two word ids side by side. Narrow keys sort twice as fast."""
    return np.dtype(np.uint32 if size <= 1 << 16 else np.uint64)


def _count_reports(tokens: Path, size: int, settings: CooccurrenceSettings, shard: Path) -> None:
    fields = ["description", "narrative"] if settings.narratives else ["description"]
    group = pq.ParquetFile(ReportTokens(tokens).report_tokens).read_row_group(int(shard.name), fields)
    ids, offsets = Documents.from_arrow(
        pa.concat_arrays([column.combine_chunks() for column in group.columns])
    )
    _count(Documents(np.where(ids < size, ids, -1), offsets), size, settings.window, shard)


def _count_background(tokens: Path, size: int, window: int, texts: pa.Array, shard: Path) -> None:
    vocabulary = ReportTokens(tokens).words()["word"][:size].combine_chunks()
    _count(known_ids(texts, read_rule(tokens), vocabulary), size, window, shard)


def _count(documents: Documents, size: int, window: int, shard: Path) -> None:
    counts, length = np.zeros(size, np.int64), len(documents.ids)
    step = SORT_BYTES // (window * _key_type(size).itemsize)

    def run_from(first: int) -> Run:
        last = min(first + step, length)
        keys = np.empty((last - first) * window + 1, _key_type(size))
        return tally(keys[: _emit_pairs(*documents, first, last, window, 4 * keys.itemsize, keys, counts)])

    total = run_from(0)
    for first in range(step, length, step):
        total = merge([total, run_from(first)])
    save_run(shard, total)
    save_array(part(shard, "frequencies.npy"), counts)


def _word_counts(shards: list[Path], size: int) -> np.ndarray:
    return sum((map_array(part(shard, "frequencies.npy")) for shard in shards), np.zeros(size, np.int64))


def _write_pairs(out: Path, runs: Iterable[Run], size: int) -> tuple[int, np.ndarray]:
    """Return the number of distinct pairs, and each word's row sum."""
    distinct, sums, bits = 0, np.zeros(size, np.int64), 4 * _key_type(size).itemsize
    with pq.ParquetWriter(
        Cooccurrence(out).cooccurrence,
        Cooccurrence.cooccurrence.schema,
        use_dictionary=False,
        column_encoding="DELTA_BINARY_PACKED",
        compression="none",
        write_statistics=["word_id"],
    ) as writer:
        for keys, counts in runs:
            first, second = _unpack(keys, counts, bits, sums)
            writer.write_table(pa.table([first, second, counts], schema=writer.schema))
            distinct += len(keys)
    return distinct, sums


@njit(cache=True, nogil=True)
def _emit_pairs(
    ids: np.ndarray,
    offsets: np.ndarray,
    first: int,
    last: int,
    window: int,
    bits: int,
    keys: np.ndarray,
    counts: np.ndarray,
) -> int:
    """The keys of pairs that begin at positions `first` to `last`. An unknown word (-1) keeps its place."""
    written = 0
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        for i in range(start if start > first else first, stop if stop < last else last):
            word = int64(ids[uint64(i)])
            if word >= 0:
                counts[uint64(word)] += 1
                for j in range(i + 1, stop if stop <= i + window else i + window + 1):
                    other = int64(ids[uint64(j)])
                    low = word if word < other else other
                    keys[uint64(written)] = low << bits | (word + other - low)
                    written += other >= 0
    return written


@njit(cache=True, nogil=True)
def _unpack(
    keys: np.ndarray, counts: np.ndarray, bits: int, sums: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        low, high = int64(keys[i]) >> bits, int64(keys[i]) & ((1 << bits) - 1)
        first[i], second[i] = low, high
        sums[uint64(low)] += counts[i]
        sums[uint64(high)] += counts[i]
    return first, second
