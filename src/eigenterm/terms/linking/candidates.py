"""Retrieving a few names for each phrase, and gathering the evidence for their concepts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import (
    offsets_of_lengths,
    offsets_of_sorted,
    owners_of,
    places_in_rows,
    ranges,
    row_sums,
    take_rows,
)
from eigenterm.terms.index import hashing
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.layout import Keys, WordArrays
from eigenterm.terms.index.lookup import NameIndex, describe_words
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking import evidence
from eigenterm.terms.linking import features as f
from eigenterm.terms.linking.context import context_support
from eigenterm.terms.linking.scoring import Scoring
from eigenterm.text import normal

CAPITALS = re.compile(r"\b[A-Z]{2,4}s?\b")
MOST_EXACT = 200  # names looked at under one key
UNUSED_WORD_WEIGHT = 0.6  # a word that no name uses has the highest idf, and less to say than that suggests
PAIR_TO_LIKENESS = 1.8
PAIR_IN_SEARCH = 0.7
COMMON_WORD = 30  # names
LOOK_ALIKES = 16
LOOK_ALIKE_FLOOR = 0.35
UNUSED_LOOK_ALIKE_FLOOR = 0.1  # a word that no name uses has little else to be found by
LOOK_ALIKE_IN_SEARCH = 0.9
MASS_TEMPERATURE = 0.15


class Reading(NamedTuple):
    """One way to spell a phrase."""

    words: list[str]
    written_key: int
    acronym_doubt: float
    context: str


def reading_of(text: str, context: str = "") -> Reading:
    found = normal.words(text)
    return Reading(found, hashing.written_key(text), _acronym_doubt(text, found), context)


def _acronym_doubt(text: str, found: list[str]) -> float:
    """From none for "AIDS", through "aids" and "severe AIDS", to all for "hearing aids" or "HEARING AIDS"."""
    if not any(len(word) > 1 and word.isalpha() for word in found[1:]):
        return 0.0 if text.removesuffix("s").isupper() else 0.15
    return 0.5 if not text.isupper() and CAPITALS.search(text) else 1.0


@dataclass(frozen=True)
class Candidates:
    """For each reading, some concepts, padded with -1."""

    concepts: np.ndarray
    names: np.ndarray
    features: np.ndarray


class Retriever:
    def __init__(self, index: NameIndex, space: LatentSpace, concepts: Concepts, scoring: Scoring) -> None:
        self.index = index
        self._space = space
        self._weights = scoring.vector
        self._parents = concepts.links("parents")
        self._child_offsets = concepts.links("children")[0]

    def candidates(
        self, readings: Sequence[Reading], count: int, allowed: np.ndarray | None = None
    ) -> Candidates:
        """The concepts of each reading's exact names and `count` nearest ones, among a mask of names."""
        index = self.index
        phrases, own = self._describe(readings)
        exact, sameness = self._exact(readings, allowed)
        # An exact name that is retrieved too only loses to itself.
        names = np.concatenate((exact, self._retrieve(phrases, own, count, allowed)), axis=1)
        sameness = np.pad(sameness, ((0, 0), (0, count)))
        best = np.full(names.shape, -1, np.int32)
        features = np.zeros((*names.shape, f.COUNT), np.float32)
        evidence.weigh(
            phrases,
            own,
            index.names,
            index.words,
            index.gram_idf,
            names,
            sameness,
            self._weights,
            best,
            features,
        )
        width = max(count, np.count_nonzero(best.max(axis=0) >= 0))
        best, features = best[:, :width], features[:, :width]
        concepts = np.where(best >= 0, index.names.concepts[best], -1)
        self._add_concept_evidence(concepts, features)
        features[..., f.CONTEXT] = context_support(index, [reading.context for reading in readings], concepts)
        return Candidates(concepts, best, features)

    def _describe(self, readings: Sequence[Reading]) -> tuple[evidence.Phrases, WordArrays]:
        index = self.index
        numbers: dict[str, int] = {}
        kept = [reading.words[: evidence.MOST_WORDS] for reading in readings]
        places = np.array(
            [numbers.setdefault(word, len(numbers)) for each in kept for word in each], np.int64
        )
        rows = index.word_rows(list(numbers))
        unused_idf = np.float32(UNUSED_WORD_WEIGHT * (np.log(len(index.names.flags)) + 1))
        idf = np.where((rows >= 0) & (index.word_names[rows] > 0), index.words.idf[rows], unused_idf)
        vectors, scales = index.words.vectors[rows], index.words.scales[rows]
        vectors[rows < 0], scales[rows < 0] = self._space.word_vectors(list(compress(numbers, rows < 0)))
        starts = index.pairs.offsets[rows]
        pair_offsets, pairs = ranges(starts, np.where(rows >= 0, index.pairs.offsets[rows + 1], starts))
        phrases = evidence.Phrases(
            offsets_of_lengths(np.array(list(map(len, kept)))),
            places,
            rows,
            pair_offsets,
            index.pairs.others[pairs],
            np.minimum(index.pairs.strengths[pairs] * PAIR_TO_LIKENESS, 0.95),
            np.array([reading.written_key for reading in readings], np.uint32),
            np.array([reading.acronym_doubt for reading in readings], np.float32),
        )
        return phrases, describe_words(list(numbers), idf, vectors, scales)

    def _exact(
        self, readings: Sequence[Reading], allowed: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The names with each reading's words in any order or its letters in order, and which it is."""
        words = [word for reading in readings for word in reading.words]
        offsets = offsets_of_lengths(np.array([len(reading.words) for reading in readings]))
        keys = hashing.word_keys(words)
        found = [
            _rows_under(self.index.by_bag, hashing.bag_keys(offsets, keys), evidence.SAME_WORDS),
            _rows_under(
                self.index.by_run,
                hashing.run_keys(offsets, keys, hashing.word_widths(words)),
                evidence.SAME_LETTERS,
            ),
        ]
        entries = np.sort(np.concatenate(found))
        entries = entries[np.append(entries[1:] >> 2 != entries[:-1] >> 2, True)[: len(entries)]]
        if allowed is not None:
            entries = entries[allowed[entries >> 2 & 0xFFFFFFFF]]
        owners = entries >> 34
        columns = places_in_rows(offsets_of_sorted(owners, len(readings)))
        names = np.full((len(readings), columns.max(initial=0) + 1), -1, np.int32)
        marks = np.zeros(names.shape, np.int8)
        names[owners, columns], marks[owners, columns] = entries >> 2 & 0xFFFFFFFF, entries & 3
        return names, marks

    def _retrieve(
        self, phrases: evidence.Phrases, own: WordArrays, count: int, allowed: np.ndarray | None
    ) -> np.ndarray:
        """The names of highest tf-idf cosine, each word standing also for its pairs and its look-alikes."""
        index = self.index
        uses = np.where(phrases.rows >= 0, index.word_names[phrases.rows], 0)
        # A word that many names use needs no look-alikes.
        rare = np.flatnonzero((uses < COMMON_WORD) & (own.markers == 0))
        gram_offsets, places = take_rows(own.gram_offsets, rare)
        gram_weights = index.gram_idf[own.grams[places]] ** 2
        alike, cosines = index.words_by_trigram.search(
            gram_offsets, own.grams[places], gram_weights, LOOK_ALIKES
        )
        cosines /= np.sqrt(row_sums(gram_offsets, gram_weights))[:, None]
        close = cosines > np.where(uses[rare], LOOK_ALIKE_FLOOR, UNUSED_LOOK_ALIKE_FLOOR)[:, None]
        known = np.flatnonzero(phrases.rows >= 0)
        words = np.concatenate((phrases.rows[known], phrases.pairs, index.used_words[alike[close]]))
        strengths = np.concatenate(
            (
                np.ones(len(known)),
                phrases.pair_likeness * PAIR_IN_SEARCH,
                cosines[close] * LOOK_ALIKE_IN_SEARCH,
            )
        )
        owners = np.concatenate((known, owners_of(phrases.pair_offsets), rare[close.nonzero()[0]]))
        order = np.lexsort((-strengths, words, owners))
        order = order[np.diff(owners[order] << 32 | words[order], prepend=-1) != 0]
        words, owners = words[order], owners[order]
        weights = strengths[order] * own.idf[owners] * index.words.idf[words]
        ends, places = take_rows(offsets_of_sorted(owners, len(phrases.rows)), phrases.words)
        mask = None if allowed is None else allowed[index.searched_names]
        rows, _ = index.names_by_word.search(
            ends[phrases.offsets], words[places], weights[places], count, allowed=mask
        )
        return np.where(rows >= 0, index.searched_names[rows], -1)

    def _add_concept_evidence(self, concepts: np.ndarray, features: np.ndarray) -> None:
        features[..., f.SYNONYMS] = np.log(np.maximum(self.index.concept_synonyms[concepts], 1))
        features[..., f.CONCEPT_EXAMPLES] = np.log1p(self.index.concept_examples[concepts])
        children = self._child_offsets[concepts + 1] - self._child_offsets[concepts]
        features[..., f.CHILDREN] = np.log1p(np.maximum(children, 0))
        likeness = np.where(concepts >= 0, features[..., f.PHRASE_COVERED] + features[..., f.LATENT], 0) / 2
        mass = np.exp((likeness - likeness.max(axis=1, keepdims=True)) / MASS_TEMPERATURE)
        support = np.zeros(concepts.shape, np.float32)
        evidence.pass_to_ancestors(concepts, mass, *self._parents, support)
        features[..., f.DESCENDANTS] = np.log1p(support)


def _rows_under(table: Keys, keys: np.ndarray, mark: int) -> np.ndarray:
    """The key's place, the row and the mark, packed so that they sort in that order."""
    starts, stops = table.spans(keys)
    offsets, places = ranges(starts, np.minimum(stops, starts + MOST_EXACT))
    return owners_of(offsets).astype(np.int64) << 34 | table.rows[places].astype(np.int64) << 2 | mark
