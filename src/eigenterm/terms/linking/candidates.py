"""Retrieving a few names for each phrase, and gathering the evidence for their concepts."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import (
    offsets_of_lengths,
    offsets_of_sorted,
    owners_of,
    places_in_rows,
    row_sums,
    take_rows,
)
from eigenterm.terms.index import hashing
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.layout import PairArrays
from eigenterm.terms.index.lookup import NameIndex, describe_words
from eigenterm.terms.index.qualifiers import Qualifiers, implied
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking import evidence
from eigenterm.terms.linking.context import context_support
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.linking.scoring import Scoring
from eigenterm.text import normal

CAPITALS = re.compile(r"\b[A-Z]{2,4}s?\b")
MOST_EXACT = 200  # names looked at under one key
UNUSED_WORD_WEIGHT = 0.6  # times the highest idf: a word that no name uses is often a typing error
PAIR_TO_LIKENESS = 1.8
COMPLETION_LIKENESS = 0.8
PAIR_IN_SEARCH = 0.7
COMMON_WORD = 30  # names
LOOK_ALIKES = 16
LOOK_ALIKE_FLOOR = 0.35
UNUSED_LOOK_ALIKE_FLOOR = 0.1  # lower: a word that no name uses can be found only by spelling
LOOK_ALIKE_IN_SEARCH = 0.9
MASS_TEMPERATURE = 0.15

Completions = Mapping[str, list[int]]  # for a word that may be cut short, the rows of what it may stand for


class Wording(NamedTuple):
    """One way to spell a phrase."""

    words: list[str]
    written_key: int
    acronym_doubt: float
    context: str


def wording_of(text: str, context: str = "") -> Wording:
    found = normal.words(text)
    return Wording(found, hashing.written_key(text), _acronym_doubt(text, found), context)


def _acronym_doubt(text: str, found: list[str]) -> float:
    """From none for "AIDS", through "aids" and "severe AIDS", to all for "hearing aids" or "HEARING AIDS"."""
    for word in found[1:]:
        if len(word) > 1 and word.isalpha():
            return 1.0 if text.islower() or text.isupper() or not CAPITALS.search(text) else 0.5
    return 0.0 if text.removesuffix("s").isupper() else 0.15


class Candidates(NamedTuple):
    """For each wording, some concepts, padded with -1."""

    concepts: np.ndarray
    names: np.ndarray
    features: np.ndarray


class Retriever:
    def __init__(self, index: NameIndex, space: LatentSpace, concepts: Concepts, scoring: Scoring) -> None:
        self.index = index
        self.qualifiers = Qualifiers(index)
        self._space = space
        self._weights = scoring.vector
        self._parents = concepts.links("parents")
        self._child_offsets = concepts.links("children")[0]

    def candidates(
        self,
        wordings: Sequence[Wording],
        count: int,
        allowed: np.ndarray | None = None,
        completions: Completions | None = None,
    ) -> Candidates:
        """The concepts of each wording's exact names and `count` nearest ones, among a mask of names."""
        index = self.index
        phrases = self._describe(wordings, completions or {})
        exact, sameness = self._exact(wordings, allowed)
        # An exact name may be retrieved as well. It then has two places, and the exact one scores higher.
        names = np.concatenate((exact, self._retrieve(phrases, count, allowed)), axis=1)
        sameness = np.pad(sameness, ((0, 0), (0, count)))
        best, features = evidence.weigh(
            phrases, index.names, index.words, index.gram_idf, names, sameness, self._weights
        )
        width = max(count, np.count_nonzero(best.max(axis=0) >= 0))
        best, features = best[:, :width], features[:, :width]
        concepts = np.where(best >= 0, index.names.concepts[best], -1)
        self._add_concept_evidence(concepts, features)
        stated = np.array([implied(wording.words) for wording in wordings], np.uint8)
        says_more = self.qualifiers.of_concepts(concepts) & ~stated[:, None] > 0
        features[..., Feature.UNSTATED] = says_more & (features[..., Feature.IS_EXAMPLE] == 0)
        # Words that every candidate misses say nothing for one of them.
        missed = features[..., Feature.WORDS_MISSED]
        missed -= missed.min(axis=1, where=concepts >= 0, initial=evidence.MOST_WORDS * 2, keepdims=True)
        features[..., Feature.CONTEXT] = context_support(
            index, [wording.context for wording in wordings], concepts
        )
        return Candidates(concepts, best, features)

    def _describe(self, wordings: Sequence[Wording], completions: Completions) -> evidence.PhraseBatch:
        index = self.index
        numbers: dict[str, int] = {}
        kept = [wording.words[: evidence.MOST_WORDS] for wording in wordings]
        places = np.array(
            [numbers.setdefault(word, len(numbers)) for each in kept for word in each], np.int64
        )
        rows = index.word_rows(list(numbers))
        unused_idf = np.float32(UNUSED_WORD_WEIGHT * (np.log(len(index.names.flags)) + 1))
        idf = np.where(index.uses(rows) > 0, index.words.idf[rows], unused_idf)
        vectors, scales = index.words.vectors[rows], index.words.scales[rows]
        vectors[rows < 0], scales[rows < 0] = self._space.word_vectors(list(compress(numbers, rows < 0)))
        return evidence.PhraseBatch(
            offsets_of_lengths(np.array(list(map(len, kept)))),
            places,
            describe_words(list(numbers), idf, vectors, scales),
            rows,
            self._stand_ins(
                rows, {numbers[word]: own for word, own in completions.items() if word in numbers}
            ),
            np.array([wording.written_key for wording in wordings], np.uint32),
            np.array([wording.acronym_doubt for wording in wordings], np.float32),
        )

    def _stand_ins(self, rows: np.ndarray, completions: Mapping[int, list[int]]) -> PairArrays:
        """Each word's mined pairs and its completions, with their likeness to it."""
        pairs = self.index.paired_words(rows)
        completed = np.array([(at, row) for at, own in completions.items() for row in own], np.int32).reshape(
            -1, 2
        )
        owners = np.concatenate((owners_of(pairs.offsets), completed[:, 0]))
        likeness = np.minimum(pairs.strengths * PAIR_TO_LIKENESS, 0.95)
        likeness = np.pad(likeness, (0, len(completed)), constant_values=COMPLETION_LIKENESS)
        order = np.argsort(owners, kind="stable")
        others = np.concatenate((pairs.others, completed[:, 1]))
        return PairArrays(offsets_of_sorted(owners, len(rows)), others[order], likeness[order])

    def _exact(
        self, wordings: Sequence[Wording], allowed: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The names with each wording's words in any order or its letters in order, and which it is."""
        words = [word for wording in wordings for word in wording.words]
        offsets = offsets_of_lengths(np.array([len(wording.words) for wording in wordings]))
        keys = hashing.word_keys(words)
        by_words = self.index.by_bag.rows_under(hashing.bag_keys(offsets, keys), MOST_EXACT)
        runs = hashing.run_keys(offsets, keys, hashing.word_widths(words))
        by_letters = self.index.by_run.rows_under(runs, MOST_EXACT)
        ways = np.repeat((evidence.SAME_LETTERS, evidence.SAME_WORDS), (len(by_letters[0]), len(by_words[0])))
        owners, rows = np.concatenate((by_letters, by_words), axis=1)
        kept = first_of_each_pair(owners, rows)
        if allowed is not None:
            kept = kept[allowed[rows[kept]]]
        owners = owners[kept]
        columns = places_in_rows(offsets_of_sorted(owners, len(wordings)))
        names = np.full((len(wordings), columns.max(initial=0) + 1), -1, np.int32)
        sameness = np.zeros(names.shape, np.int8)
        names[owners, columns], sameness[owners, columns] = rows[kept], ways[kept]
        return names, sameness

    def _retrieve(self, phrases: evidence.PhraseBatch, count: int, allowed: np.ndarray | None) -> np.ndarray:
        """The names of highest tf-idf cosine, each word standing also for its pairs and its look-alikes."""
        index, own, pairs = self.index, phrases.own, phrases.pairs
        uses = index.uses(phrases.rows)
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
        words = np.concatenate((phrases.rows[known], pairs.others, index.used_words[alike[close]]))
        discounted = pairs.strengths * PAIR_IN_SEARCH, cosines[close] * LOOK_ALIKE_IN_SEARCH
        strengths = np.concatenate((np.ones(len(known)), *discounted))
        owners = np.concatenate((known, owners_of(pairs.offsets), rare[close.nonzero()[0]]))
        strongest_first = np.argsort(-strengths, kind="stable")
        order = strongest_first[first_of_each_pair(owners[strongest_first], words[strongest_first])]
        words, owners = words[order], owners[order]
        weights = strengths[order] * own.idf[owners] * index.words.idf[words]
        ends, places = take_rows(offsets_of_sorted(owners, len(phrases.rows)), phrases.words)
        mask = None if allowed is None else allowed[index.searched_names]
        rows, _ = index.names_by_word.search(
            ends[phrases.offsets], words[places], weights[places], count, allowed=mask
        )
        return np.where(rows >= 0, index.searched_names[rows], -1)

    def _add_concept_evidence(self, concepts: np.ndarray, features: np.ndarray) -> None:
        features[..., Feature.SYNONYMS] = np.log(np.maximum(self.index.concept_synonyms[concepts], 1))
        features[..., Feature.CONCEPT_EXAMPLES] = np.log1p(self.index.concept_examples[concepts])
        children = self._child_offsets[concepts + 1] - self._child_offsets[concepts]
        features[..., Feature.CHILDREN] = np.log1p(np.maximum(children, 0))
        likeness = (
            np.where(concepts >= 0, features[..., Feature.PHRASE_COVERED] + features[..., Feature.LATENT], 0)
            / 2
        )
        mass = np.exp((likeness - likeness.max(axis=1, keepdims=True)) / MASS_TEMPERATURE)
        support = np.zeros(concepts.shape, np.float32)
        evidence.pass_to_ancestors(concepts, mass, *self._parents, support)
        features[..., Feature.DESCENDANTS] = np.log1p(support)


def first_of_each_pair(owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The place where each distinct pair first occurs, in order of owner and then of row."""
    return np.unique(owners.astype(np.int64) * 2**32 + rows, return_index=True)[1]
