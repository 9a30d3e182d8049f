"""Inquiries: q = S^-scaling U^H x_q, and concepts ranked by the real part of cos = q^H c / (|q| |c|)."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from eigenterm.files.arrays import load_array, load_table
from eigenterm.terms.lsi.canonical import canonical_form, spellings

BATCH_PHRASES = 512
BATCH_CONCEPTS = 16_384
GROUP = 64
# A matrix product rounds differently in each batch, so whatever comes this close is scored again.
MARGIN = 2e-5
DECIMALS = 6
BELOW_ANY_COSINE, BARRED = -2, -3


class LsiHit(NamedTuple):
    concept: int  # a row of `selected_concepts`
    score: float
    imaginary: float | None  # above 0 hints that the concept is broader than the phrase


class LsiResult(NamedTuple):
    hits: list[LsiHit]
    unknown_words: list[str]


class LsiSearch:
    def __init__(self, space: Path, index: Path) -> None:
        self._word_vectors = load_array(space, "word_vectors")
        self._concept_vectors = load_array(index, "concept_vectors")
        self.is_complex = np.iscomplexobj(self._concept_vectors)
        self._weights = load_array(index, "dimension_weights")
        self._placed = load_array(index, "placed")
        self._forms = partial(_look_up, load_table(index / "forms.arrow"))
        self._word_id = partial(_look_up, load_table(index / "words.arrow"))
        self._word_ids = lru_cache(1 << 16)(self._read_word)

    def search(self, phrases: Sequence[str], top: int, allowed: np.ndarray | None = None) -> list[LsiResult]:
        """Each phrase's best concepts among those `allowed`; none if no word of it is known.

        Ties go to the lower concept, and no phrase's answer depends on the others.
        """
        barred = ~self._placed if allowed is None else ~(self._placed & allowed)
        results = []
        for start in range(0, len(phrases), BATCH_PHRASES):
            vectors, unknown = zip(*map(self._inquiry, phrases[start : start + BATCH_PHRASES]), strict=True)
            queries = np.array(vectors)
            lengths = np.linalg.norm(queries, axis=1)
            queries = queries[lengths > 0] / lengths[lengths > 0, None]
            ranked = map(partial(self._rank, top), queries, self._candidates(queries, top, barred))
            results += [
                LsiResult(next(ranked) if length else [], words)
                for length, words in zip(lengths, unknown, strict=True)
            ]
        return results

    def _read_word(self, spelling: str) -> list[int | None]:
        return [self._word_id(word) for word in canonical_form(spelling, self._forms).split()]

    def _inquiry(self, phrase: str) -> tuple[np.ndarray, list[str]]:
        """conj(q), and the phrase's words that the space lacks."""
        read = {spelling: self._word_ids(spelling) for spelling in spellings(phrase)}
        known = sorted({word for words in read.values() for word in words if word is not None})
        unknown = [spelling for spelling, words in read.items() if set(words) == {None}]
        vectors = self._word_vectors[known]
        return vectors.sum(axis=0, dtype=np.result_type(vectors, float)) * self._weights, unknown

    def _candidates(self, queries: np.ndarray, top: int, barred: np.ndarray) -> list[np.ndarray]:
        """For each query, the concepts that may be among its best, from one pass over the concepts."""
        if not len(queries):
            return []
        # Re(a . conj(b)) is the plain dot product of the interleaved real and imaginary parts.
        flat = queries.astype(self._concept_vectors.dtype).view(np.float32)
        best = np.full((min(top, len(barred)), len(queries)), BELOW_ANY_COSINE, np.float32)
        found = []
        for start in range(0, len(barred), BATCH_CONCEPTS):
            concepts = self._concept_vectors[start : start + BATCH_CONCEPTS].view(np.float32)
            groups = np.full((math.ceil(len(concepts) / GROUP), GROUP, len(queries)), BARRED, np.float32)
            scores = groups.reshape(-1, len(queries))[: len(concepts)]
            np.matmul(concepts, flat.T, out=scores)
            scores[barred[start : start + BATCH_CONCEPTS]] = BARRED
            # The top-th best of the groups' maxima is a cheap lower bound on the top-th best score.
            maxima = groups.max(axis=1)
            best = np.sort(np.vstack([best, maxima]), axis=0)[-len(best) :]
            group, query = np.nonzero(maxima >= best[0] - MARGIN)
            members = groups[group, :, query]
            row, member = np.nonzero(members >= best[0, query, None] - MARGIN)
            found.append((query[row], start + group[row] * GROUP + member, members[row, member]))
        query, concept, score = map(np.concatenate, zip(*found, strict=True))
        kept = np.flatnonzero(score >= best[0, query] - MARGIN)
        kept = kept[np.argsort(query[kept], kind="stable")]
        return np.split(concept[kept], np.searchsorted(query[kept], np.arange(1, len(queries))))

    def _rank(self, top: int, query: np.ndarray, candidates: np.ndarray) -> list[LsiHit]:
        cosines = np.vecdot(self._concept_vectors[candidates], query).round(DECIMALS) + 0.0  # no -0.0
        best = np.lexsort((candidates, -cosines.real))[:top]
        scores = cosines.real[best].clip(-1, 1).tolist()
        imaginary = cosines.imag[best].tolist() if np.iscomplexobj(cosines) else [None] * len(best)
        return list(map(LsiHit, candidates[best].tolist(), scores, imaginary))


def _look_up(table: pa.RecordBatch, key: str) -> Any:
    """The value beside `key` in a memory-mapped, sorted table, or None."""
    keys, values = table.columns
    place = bisect_left(keys, key, key=lambda scalar: scalar.as_py())
    return values[place].as_py() if place < len(keys) and keys[place].as_py() == key else None
