"""Stage `report_groups`: reports with like wording, and among them those that can share a card."""

import re
import zlib
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from eigenterm.core.home import CONF, conf_layers
from eigenterm.core.parallel import run_in_threads
from eigenterm.files.arrays import load_array, map_texts, save_arrays, save_texts
from eigenterm.reports.folders import GroupFacts, ReportGroups
from eigenterm.reports.groups.kernels import follow_leaders, hash_texts, sketch
from eigenterm.reports.groups.substance import CARD_FIELDS, field_codes, first_of_each, hash_substance
from eigenterm.reports.groups.word_pairs import pair_matrix
from eigenterm.reports.reuse import Reuse
from eigenterm.reports.settings import GroupSettings, TokenSettings
from eigenterm.reports.vectors.space import save_sparse
from eigenterm.reports.vectors.tokens import report_words, word_rule
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.text.tokens import Documents, WordTable, tokenise
from eigenterm.text.word_lists import listed_words

NEGATIVE_PREFIX = re.compile("(?:un|non|dis|in|im|ir|il|mis|ab|a)(?=(.{4,}))")
DISEASE_NAMES = "vocabularies/mesh/concepts.tsv.gz"
CUE_SCOPE = 3
SHORTEST_DISEASE_WORD = 4
BATCH_REPORTS, SKETCHED_REPORTS = 1 << 16, 1 << 13
SAVED_ARRAYS = ("word_ids", "offsets", "text_hashes", "substance", "has_text")


class ReadTexts(NamedTuple):
    words: pa.Array
    descriptions: Documents
    text_hashes: np.ndarray
    substance: np.ndarray
    has_text: np.ndarray

    def save(self, folder: Path) -> Self:
        """For the next build to start from."""
        save_texts(folder / "words.arrow", self.words)
        save_arrays(folder, **dict(zip(SAVED_ARRAYS, (*self.descriptions, *self[2:]), strict=True)))
        return self

    @classmethod
    def open(cls, folder: Path) -> Self:
        ids, offsets, *per_report = (load_array(folder, name) for name in SAVED_ARRAYS)
        return cls(map_texts(folder / "words.arrow"), Documents(ids, offsets), *per_report)

    def take(self, rows: np.ndarray) -> "ReadTexts":
        """These reports, with their words numbered in order of appearance, as if they alone were read."""
        ids, offsets = self.descriptions.take(rows)
        renumbered = pc.dictionary_encode(ids)
        per_report = (values[rows] for values in (self.text_hashes, self.substance, self.has_text))
        descriptions = Documents(renumbered.indices.to_numpy(), offsets)
        return ReadTexts(self.words.take(renumbered.dictionary), descriptions, *per_report)


def word_files() -> dict[str, list[Path]]:
    """The lists that `group_reports` reads: the shipped ones, and the user's additions."""
    lists = {name: conf_layers(f"words/{name}_words.txt") for name in ("distinguishing", "paperwork")}
    return lists | {"diseases": [CONF / DISEASE_NAMES]}


def group_reports(
    out: Path,
    reports: Path,
    settings: GroupSettings,
    files: dict[str, list[Path]],
    *,
    earlier: Path | None = None,
) -> GroupFacts:
    """Group descriptions that share most of their word pairs, once lots and other numbers are masked.

    A group has one event type, and its reports agree in their negations and disease words. It is then cut
    into cards, whose reports agree in their device, their coded harms and the substance of both texts.
    """
    table = ReportTable(reports)
    event_types, *fields = field_codes(table.read("event_type", *CARD_FIELDS))
    cues = listed_words(files["distinguishing"], report_words)
    paperwork = listed_words(files["paperwork"], report_words) - cues
    reuse = Reuse(out, reports, earlier, " ".join(sorted(paperwork)))
    words, descriptions, text_hashes, substance, has_text = _read_texts(reuse, paperwork).save(out)
    masked = pc.match_substring_regex(words, r"\d").to_numpy(zero_copy_only=False)
    scopes = _scopes(words.to_pylist(), cues, _disease_words(*files["diseases"]))
    descriptions = _mask(descriptions, masked)
    pa.default_memory_pool().release_unused()  # what follows is a large build's peak
    pairs, starts, signatures, keys = _sketches(descriptions, scopes, event_types)
    del descriptions
    # A band of whole texts keeps exact copies together, however crowded their other buckets are.
    whole = hash_texts(pairs, starts).view(np.uint64) ^ signatures
    groups = follow_leaders(pairs, starts, signatures, _buckets([whole, *keys.T]), settings.similarity)
    del keys
    cards = first_of_each([groups, substance, *fields])
    save_sparse(out, "word_pairs", pair_matrix(pairs, starts, groups))
    rows = np.arange(len(groups), dtype=np.int32)
    columns = [rows, table.read("report_id")[0], groups, has_text, text_hashes, cards]
    grouped = pa.table(columns, schema=ReportGroups.report_groups.schema)
    pq.write_table(grouped, ReportGroups(out).report_groups)
    sizes = np.bincount(groups)
    return GroupFacts(
        len(rows), int((sizes > 0).sum()), int(sizes.max(initial=0)), int((cards == rows).sum())
    )


def _read_texts(reuse: Reuse, paperwork: frozenset[str]) -> ReadTexts:
    """Where a report has only a manufacturer's narrative, that serves as its description."""
    table, rule = WordTable(), word_rule(TokenSettings())
    ids, lengths, per_report = [], [np.zeros(1, np.int64)], []

    def read(texts: pa.Array) -> tuple[pa.Array, Documents, np.ndarray, np.ndarray]:
        words, documents = tokenise(texts, rule)
        hashes = np.array([zlib.crc32(word.encode()) for word in words.to_pylist()], np.uint32)
        whole = hash_texts(hashes[documents.ids], documents.offsets)
        return words, documents, whole, hash_substance(texts, words, documents, hashes, paperwork)

    if reuse.earlier:
        before = ReadTexts.open(reuse.earlier)
        table.add(before.words)
        ids.append(before.descriptions.ids)
        lengths.append(np.diff(before.descriptions.offsets))
        per_report.append((before.text_hashes, before.substance, before.has_text))
    for batch in reuse.unread_texts(BATCH_REPORTS):
        description, narrative = batch.columns
        is_described, first = description.is_valid(), pc.coalesce(description, narrative)
        words, documents, first_hash, first_substance = read(first)
        *_, second_hash, second_substance = read(pc.if_else(is_described, narrative, None))
        ids.append(table.add(words).ids[documents.ids])
        lengths.append(np.diff(documents.offsets))
        text_hash = np.where(is_described, first_hash + 3 * second_hash, 3 * first_hash)
        per_report.append((text_hash, first_substance + 3 * second_substance, np.asarray(first.is_valid())))
    descriptions = Documents(np.concatenate(ids), np.cumsum(np.concatenate(lengths)))
    ids.clear()
    texts = ReadTexts(table.words(), descriptions, *map(np.concatenate, zip(*per_report, strict=True)))
    return texts.take(reuse.places) if reuse.earlier else texts


def _mask(texts: Documents, masked: np.ndarray) -> Documents:
    """Turn each run of masked words into one extra word, as one lot number may be cut into several."""
    hidden = masked[texts.ids]
    dropped = np.append(False, hidden[1:] & hidden[:-1])[: len(hidden)]
    dropped[texts.offsets[texts.offsets < len(dropped)]] = False
    ids = texts.ids[~dropped]
    ids[hidden[~dropped]] = len(masked)
    return Documents(ids, texts.offsets - np.searchsorted(np.flatnonzero(dropped), texts.offsets))


def _sketches(texts: Documents, scopes: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, ...]:
    """The result of `sketch`, made in threads."""

    def of_batch(start: int) -> tuple[np.ndarray, ...]:
        stop = start + SKETCHED_REPORTS
        return sketch(texts.ids, texts.offsets[start : stop + 1], scopes, kinds[start:stop])

    pairs, filled, per_text = np.empty(len(texts.ids), np.uint32), 0, []
    for own, starts, *hashes in run_in_threads(of_batch, range(0, max(len(kinds), 1), SKETCHED_REPORTS)):
        pairs[filled : filled + len(own)] = own
        per_text.append((filled + starts[1:], *hashes))
        filled += len(own)
    ends, signatures, keys = map(np.concatenate, zip(*per_text, strict=True))
    return pairs[:filled], np.append(0, ends), signatures, keys


def _buckets(bands: list[np.ndarray]) -> np.ndarray:
    """For each report and band, a number that only the reports with the same key in that band share."""
    buckets, used = np.empty((len(bands[0]), len(bands)), np.int64), 0
    for place, (distinct, numbers) in enumerate(
        run_in_threads(partial(np.unique, return_inverse=True), bands)
    ):
        buckets[:, place] = used + numbers
        used += len(distinct)
    return buckets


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
