"""Training on a corpus of any size: in shards that spill to disk, and that a later run can resume."""

from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.files.arrays import map_array
from eigenterm.ngrams.counts import NgramCounts, load_index, next_keys, next_table, rows_at, unigram_table
from eigenterm.ngrams.settings import ModelSettings
from eigenterm.ngrams.smoothing import estimate
from eigenterm.ngrams.vocabulary import (
    END,
    START,
    UNKNOWN,
    TokenForm,
    Vocabulary,
    marker_table,
    sentences,
)
from eigenterm.numeric.counting import merge_saved, save_run, tally
from eigenterm.text.shards import finish_shards, open_shard, part, tokenise_shards

MAX_WORDS = (1 << 32) - 1  # counts are stored in 32 bits


def train_in_shards(
    out: Path, work: Path, texts: Iterable[pa.Array], settings: ModelSettings, executor: Executor
) -> None:
    """Write counts and a model into `out`. Finished shards of the same job in `work` are reused."""
    form = TokenForm.of(settings)
    table, counts, shards = tokenise_shards(
        map(form.prepare, texts), form.rule, work / "1", executor, marker_table()
    )
    if not 0 < (words := int(counts.sum())) <= MAX_WORDS:
        raise UserError(f"The corpus has {words:,} words. A model needs from 1 to {MAX_WORDS:,}.")
    vocabulary = Vocabulary(table.words(), form)
    vocabulary.save(out)
    del table

    counts[UNKNOWN] += counts[START] + counts[END]  # markers that were typed in the text
    counts[END] = sum(np.count_nonzero(np.diff(map_array(part(shard, "offsets.npy")))) for shard in shards)
    tables = [unigram_table(counts, out)]
    for n in range(2, settings.order + 1):
        (work / str(n)).mkdir(exist_ok=True)
        runs = [work / str(n) / shard.name for shard in shards]
        finish_shards(partial(_count_shard, out, work / "1", n), runs, executor, f"Counting {n}-grams")
        tables.append(next_table(tables, merge_saved(runs, executor), out))
    estimate(NgramCounts(vocabulary, tables), settings.smoothing, folder=out).save_manifest(out)


def _count_shard(tables: Path, tokens: Path, n: int, run: Path) -> None:
    words = sentences(*open_shard(tokens / run.name)).ids
    contexts = rows_at([load_index(tables, shorter) for shorter in range(1, n)], words)
    save_run(run, tally(next_keys(contexts, words)))
