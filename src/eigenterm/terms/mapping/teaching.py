"""What a project's decisions teach the linker, at once and with no rebuild.

Each settled row is a lesson. An answer to a new phrase gains from lessons on similar phrases, most of all
from those in which a reviewer corrected the linker; and the linker's first answer loses where reviewers have
turned it down before. Phrases are compared by the tf-idf cosine of their words' character 3-grams.

The weights are those of a conditional logit, fitted on replays of the training and development splits of
AskAPatient, NCBI Disease and BC5CDR.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eigenterm.numeric.ragged import offsets_of_lengths
from eigenterm.terms.results import LinkResult
from eigenterm.text.normal import words

Answer = tuple[str, ...]  # concept ids, sorted; none for "no concept"

# How many of the latest lessons a phrase is compared with. Those in which the linker was sure and right are
# counted apart, so that approving them all at once does not push out the others.
MOST_COMPARED = 7500
NEIGHBOURS = 20
LEAST_SIMILARITY = 0.1
LEAST_SIMILARITY_UNAIDED = 0.2  # for an answer that is none of the linker's candidates
GRAM_BUCKETS = 1 << 16
PHRASES_AT_ONCE = 256

# The evidence of the linker's own list.
RECIPROCAL_RANK, IS_FIRST, CONFIDENCE_IF_FIRST, IS_A_NAME = 5.5, -3.3, 4.1, 1.1
LEAST_CONFIDENCE = 0.15  # below this, the first answer would lose to the second with no lesson at all
# The evidence of the lessons.
SIMILARITY_IF_UNSURE, SIMILARITY_CUBED, SIMILARITY_TO_CORRECTION, TURNED_DOWN_IF_FIRST = 3.1, 1.9, 3.0, -1.8


class Lesson(NamedTuple):
    phrase: str
    phrase_key: str
    read_as: str
    linked: Answer  # what the linker said by itself
    was_matched: bool
    answer: Answer
    decision_id: int

    @property
    def is_correction(self) -> bool:
        return self.answer != self.linked


class Ranked(NamedTuple):
    answer: Answer
    lesson: Lesson | None  # the most similar one that gave this answer


def answer_of(result: LinkResult) -> Answer:
    return tuple(sorted({part.best.concept_id for part in result.parts or [result] if part.best}))


class Teacher:
    """Not for several threads at once."""

    def __init__(self) -> None:
        self._lessons: dict[int, Lesson] = {}  # by row id
        self._by_phrase: dict[tuple[str, str], dict[int, Lesson]] = {}
        self._routine: dict[int, Lesson] = {}
        self._telling: dict[int, Lesson] = {}
        self._phrases: Counter[str] = Counter()
        self._offered: Counter[Answer] = Counter()
        self._turned_down: Counter[Answer] = Counter()
        self._index: _LessonIndex | None = None

    def learn(self, row_id: int, lesson: Lesson | None) -> None:
        """Replace the row's lesson. None forgets it."""
        if old := self._lessons.pop(row_id, None):
            del self._by_phrase[old.phrase_key, old.read_as][row_id]
            self._pool_of(old).pop(row_id, None)
            self._count(old, -1)
        if lesson:
            self._lessons[row_id] = lesson
            self._by_phrase.setdefault((lesson.phrase_key, lesson.read_as), {})[row_id] = lesson
            if lesson.answer:
                self._pool_of(lesson)[row_id] = lesson
            self._count(lesson, 1)
        self._index = None

    def _pool_of(self, lesson: Lesson) -> dict[int, Lesson]:
        return self._routine if lesson.was_matched and not lesson.is_correction else self._telling

    def _count(self, lesson: Lesson, change: int) -> None:
        self._phrases[lesson.phrase_key] += change
        self._offered[lesson.linked] += change
        self._turned_down[lesson.linked] += change * lesson.is_correction

    def knows(self, phrase_key: str) -> bool:
        return self._phrases[phrase_key] > 0

    def for_same_phrase(self, phrase_key: str, read_as: str) -> list[Lesson]:
        """The latest lesson of each answer that the phrase has been given, the commonest answer first."""
        lessons = list(islice(reversed(self._by_phrase.get((phrase_key, read_as), {}).values()), NEIGHBOURS))
        latest = {lesson.answer: lesson for lesson in reversed(lessons)}
        return [latest[answer] for answer, _ in Counter(lesson.answer for lesson in lessons).most_common()]

    def rank(self, results: Sequence[LinkResult]) -> list[list[Ranked]]:
        """Each result's answers, the linker's and the lessons', from the best down."""
        if self._index is None:
            latest = (
                islice(reversed(pool.values()), MOST_COMPARED) for pool in (self._routine, self._telling)
            )
            self._index = _LessonIndex(list(chain(*latest)))
        neighbours = self._index.neighbours([result.read_as or result.phrase for result in results])
        return [self._rank(result, similar) for result, similar in zip(results, neighbours, strict=True)]

    def _rank(self, result: LinkResult, similar: list[tuple[Lesson, float]]) -> list[Ranked]:
        scores = self._linker_scores(result)
        nearest: dict[Answer, Lesson] = {}
        corrected: set[Answer] = set()
        for lesson, similarity in similar:
            answer = lesson.answer
            if answer not in scores and similarity < LEAST_SIMILARITY_UNAIDED:
                continue
            if answer not in nearest:
                nearest[answer] = lesson
                gain = SIMILARITY_IF_UNSURE * (1 - _confidence(result)) * similarity
                scores[answer] = scores.get(answer, 0) + gain + SIMILARITY_CUBED * similarity**3
            if lesson.is_correction and answer not in corrected:
                corrected.add(answer)
                scores[answer] += SIMILARITY_TO_CORRECTION * similarity
        return [
            Ranked(answer, nearest.get(answer)) for answer in sorted(scores, key=lambda each: -scores[each])
        ]

    def _linker_scores(self, result: LinkResult) -> dict[Answer, float]:
        if not (first := answer_of(result)):
            return {}
        is_a_name = {(match.concept_id,): match.score == 1 for match in result.matches}
        listed = {first: result.matches[0].score == 1} | is_a_name
        scores = {
            answer: RECIPROCAL_RANK / rank + IS_A_NAME * exact
            for rank, (answer, exact) in enumerate(listed.items(), start=1)
        }
        turned_down = self._turned_down[first] / (self._offered[first] + 1)
        scores[first] += IS_FIRST + CONFIDENCE_IF_FIRST * _confidence(result)
        scores[first] += TURNED_DOWN_IF_FIRST * turned_down
        return scores


def _confidence(result: LinkResult) -> float:
    without_estimate = 0.5 if result.matches else 0.0  # LSI gives none
    return max(without_estimate if result.confidence is None else result.confidence, LEAST_CONFIDENCE)


class _LessonIndex:
    def __init__(self, lessons: list[Lesson]) -> None:
        self._lessons = list({(lesson.read_as, lesson.answer): lesson for lesson in lessons}.values())
        grams = _gram_matrix([lesson.read_as for lesson in self._lessons])
        holders = np.bincount(grams.indices, minlength=GRAM_BUCKETS)
        self._idf = (1 + np.log((1 + len(self._lessons)) / (1 + holders))).astype(np.float32)
        self._by_gram = self._unit_rows(grams).T.tocsr()

    def _unit_rows(self, grams: sparse.csr_array) -> sparse.csr_array:
        grams.data = self._idf[grams.indices]
        lengths = np.sqrt(grams.power(2).sum(axis=1))
        grams.data /= np.repeat(lengths, np.diff(grams.indptr))
        return grams

    def neighbours(self, phrases: Sequence[str]) -> Iterator[list[tuple[Lesson, float]]]:
        """For each phrase, the most similar lessons, from the nearest down."""
        if not self._lessons:
            yield from ([] for _ in phrases)
            return
        wanted = min(NEIGHBOURS, len(self._lessons))
        for start in range(0, len(phrases), PHRASES_AT_ONCE):
            queries = self._unit_rows(_gram_matrix(phrases[start : start + PHRASES_AT_ONCE]))
            for similarities in (queries @ self._by_gram).toarray():
                least = np.partition(similarities, -wanted)[-wanted]
                near = np.flatnonzero(similarities >= max(least, LEAST_SIMILARITY))
                near = near[np.argsort(-similarities[near], kind="stable")[:NEIGHBOURS]]
                yield [(self._lessons[at], float(similarities[at])) for at in near.tolist()]


def _gram_matrix(phrases: Sequence[str]) -> sparse.csr_array:
    rows = [_grams(phrase) for phrase in phrases]
    grams = np.concatenate([np.zeros(0, np.int32), *rows])
    offsets = offsets_of_lengths(np.array([len(row) for row in rows], int))
    return sparse.csr_array((np.ones(len(grams), np.float32), grams, offsets), (len(rows), GRAM_BUCKETS))


@lru_cache(maxsize=4 * MOST_COMPARED)
def _grams(phrase: str) -> np.ndarray:
    grams = {f" {word} "[at : at + 3] for word in words(phrase) for at in range(len(word))}
    return np.array(sorted({zlib.crc32(gram.encode()) % GRAM_BUCKETS for gram in grams}), np.int32)
