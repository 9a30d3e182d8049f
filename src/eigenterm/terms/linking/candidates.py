"""The concepts that each phrase may name, with the evidence for them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from eigenterm.numeric.ragged import offsets_of_sorted, owners_of, reduce_rows
from eigenterm.terms.index import hashing
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.layout import PairArrays
from eigenterm.terms.index.lookup import NameIndex, describe_words
from eigenterm.terms.index.qualifiers import Qualifiers, implied_by_word
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking import evidence, retrieval
from eigenterm.terms.linking.batch_words import BatchWords
from eigenterm.terms.linking.context import context_support
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.linking.scoring import Scoring
from eigenterm.terms.linking.workspace import PhraseBatch
from eigenterm.terms.method import Query

CAPITALS = re.compile(r"\b[A-Z]{2,4}s?\b")
UNUSED_WORD_WEIGHT = 0.6  # times the highest idf: a word that no name uses is often a typing error
PAIR_TO_LIKENESS = 1.8
COMPLETION_LIKENESS = 0.8
MASS_TEMPERATURE = 0.15
SHARE_FOR_A_NAME = 0.5  # of the usual number of near names, for a phrase that is a name itself

Completions = Mapping[str, list[int]]  # for a word that may be cut short, the rows of what it may stand for


class Candidates(NamedTuple):
    """Each phrase's concepts as one ragged row, with the best name of each."""

    offsets: np.ndarray
    concepts: np.ndarray
    names: np.ndarray
    features: np.ndarray

    def best(self, scores: np.ndarray, count: int) -> np.ndarray:
        """For each phrase, the places of its `count` highest finite scores, padded with -1."""
        return _best_places(self.offsets, scores.astype(np.float64), self.concepts, count)


def at_places(values: np.ndarray, places: np.ndarray, blank: float = 0) -> np.ndarray:
    """The values at what `Candidates.best` gave, with `blank` for its padding."""
    return np.concatenate((values, np.full((1, *values.shape[1:]), blank, values.dtype))).take(places, axis=0)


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
        queries: Sequence[Query],
        words: BatchWords,
        count: int,
        allowed: np.ndarray | None = None,
        completions: Completions | None = None,
    ) -> Candidates:
        """The concepts of each phrase's exact names and `count` nearest ones, among a mask of names."""
        index = self.index
        exact = retrieval.exact_names(index, words, allowed)
        is_name = np.bincount(exact.phrases, minlength=len(words)) > 0
        batch = self._describe(queries, words, is_name, completions or {})

        # A phrase that is a name needs only runners-up, which a narrower search finds.
        wants_near = np.array([not query.names_only for query in queries])
        is_settled = wants_near & is_name & np.array([not query.vetoed for query in queries])
        is_open = wants_near & ~is_settled
        searches = (
            (is_settled, retrieval.closest_words(batch), round(SHARE_FOR_A_NAME * count)),
            (is_open, retrieval.like_words(index, batch, words.in_any_of(is_open)), count),
        )
        near = [
            retrieval.nearest_names(index, batch, np.flatnonzero(chosen), searched_for, wanted, allowed)
            for chosen, searched_for, wanted in searches
            if chosen.any()
        ]
        phrases, names, sameness = map(np.concatenate, zip(exact, *near, strict=True))
        order = np.argsort(phrases, kind="stable")
        found = offsets_of_sorted(phrases, len(words)), names[order].astype(np.int32), sameness[order]
        offsets, best, features = evidence.weigh(batch, index, *found, self._weights)
        candidates = Candidates(offsets, index.names.concepts[best], best, features)
        self._add_concept_evidence(candidates)
        self._add_phrase_evidence(candidates, queries, words)
        return candidates

    def _describe(
        self, queries: Sequence[Query], words: BatchWords, is_name: np.ndarray, completions: Completions
    ) -> PhraseBatch:
        index, rows = self.index, words.rows
        unused_idf = np.float32(UNUSED_WORD_WEIGHT * (np.log(len(index.names.flags)) + 1))
        idf = np.where(words.uses > 0, index.words.idf[rows], unused_idf)
        vectors, scales = index.words.vectors[rows], index.words.scales[rows]
        vectors[rows < 0], scales[rows < 0] = self._space.word_vectors(words.at(rows < 0))
        texts = [query.text for query in queries]
        written_keys = np.zeros(len(texts), np.uint32)
        written_keys[is_name] = [hashing.written_key(texts[at]) for at in np.flatnonzero(is_name).tolist()]
        completed = {words.numbers[word]: own for word, own in completions.items() if word in words.numbers}
        return PhraseBatch(
            words.offsets,
            words.places,
            describe_words(words.distinct, idf, vectors, scales),
            rows,
            self._stand_ins(rows, completed),
            written_keys,
            np.fromiter(map(_acronym_doubt, texts, words.phrases), np.float32),
        )

    def _stand_ins(self, rows: np.ndarray, completions: Mapping[int, list[int]]) -> PairArrays:
        """Each word's mined pairs and its completions, with their likeness to it."""
        pairs = self.index.paired_words(rows)
        completed = np.array([(at, row) for at, own in completions.items() for row in own], np.int32).reshape(
            -1, 2
        )
        owners = np.concatenate((owners_of(pairs.offsets), completed[:, 0]))
        likeness = np.minimum(pairs.strengths * PAIR_TO_LIKENESS, 0.95)
        likeness = np.append(likeness, np.full(len(completed), COMPLETION_LIKENESS, likeness.dtype))
        order = np.argsort(owners, kind="stable")
        others = np.concatenate((pairs.others, completed[:, 1]))
        return PairArrays(offsets_of_sorted(owners, len(rows)), others[order], likeness[order])

    def _add_concept_evidence(self, candidates: Candidates) -> None:
        offsets, concepts, _, features = candidates
        children = self._child_offsets[concepts + 1] - self._child_offsets[concepts]
        features[:, Feature.SYNONYMS] = np.log(
            np.maximum(self.index.concept_synonyms[concepts], 1), dtype="f4"
        )
        features[:, Feature.CONCEPT_EXAMPLES] = np.log1p(self.index.concept_examples[concepts], dtype="f4")
        features[:, Feature.CHILDREN] = np.log1p(children, dtype="f4")
        likeness = (features[:, Feature.PHRASE_COVERED] + features[:, Feature.LATENT]) / 2
        greatest = np.repeat(reduce_rows(np.maximum, offsets, likeness), np.diff(offsets))
        mass = np.exp((likeness - greatest) / MASS_TEMPERATURE)
        support = _support_of_descendants(offsets, concepts, mass, *self._parents)
        features[:, Feature.DESCENDANTS] = np.log1p(support)

    def _add_phrase_evidence(
        self, candidates: Candidates, queries: Sequence[Query], words: BatchWords
    ) -> None:
        offsets, concepts, _, features = candidates
        phrases = owners_of(offsets)
        stated = reduce_rows(np.bitwise_or, words.offsets, implied_by_word(words.distinct)[words.places])
        says_more = self.qualifiers.of_concepts(concepts) & ~stated[phrases] > 0
        features[:, Feature.UNSTATED] = says_more & (features[:, Feature.IS_EXAMPLE] == 0)
        # Words that every candidate misses say nothing for one of them.
        missed = features[:, Feature.WORDS_MISSED]
        missed -= reduce_rows(np.minimum, offsets, missed)[phrases]
        contexts = [query.context for query in queries]
        if any(contexts):
            features[:, Feature.CONTEXT] = context_support(self.index, contexts, phrases, concepts)


def _acronym_doubt(text: str, words: list[str]) -> float:
    """From none for "AIDS", through "aids" and "severe AIDS", to all for "hearing aids" or "HEARING AIDS"."""
    for word in words[1:]:
        if len(word) > 1 and word.isalpha():
            return 1.0 if text.islower() or text.isupper() or not CAPITALS.search(text) else 0.5
    return 0.0 if text.removesuffix("s").isupper() else 0.15


@njit(cache=True, nogil=True)
def _best_places(offsets: np.ndarray, scores: np.ndarray, concepts: np.ndarray, count: int) -> np.ndarray:
    """An insertion sort of each row. Ties go to the lower concept."""
    best = np.full((len(offsets) - 1, count + 1), -1, np.int32)  # the last column takes what drops out
    for row in range(len(best)):
        filled = 0
        for place in range(offsets[row], offsets[row + 1]):
            if scores[place] == -np.inf:
                continue
            rank = filled
            while rank:
                above = best[row, rank - 1]
                if (scores[above], concepts[place]) > (scores[place], concepts[above]):
                    break
                best[row, rank], rank = above, rank - 1
            best[row, rank], filled = place, min(filled + 1, count)
    return best[:, :count]


@njit(cache=True, nogil=True)
def _support_of_descendants(
    offsets: np.ndarray,
    concepts: np.ndarray,
    mass: np.ndarray,
    parent_offsets: np.ndarray,
    parents: np.ndarray,
) -> np.ndarray:
    """Each candidate's mass goes to its parents among the phrase's candidates, and half to their parents."""
    support = np.zeros(len(concepts), np.float32)
    for phrase in range(len(offsets) - 1):
        first, last = offsets[phrase], offsets[phrase + 1]
        for place in range(first, last):
            if mass[place] < 0.01:
                continue
            for at in range(parent_offsets[concepts[place]], parent_offsets[concepts[place] + 1]):
                parent = parents[at]
                for above in range(parent_offsets[parent] - 1, parent_offsets[parent + 1]):
                    direct = above < parent_offsets[parent]
                    ancestor = parent if direct else parents[above]
                    for other in range(first, last):
                        if concepts[other] == ancestor:
                            support[other] += mass[place] * (1.0 if direct else 0.5)
    return support
