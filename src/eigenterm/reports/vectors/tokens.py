"""Stage `report_tokens`: the words of a collection, and each report as a list of word ids."""

import json
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import scipy.sparse as sp

from eigenterm.core.parallel import run_in_threads
from eigenterm.reports.folders import ReportTokens, TokenFacts
from eigenterm.reports.reuse import Reuse
from eigenterm.reports.settings import TokenSettings
from eigenterm.text.folding import fold_words
from eigenterm.text.shards import open_shard, resume_folder, tokenise_shards
from eigenterm.text.tokens import (
    LOWER_ALPHANUMERIC,
    Documents,
    Rule,
    WordTable,
    look_up,
    rewrite_non_ascii,
    tokenise,
)
from eigenterm.text.word_forms import lemma
from eigenterm.text.word_lists import listed_words

Field = Literal["description", "narrative"]
FIELDS = ("description", "narrative")

BATCH_BYTES = 1 << 20
GROUP_REPORTS = 1 << 15


def tokenise_reports(
    out: Path,
    reports: Path,
    settings: TokenSettings,
    stop_lists: Sequence[Path] = (),
    *,
    executor: Executor,
    earlier: Path | None = None,
) -> TokenFacts:
    """Write `report_words` and `report_tokens`. The stop lists matter only if the settings drop them."""
    dropped = sorted(listed_words(stop_lists, report_words)) if settings.stop_words == "drop" else []
    (out / "rule.json").write_text(
        rule := json.dumps({"settings": settings.model_dump(), "stop_words": dropped})
    )
    reuse = Reuse(out, reports, earlier, rule)
    known = (
        WordTable.of(ReportTokens(reuse.earlier).words()["word"].combine_chunks()) if reuse.earlier else None
    )
    with resume_folder(out) as work:
        # Shards of an interrupted run are of use only if it read the same texts under the same ids.
        (folder := work / (reuse.earlier.name if reuse.earlier else "all")).mkdir(exist_ok=True)
        table, counts, shards = tokenise_shards(_both_texts(reuse), read_rule(out), folder, executor, known)
        batches: Iterable[pa.Table] = map(_from_shard, shards)
        if reuse.earlier:
            read_before = pq.read_table(ReportTokens(reuse.earlier).report_tokens, columns=list(FIELDS))
            rows = pa.concat_tables([read_before, *batches]).take(reuse.places)
            batches = [rows.slice(start, GROUP_REPORTS) for start in range(0, len(rows), GROUP_REPORTS)]
            counts = np.zeros(len(table), np.int64)
            for column in (column for batch in batches for column in batch.columns):
                counts += np.bincount(pc.list_flatten(column), minlength=len(table))
        words = pa.table({"word": table.words(), "count": counts})
        order = pc.sort_indices(words, [("count", "descending"), ("word", "ascending")]).to_numpy()
        holders = _write_tokens(out, batches, np.argsort(order).astype(np.int32))
    used = np.count_nonzero(counts)  # a word may have gone with a revised report
    columns = [np.arange(used), *words.take(order[:used]).columns, holders[:used]]
    pq.write_table(pa.table(columns, schema=ReportTokens.report_words.schema), ReportTokens(out).report_words)
    return TokenFacts(words=int(used), tokens=int(counts.sum()))


def read_rule(tokens: Path) -> Rule:
    """The rule that made a stage's tokens, for other text that must match them."""
    stored = json.loads((tokens / "rule.json").read_text())
    return word_rule(TokenSettings(**stored["settings"]), stored["stop_words"])


def word_rule(settings: TokenSettings, stop_words: Sequence[str] = ()) -> Rule:
    return Rule(LOWER_ALPHANUMERIC, partial(_rewrite, settings, tuple(stop_words)))


def count_matrix(tokens: Path, field: Field = "description") -> sp.csr_array:
    """Reports by words: how often each report's text uses each word."""
    width = pq.read_metadata(ReportTokens(tokens).report_words).num_rows
    batches = pq.ParquetFile(ReportTokens(tokens).report_tokens).iter_batches(columns=[field])
    texts = (Documents.from_arrow(batch.column(0)) for batch in batches)
    blocks = list(run_in_threads(partial(word_counts, width=width), texts))
    return sp.vstack(blocks, format="csr") if blocks else sp.csr_array((0, width), dtype=np.float32)


def text_matrix(tokens: Path, texts: Sequence[str]) -> sp.csr_array:
    """Rows like those of `count_matrix` for new texts. Words that the collection lacks are left out."""
    vocabulary = ReportTokens(tokens).words()["word"].combine_chunks()
    documents = known_ids(pa.array(texts, pa.string()), read_rule(tokens), vocabulary)
    return word_counts(documents.keep(documents.ids >= 0), len(vocabulary))


def known_ids(texts: pa.Array, rule: Rule, vocabulary: pa.Array) -> Documents:
    """The texts as indices into a vocabulary, with -1 for other words."""
    documents, numbers = look_up(texts, rule, WordTable.of(vocabulary))
    return Documents(numbers.take(documents.ids), documents.offsets)


def report_words(text: str) -> list[str]:
    """A text's distinct words, spelt as reports' words are."""
    return tokenise(pa.array([text]), word_rule(TokenSettings()))[0].to_pylist()


def word_counts(documents: Documents, width: int) -> sp.csr_array:
    ids, offsets = documents
    shape = (len(offsets) - 1, width)
    matrix = sp.csr_array((np.ones(len(ids), np.float32), ids, offsets.astype(np.int32)), shape)
    # Two transpositions sort each row in linear time, which leaves little for `sum_duplicates` to do.
    matrix = matrix.tocsc()
    matrix.sum_duplicates()
    return matrix.tocsr()


def _both_texts(reuse: Reuse) -> Iterator[pa.Array]:
    """Each report's description, then its narrative."""
    for batch in reuse.unread_texts(2048):
        both, order = pa.concat_arrays(batch.columns), np.arange(2 * len(batch)).reshape(2, -1).T
        for rows in np.array_split(order, min(len(batch), batch.nbytes // BATCH_BYTES + 1)):
            yield both.take(rows.ravel())


def _from_shard(shard: Path) -> pa.Table:
    (ids, offsets), numbers = open_shard(shard)
    texts = Documents(numbers.take(ids), offsets).to_arrow()
    return pa.table(
        {field: texts.take(np.arange(first, len(texts), 2)) for first, field in enumerate(FIELDS)}
    )


def _write_tokens(out: Path, batches: Iterable[pa.Table], ranks: np.ndarray) -> np.ndarray:
    """Write a row group for each batch, and return how many descriptions hold each word."""

    def renumbered(batch: pa.Table) -> tuple[list[pa.Array], np.ndarray]:
        texts = (Documents.from_arrow(column.combine_chunks()) for column in batch.columns)
        descriptions, narratives = (Documents(ranks.take(ids), offsets) for ids, offsets in texts)
        held = np.bincount(word_counts(descriptions, len(ranks)).indices, minlength=len(ranks))
        return [descriptions.to_arrow(), narratives.to_arrow()], held

    holders, done = np.zeros(len(ranks), np.int64), 0
    schema = ReportTokens.report_tokens.schema
    with pq.ParquetWriter(ReportTokens(out).report_tokens, schema, use_dictionary=False) as writer:
        for columns, held in run_in_threads(renumbered, batches):
            rows = np.arange(done, done := done + len(columns[0]), dtype=np.int32)
            writer.write_table(pa.table([rows, *columns], schema=schema))
            holders += held
    return holders


def _rewrite(settings: TokenSettings, stop_words: tuple[str, ...], pieces: pa.Array) -> pa.Array:
    pieces = rewrite_non_ascii(pieces, fold_words)
    if not (stop_words or settings.lemmas or settings.numbers == "drop"):
        return pieces
    words = pc.ascii_split_whitespace(pieces)
    dropped = pc.is_in(words.values, pa.array(stop_words, pieces.type))
    if settings.numbers == "drop":
        dropped = pc.or_(dropped, pc.utf8_is_decimal(words.values))
    kept = pc.if_else(dropped, pa.scalar("", pieces.type), words.values)
    if settings.lemmas:
        kept = pa.array(map(lemma, kept.to_numpy(zero_copy_only=False)), pieces.type, size=len(kept))
    return pc.binary_join(pa.ListArray.from_arrays(words.offsets, kept), pa.scalar(" ", pieces.type))
