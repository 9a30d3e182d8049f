"""Retrieving a few names for each phrase, and gathering the evidence for their concepts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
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
from eigenterm.terms.concepts import Concepts
from eigenterm.terms.hybrid import evidence, hashing
from eigenterm.terms.hybrid.context import context_support
from eigenterm.terms.hybrid.layout import EXAMPLE, Keys, WordArrays
from eigenterm.terms.hybrid.lookup import NameIndex, describe_words
from eigenterm.terms.hybrid.vectors import LatentSpace

KNOBS = np.array([0.2, 1.25, 0.2, 1.25, 1.3, 8, 0.35, 1.0, 0.8, 0.1, 1.0], np.float32)
MOST_EXACT = 200  # names looked at under one key


class Reading(NamedTuple):
    """One way to spell a phrase."""

    words: list[str]
    written_key: int
    acronym_doubt: float
    context: str


@dataclass(frozen=True)
class Candidates:
    """For each reading, some concepts, padded with -1."""

    concepts: np.ndarray
    names: np.ndarray
    features: np.ndarray


class Retriever:
    def __init__(self, stages: Mapping[str, Path], concepts: Concepts, weights: np.ndarray) -> None:
        self.index = NameIndex(stages["name_index"])
        self._space = LatentSpace(stages["latent_space"])
        self._weights = weights
        self._parents = concepts.links("parents")
        self._child_offsets = concepts.links("children")[0]

    def candidates(
        self, readings: Sequence[Reading], count: int, allowed: np.ndarray | None = None, unseen: bool = False
    ) -> Candidates:
        """With `unseen`, each reading is weighed as if it had not been among the examples."""
        index = self.index
        numbers: dict[str, int] = {}
        kept = [reading.words[: evidence.MOST_WORDS] for reading in readings]
        places = np.array(
            [numbers.setdefault(word, len(numbers)) for words in kept for word in words], np.int64
        )
        offsets = offsets_of_lengths(np.array(list(map(len, kept))))
        rows = index.word_rows(list(numbers))
        idf = np.where(rows >= 0, index.words.idf[rows], np.float32(np.log(len(index.names.flags)) + 1))
        idf = np.where((rows >= 0) & (index.word_names[rows] > 0), idf, idf * KNOBS[10])
        own = describe_words(list(numbers), idf, self._space)
        pair_offsets, pairs = ranges(
            index.pairs.offsets[rows],
            np.where(rows >= 0, index.pairs.offsets[rows + 1], index.pairs.offsets[rows]),
        )
        phrases = evidence.Phrases(
            offsets,
            places,
            rows,
            pair_offsets,
            index.pairs.others[pairs],
            index.pairs.strengths[pairs],
            np.array([reading.written_key for reading in readings], np.uint32),
            np.array([reading.acronym_doubt for reading in readings], np.float32),
        )
        name_mask = None if allowed is None else allowed[index.names.concepts]
        exact_names, exactness = self._exact(readings, name_mask)
        retrieved = self._retrieve(phrases, own, count, name_mask)
        # An exact name that was retrieved too only loses to itself.
        names = np.concatenate((exact_names, retrieved), axis=1)
        exactness = np.pad(exactness, ((0, 0), (0, count)))
        hidden = np.zeros(names.shape, bool)
        if unseen:
            own_examples = np.where(
                (exact_names >= 0) & (index.names.flags[exact_names] & EXAMPLE > 0), exact_names, -2
            )
            hidden = (names[:, :, None] == own_examples[:, None, :]).any(axis=2)
            names = np.where(hidden, -1, names)

        slots = min(names.shape[1], count + int((exact_names >= 0).sum(axis=1).max()))
        best = np.full((len(readings), slots), -1, np.int32)
        features = np.zeros((*best.shape, evidence.FEATURES), np.float32)
        evidence.weigh(
            phrases,
            own,
            index.names,
            index.words,
            index.gram_idf,
            names,
            exactness,
            self._weights,
            best,
            features,
            KNOBS,
        )
        concepts = np.where(best >= 0, index.names.concepts[best], -1)
        examples = index.concept_examples[concepts]
        if unseen:
            taught = np.where(own_examples >= 0, index.names.concepts[np.maximum(own_examples, 0)], -2)
            examples = examples - (concepts[:, :, None] == taught[:, None, :]).any(axis=2)
        features[..., evidence.CONCEPT_EXAMPLES] = np.log1p(np.maximum(examples, 0))
        self._add_concept_evidence(concepts, features)
        features[..., evidence.CONTEXT] = context_support(
            index, [reading.context for reading in readings], concepts, best
        )
        return Candidates(concepts, best, features)

    def _exact(
        self, readings: Sequence[Reading], allowed: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The names with each reading's words in any order (marked 1) or its letters in order (marked 2)."""
        words = [word for reading in readings for word in reading.words]
        offsets = offsets_of_lengths(np.array([len(reading.words) for reading in readings]))
        keys = hashing.word_keys(words)
        found = [
            _rows_under(self.index.by_bag, hashing.bag_keys(offsets, keys), 1),
            _rows_under(self.index.by_run, hashing.run_keys(offsets, keys, hashing.word_widths(words)), 2),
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
        gram_weights = index.gram_idf[own.grams] ** 2
        norms = np.sqrt(row_sums(own.gram_offsets, gram_weights))
        alike, cosines = index.words_by_trigram.search(
            own.gram_offsets, own.grams, gram_weights, int(KNOBS[5])
        )
        cosines /= norms[:, None]
        owners, ranks = np.nonzero((cosines > KNOBS[6]) & (own.markers == 0)[:, None])
        known = np.flatnonzero(phrases.rows >= 0)
        words = np.concatenate((phrases.rows[known], phrases.related, index.used_words[alike[owners, ranks]]))
        strengths = np.concatenate(
            (
                np.ones(len(known)),
                np.minimum(0.9, phrases.related_strengths * KNOBS[7]),
                np.minimum(cosines[owners, ranks], 1) * KNOBS[8],
            )
        )
        owners = np.concatenate((known, owners_of(phrases.related_offsets), owners))
        order = np.lexsort((-strengths, words, owners))
        order = order[np.diff(owners[order] << 32 | words[order], prepend=-1) != 0]
        words, owners = words[order], owners[order]
        weights = strengths[order] * own.idf[owners] * index.words.idf[words]
        ends, places = take_rows(offsets_of_sorted(owners, len(phrases.rows)), phrases.words)
        return index.names_by_word.search(
            ends[phrases.offsets], words[places], weights[places], count, allowed=allowed
        )[0]

    def _add_concept_evidence(self, concepts: np.ndarray, features: np.ndarray) -> None:
        features[..., evidence.SYNONYMS] = np.log(np.maximum(self.index.concept_synonyms[concepts], 1))
        children = self._child_offsets[concepts + 1] - self._child_offsets[concepts]
        features[..., evidence.CHILDREN] = np.log1p(np.maximum(children, 0))
        likeness = (
            np.where(
                concepts >= 0, features[..., evidence.PHRASE_COVERED] + features[..., evidence.LATENT], 0
            )
            / 2
        )
        mass = np.exp((likeness - likeness.max(axis=1, keepdims=True)) / KNOBS[9])
        support = np.zeros(concepts.shape, np.float32)
        evidence.pass_to_ancestors(concepts, mass, *self._parents, support)
        features[..., evidence.DESCENDANTS] = np.log1p(support)


def _rows_under(table: Keys, keys: np.ndarray, mark: int) -> np.ndarray:
    """The key's place, the row and the mark, packed so that they sort in that order."""
    starts, stops = table.spans(keys)
    offsets, places = ranges(starts, np.minimum(stops, starts + MOST_EXACT))
    return owners_of(offsets).astype(np.int64) << 34 | table.rows[places].astype(np.int64) << 2 | mark
