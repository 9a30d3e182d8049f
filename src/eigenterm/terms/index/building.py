"""The `name_index` stage: everything that a query memory-maps. `lookup.NameIndex` reads it."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from eigenterm.core.errors import UserError
from eigenterm.files.arrays import save_arrays, save_group, save_table
from eigenterm.numeric.pruned_topk import write_pruned_index
from eigenterm.numeric.ragged import offsets_of_sorted, owners_of, row_sums, take_rows
from eigenterm.numeric.topk import write_index
from eigenterm.sources.phrases import read_examples
from eigenterm.terms.index import hashing, layout
from eigenterm.terms.index.added_names import (
    Lesson,
    borrowed_names,
    example_names,
    examples_by_concept,
    lessons,
    looks_like_acronym,
    without_inflected_initials,
)
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.layout import Keys, NameArrays, PairArrays, WordArrays
from eigenterm.terms.index.lookup import IndexFacts, NameIndex, describe_words
from eigenterm.terms.index.names import NAME_WORDS, Names, NameWords, Numbering
from eigenterm.terms.index.pairs import WordPairs
from eigenterm.terms.index.settings import IndexSettings
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.results import LIST_EXAMPLE


def index_names(
    out: Path,
    concept_catalog: Path,
    name_words: Path,
    word_pairs: Path,
    latent_space: Path,
    examples: Path | None,
    settings: IndexSettings,
) -> IndexFacts:
    concepts = Concepts(concept_catalog)
    taught, notes = _read_lessons(examples, concepts) if examples else ([], [])
    names, counts = _all_names(NameWords(name_words).read(NAME_WORDS.names), taught, settings)
    flags = _flags(names)
    vocabulary = names.vocabulary
    # An example that lists several concepts is found only by its exact words, and resembles none of them.
    listed = pc.fill_null(pc.equal(names.table["source"], LIST_EXAMPLE), False).to_numpy()
    searched = names.first_of_their_words() & ~listed

    searched_words = names.words[np.repeat(searched, np.diff(names.offsets))]
    frequency = np.bincount(searched_words, minlength=len(vocabulary))
    total = int(np.count_nonzero(searched))
    vectors, scales = LatentSpace(latent_space).word_vectors(vocabulary)
    words = describe_words(vocabulary, _idf(frequency, total), vectors, scales)
    gram_uses = frequency[owners_of(words.gram_offsets)]
    gram_frequency = np.bincount(words.grams, gram_uses, hashing.TRIGRAM_BUCKETS)
    gram_idf = _idf(gram_frequency, total)
    save_group(out, "word", words)
    _write_word_searches(out, vocabulary, words, frequency, gram_idf)
    _write_pairs(out, word_pairs, len(vocabulary))

    _write_name_search(out, names, np.flatnonzero(searched), words.idf)
    _write_name_keys(out, names)
    texts = (text for batch in names.table["name"].chunks for text in batch.to_pylist())
    written_keys = np.fromiter(map(hashing.written_key, texts), np.uint32, len(flags))
    arrays = NameArrays(
        names.groups,
        names.offsets,
        names.words,
        flags,
        written_keys,
        np.where(counts, 2 + np.log(np.maximum(counts, 1)), 0).astype(np.float32),
        *_norms(names, words, gram_idf),
    )
    save_group(out, "name", arrays)

    is_example = flags & layout.EXAMPLE > 0
    synonyms = np.bincount(names.groups[searched & ~is_example], minlength=len(concepts))
    save_arrays(
        out,
        gram_idf=gram_idf,
        preferred_names=np.flatnonzero(flags & layout.PREFERRED).astype(np.int32),
        word_names=frequency.astype(np.int32),
        concept_synonyms=synonyms.astype(np.int32),
        concept_examples=examples_by_concept(taught, len(concepts)),
    )
    shown = pa.table({name: pc.fill_null(names.table[name], "") for name in ("name", "source", "code")})
    save_table(out / "names.arrow", shown)
    rows = shown.add_column(0, "concept_id", concepts.table["concept_id"].take(names.groups))
    pq.write_table(rows.append_column("kind", names.table["kind"]), NameIndex(out).name_index)
    borrowed = int(np.count_nonzero(flags & layout.BORROWED))
    return IndexFacts(len(flags), borrowed, int(is_example.sum()), notes=notes)


def _read_lessons(examples: Path, concepts: Concepts) -> tuple[list[Lesson], list[str]]:
    given = read_examples(examples)
    taught = lessons(given, concepts)
    if not taught:
        raise UserError(
            f"No concept_id of the examples is in the edition; the first is {given[0].concept_ids[0]}."
        )
    absent = len(given) - len(taught)
    note = f"Examples left out, as their concepts are not in the edition: {absent:,}."
    return taught, [note] if absent else []


def _all_names(names: Names, taught: list[Lesson], settings: IndexSettings) -> tuple[Names, np.ndarray]:
    """The edition's names, then the borrowed ones, then the examples; with each one's count of examples."""
    tables = [without_inflected_initials(names.table.slice(0, np.searchsorted(names.groups, names.concepts)))]
    if settings.borrow_synonyms:
        tables.append(borrowed_names(names))
    examples, counts = example_names(taught)
    numbering = Numbering(names.vocabulary)
    table = pa.concat_tables([*tables, numbering.with_words(examples)])
    return Names(table, list(numbering.ids), names.concepts), np.pad(counts, (len(table) - len(counts), 0))


def _flags(names: Names) -> np.ndarray:
    preferred = np.zeros(len(names.groups), bool)
    preferred[np.unique(names.groups, return_index=True)[1]] = True
    # "FEVER" is no acronym where the concept also has "Fever", or has no name in lower case at all.
    capitals = looks_like_acronym(names)
    keys = names.bag_keys() + names.groups.astype(np.uint64)
    own = ~names.of_kind("borrowed", "example")
    lower = pc.match_substring_regex(names.table["name"], r"\p{Ll}").to_numpy() & own
    acronym = capitals & (np.bincount(names.groups, lower)[names.groups] > 0)
    acronym[acronym] = ~np.isin(keys[acronym], keys[~capitals & own])
    return (
        preferred * np.uint8(layout.PREFERRED)
        | acronym * np.uint8(layout.ACRONYM)
        | names.of_kind("inexact", "expression") * np.uint8(layout.INEXACT)
        | names.of_kind("borrowed") * np.uint8(layout.BORROWED)
        | names.of_kind("example") * np.uint8(layout.EXAMPLE)
    )


def _idf(frequency: np.ndarray, total: int) -> np.ndarray:
    return np.maximum(np.log((total + 1) / (frequency + 1)) + 1, 1).astype(np.float32)


def _write_word_searches(
    out: Path, vocabulary: list[str], words: WordArrays, frequency: np.ndarray, gram_idf: np.ndarray
) -> None:
    """Words by key, by trigram and by anagram. The last two hold only the words that some name uses."""
    save_table(out / "words.arrow", pa.table({"word": vocabulary}))
    save_group(out, "word_by_key", Keys.of(hashing.word_keys(vocabulary), np.arange(len(vocabulary))))
    used = np.flatnonzero(frequency)
    save_group(out, "word_by_anagram", Keys.of(hashing.anagram_keys(vocabulary)[used], used))
    save_arrays(out, used_words=used.astype(np.int32))
    offsets, places = take_rows(words.gram_offsets, used)
    grams = words.grams[places]
    norms = np.sqrt(row_sums(offsets, gram_idf[grams] ** 2))
    write_index(out / "words_by_trigram", offsets, grams, 1 / norms, hashing.TRIGRAM_BUCKETS)


def _write_name_search(out: Path, names: Names, rows: np.ndarray, idf: np.ndarray) -> None:
    offsets, places = take_rows(names.offsets, rows)
    write_pruned_index(out / "names_by_word", offsets, names.words[places], idf)
    save_arrays(out, searched_names=rows.astype(np.int32))


def _write_pairs(out: Path, word_pairs: Path, size: int) -> None:
    pairs = pq.read_table(WordPairs(word_pairs).word_pairs)
    words, others, strengths = (pairs[column].to_numpy() for column in ("word_id", "other_id", "strength"))
    save_group(out, "pair", PairArrays(offsets_of_sorted(words, size), others, strengths))


def _write_name_keys(out: Path, names: Names) -> None:
    rows = np.flatnonzero(np.diff(names.offsets))
    keys, widths = hashing.word_keys(names.vocabulary), hashing.word_widths(names.vocabulary)
    runs = np.concatenate(
        [hashing.run_keys(offsets, keys[ids], widths[ids]) for offsets, ids in names.chunks()]
    )
    save_group(out, "name_by_bag", Keys.of(names.bag_keys()[rows], rows))
    save_group(out, "name_by_run", Keys.of(runs[rows], rows))


def _norms(names: Names, words: WordArrays, gram_idf: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of each name's trigram vector and of its latent vector. The vectors are never stored."""
    size = len(names.vocabulary)
    gram_weights = gram_idf[words.grams]
    grams_of = sparse.csr_array((gram_weights, words.grams, words.gram_offsets), (size, len(gram_idf)))
    spelling, latent = [], []
    for offsets, ids in names.chunks():
        words_of = sparse.csr_array((np.ones(len(ids), np.float32), ids, offsets), (len(offsets) - 1, size))
        grams = words_of @ grams_of
        spelling.append(np.sqrt(row_sums(grams.indptr, grams.data**2)))
        present, columns = np.unique(ids, return_inverse=True)
        scaled = sparse.csr_array((words.scales[ids], columns, offsets), (len(offsets) - 1, len(present)))
        latent.append(np.linalg.norm(scaled @ words.vectors[present].astype(np.float32), axis=1))
    return np.maximum(np.concatenate(spelling), 1e-6), np.maximum(np.concatenate(latent), 1e-6)
