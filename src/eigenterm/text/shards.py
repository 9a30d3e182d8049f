"""Cutting a stream of texts into shards that workers process, and that survive an interruption."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from eigenterm.core import progress
from eigenterm.core.parallel import run_in_order
from eigenterm.files.arrays import map_array, map_texts, save_array, save_texts
from eigenterm.files.checksums import checksum
from eigenterm.text.tokens import Documents, Rule, WordTable, tokenise

# Small shards at first keep every core busy on a small corpus; large ones later leave less to merge.
SMALL_SHARD_BYTES, SMALL_SHARDS, LARGE_SHARD_BYTES = 8 << 20, 32, 32 << 20


@contextmanager
def resume_folder(out: Path) -> Iterator[Path]:
    """A folder beside `out` for finished shards. It outlives an error, for the next run to go on from."""
    folder = out.with_name(f"{out.name}.resume")
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    yield folder
    shutil.rmtree(folder)


def part(shard: Path, name: str) -> Path:
    """One of a shard's files."""
    return shard.with_name(f"{shard.name}.{name}")


def finish_shards(
    work: Callable[[Path], None], shards: Iterable[Path], executor: Executor, description: str
) -> list[Path]:
    """Run `work` on each shard that no earlier run finished. It must be safe to run twice."""
    return list(_as_finished(work, shards, executor, description))


def process_texts(
    work: Callable[[pa.Array, Path], None],
    texts: Iterable[pa.Array],
    folder: Path,
    executor: Executor,
    description: str,
) -> Iterator[Path]:
    """Yield each shard of the texts once `work(texts, shard)` has run. Texts travel through `folder`."""
    folder.mkdir(exist_ok=True)
    return _as_finished(partial(_with_texts, work), _spool(texts, folder), executor, description)


class Tokenised(NamedTuple):
    table: WordTable
    counts: np.ndarray
    shards: list[Path]


def tokenise_shards(
    texts: Iterable[pa.Array], rule: Rule, folder: Path, executor: Executor, table: WordTable | None = None
) -> Tokenised:
    """Tokenise texts into shards for `open_shard`, numbering their words after those of `table`."""
    table = WordTable() if table is None else table
    counts, shards = np.zeros(len(table), np.int64), []
    for shard in process_texts(partial(_tokenise, rule), texts, folder, executor, "Tokenising"):
        shards.append(shard)
        ids = table.add(map_texts(part(shard, "words.arrow"))).ids
        save_array(part(shard, "numbers.npy"), ids)
        counts = np.pad(counts, (0, len(table) - len(counts)))
        counts[ids] += map_array(part(shard, "frequencies.npy"))
    return Tokenised(table, counts, shards)


def open_shard(shard: Path) -> tuple[Documents, np.ndarray]:
    """A shard's documents in word ids of its own, and the number in the whole vocabulary of each such id."""
    ids, offsets, numbers = (map_array(part(shard, f"{name}.npy")) for name in ("ids", "offsets", "numbers"))
    return Documents(ids, offsets), numbers


def _as_finished(
    work: Callable[[Path], None], shards: Iterable[Path], executor: Executor, description: str
) -> Iterator[Path]:
    return progress.track(run_in_order(executor, partial(_once, work), shards), description)


def _once(work: Callable[[Path], None], shard: Path) -> Path:
    texts, done = part(shard, "texts.arrow"), part(shard, "done")
    if not _is_finished(shard):
        work(shard)
        results = set(shard.parent.glob(f"{shard.name}.*")) - {texts, done}
        done.write_text(json.dumps({file.name: checksum(file) for file in results}))
    texts.unlink(missing_ok=True)
    return shard


def _is_finished(shard: Path) -> bool:
    """A power cut can keep a finished shard's mark and lose its contents, so the mark lists checksums."""
    try:
        listed = json.loads(part(shard, "done").read_bytes())
        return all(checksum(shard.with_name(name)) == crc for name, crc in listed.items())
    except (FileNotFoundError, ValueError):
        return False


def _with_texts(work: Callable[[pa.Array, Path], None], shard: Path) -> None:
    work(map_texts(part(shard, "texts.arrow")), shard)


def _spool(texts: Iterable[pa.Array], folder: Path) -> Iterator[Path]:
    for number, batches in enumerate(_group(texts)):
        shard = folder / f"{number:06}"
        if not _is_finished(shard):
            save_texts(
                part(shard, "texts.arrow"), batches[0] if len(batches) == 1 else pa.concat_arrays(batches)
            )
        yield shard


def _group(texts: Iterable[pa.Array]) -> Iterator[list[pa.Array]]:
    batches, size, made = [], 0, 0
    for batch in texts:
        batches.append(batch.cast(pa.large_string()))
        size += batch.nbytes
        if size >= 0.9 * (SMALL_SHARD_BYTES if made < SMALL_SHARDS else LARGE_SHARD_BYTES):
            yield batches
            batches, size, made = [], 0, made + 1
    if batches:
        yield batches


def _tokenise(rule: Rule, texts: pa.Array, shard: Path) -> None:
    words, documents = tokenise(texts, rule)
    save_texts(part(shard, "words.arrow"), words)
    save_array(part(shard, "frequencies.npy"), np.bincount(documents.ids, minlength=len(words)))
    save_array(part(shard, "ids.npy"), documents.ids)
    save_array(part(shard, "offsets.npy"), documents.offsets)
