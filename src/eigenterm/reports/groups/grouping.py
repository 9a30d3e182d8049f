"""Stage `report_groups`: near-duplicate reports, found in near-linear time."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from eigenterm.reports.folders import GroupFacts, ReportGroups
from eigenterm.reports.groups.kernels import follow_leaders, hash_texts, sketch
from eigenterm.reports.settings import GroupSettings, TokenSettings
from eigenterm.reports.vectors.tokens import report_words, word_rule
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.text.tokens import Documents, WordTable, tokenise
from eigenterm.text.word_lists import listed_words

NEGATIVE_PREFIX = re.compile("(?:un|non|dis|in|im|ir|il|mis|ab|a)(?=(.{4,}))")
DISEASE_NAMES = "vocabularies/mesh/concepts.tsv.gz"
CUE_SCOPE = 3
SHORTEST_DISEASE_WORD = 4
BATCH_REPORTS = 1 << 16


def group_reports(
    out: Path, reports: Path, settings: GroupSettings, word_lists: Sequence[Path], diseases: Path
) -> GroupFacts:
    """Group descriptions that share most of their word pairs, once lots and other numbers are masked.

    A group has one event type, and its reports agree in their negations and in the words of `diseases`.
    """
    table = ReportTable(reports).read("report_id", "event_type")
    words, descriptions, text_hashes, has_text = _read_texts(reports)
    masked = pc.match_substring_regex(words, r"\d").to_numpy(zero_copy_only=False)
    event_types = table["event_type"].fill_null("").combine_chunks().dictionary_encode().indices.to_numpy()
    pairs, starts, signatures, keys = sketch(
        *_mask(descriptions, masked),
        _scopes(words.to_pylist(), listed_words(word_lists, report_words), _disease_words(diseases)),
        event_types,
    )
    # A band of whole texts keeps exact copies together, however crowded their other buckets are.
    whole = hash_texts(pairs, starts).view(np.uint64) ^ signatures
    buckets = np.unique(np.column_stack([whole, keys]), return_inverse=True)[1].reshape(len(keys), -1)
    groups = follow_leaders(pairs, starts, signatures, buckets, settings.similarity)
    columns = [np.arange(len(groups), dtype=np.int32), table["report_id"], groups, has_text, text_hashes]
    grouped = pa.table(columns, schema=ReportGroups.report_groups.schema)
    pq.write_table(grouped, ReportGroups(out).report_groups)
    sizes = np.bincount(groups)
    return GroupFacts(len(groups), groups=int(np.count_nonzero(sizes)), largest=int(sizes.max(initial=0)))


def _read_texts(reports: Path) -> tuple[pa.Array, Documents, np.ndarray, np.ndarray]:
    """The words, the descriptions as their ids, and each report's text hash and whether it has text."""
    table, rule = WordTable(), word_rule(TokenSettings())
    ids, lengths, hashes, has_text = [], [np.zeros(1, np.int64)], [], []
    file = pq.ParquetFile(ReportTable(reports).reports)
    for batch in file.iter_batches(BATCH_REPORTS, columns=["description", "manufacturer_narrative"]):
        (words, descriptions), narratives = (tokenise(column, rule) for column in batch.columns)
        ids.append(table.add(words).ids[descriptions.ids])
        lengths.append(np.diff(descriptions.offsets))
        hashes.append(_hash(words, descriptions) + 3 * _hash(*narratives))
        has_text.append(batch["description"].is_valid().to_numpy(zero_copy_only=False))
    texts = Documents(np.concatenate(ids), np.cumsum(np.concatenate(lengths)))
    return table.words(), texts, np.concatenate(hashes), np.concatenate(has_text)


def _hash(words: pa.Array, texts: Documents) -> np.ndarray:
    word_hashes = np.array([zlib.crc32(word.encode()) for word in words.to_pylist()], np.uint32)
    return hash_texts(word_hashes[texts.ids], texts.offsets)


def _mask(texts: Documents, masked: np.ndarray) -> Documents:
    """Turn each run of masked words into one extra word, as one lot number may be cut into several."""
    hidden = masked[texts.ids]
    dropped = np.append(False, hidden[1:] & hidden[:-1])[: len(hidden)]
    dropped[texts.offsets[texts.offsets < len(dropped)]] = False
    ids = np.where(hidden, np.int32(len(masked)), texts.ids)[~dropped]
    return Documents(ids, texts.offsets - np.searchsorted(np.flatnonzero(dropped), texts.offsets))


def _scopes(words: list[str], cues: frozenset[str], diseases: set[str]) -> np.ndarray:
    """For each word, and for the mask: how many words from it on must be the same within a group."""
    known = set(words)

    def scope(word: str) -> int:
        if word in cues or ((prefixed := NEGATIVE_PREFIX.match(word)) and prefixed[1] in known):
            return CUE_SCOPE
        return int(word in diseases)

    return np.array([*map(scope, words), 0], np.int8)


def _disease_words(names: Path) -> set[str]:
    """Within a long form letter, "cancer" may be all that tells a grave report from a routine one."""
    table = csv.read_csv(names, parse_options=csv.ParseOptions(delimiter="\t", quote_char=False))
    words = tokenise(table["name"], word_rule(TokenSettings()))[0].to_pylist()
    return {word for word in words if len(word) >= SHORTEST_DISEASE_WORD}
