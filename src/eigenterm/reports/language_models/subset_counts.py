"""Counting the n-grams of subsets, for lists. A large subset is the whole collection less a small one."""

from threading import Condition

import numpy as np
from cachetools import LRUCache, cached

from eigenterm.ngrams.counts import NgramCounts, count_ngrams, rows_at
from eigenterm.ngrams.vocabulary import START, TokenForm
from eigenterm.reports.language_models.texts import ReportTexts
from eigenterm.text.tokens import Documents


class SubsetCounter:
    """It keeps the whole collection's counts for the last two forms and lengths asked for."""

    def __init__(self, texts: ReportTexts) -> None:
        self._texts = texts
        self._everything = texts.described()
        self._whole = cached(LRUCache(2), condition=Condition())(self._count_everything)

    def count(self, form: TokenForm, n: int, *row_sets: np.ndarray) -> list[NgramCounts]:
        """Over one vocabulary, for each set of ascending rows. Only the counts of length `n` are its own."""
        if 2 * sum(map(len, row_sets)) <= len(self._everything):
            vocabulary, sides = self._texts.encode(form, *row_sets)
            return [count_ngrams(vocabulary, sentences, n) for sentences in sides]
        whole, sentences = self._whole(form, n)
        return [self._share(whole, sentences, np.isin(self._everything, rows)) for rows in row_sets]

    def _count_everything(self, form: TokenForm, n: int) -> tuple[NgramCounts, Documents]:
        vocabulary, (sentences,) = self._texts.encode(form, self._everything)
        return count_ngrams(vocabulary, sentences, n), sentences

    @staticmethod
    def _share(whole: NgramCounts, sentences: Documents, chosen: np.ndarray) -> NgramCounts:
        *shorter, table = whole.tables
        by_subtraction = 2 * np.count_nonzero(chosen) > len(chosen)
        words = sentences.take(np.flatnonzero(chosen != by_subtraction)).ids
        found = rows_at(whole.indexes, words)
        counts = np.bincount(found[(found >= 0) & (words != START)], minlength=len(table.counts))
        own = table._replace(counts=table.counts - counts if by_subtraction else counts)
        return NgramCounts(whole.vocabulary, [*shorter, own])
