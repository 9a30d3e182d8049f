"""Lists of subsets of any size, against counting in plain Python."""

import random
from collections import Counter

import numpy as np
import pytest

from eigenterm.ngrams.listing import most_distinctive, most_frequent
from eigenterm.ngrams.settings import ModelSettings
from eigenterm.ngrams.vocabulary import TokenForm
from eigenterm.reports.language_models.subset_counts import SubsetCounter
from eigenterm.reports.language_models.texts import ReportTexts
from tests.reports.published import publish_reports

CHANCE = random.Random(0)
TEXTS = [None, *(" ".join(CHANCE.choices("abcde", k=CHANCE.randint(1, 8))) for _ in range(40))]


def plain_counts(rows, n):
    sentences = [TEXTS[row].split() if n == 1 else ["<s>", *TEXTS[row].split(), "</s>"] for row in rows]
    return Counter(" ".join(words[at : at + n]) for words in sentences for at in range(len(words) - n + 1))


@pytest.mark.parametrize("n", [1, 2, 4])
@pytest.mark.parametrize(("split", "end"), [(4, 12), (4, 41), (15, 30), (36, 39)])
def test_small_and_large_subsets_are_counted_alike(n, split, end):
    sides = np.arange(1, split), np.arange(split, end)
    counter = SubsetCounter(ReportTexts(publish_reports(TEXTS)))
    counted = counter.count(TokenForm.of(ModelSettings()), n, *sides)
    own, other = expected = [plain_counts(rows, n) for rows in sides]
    for counts, plain in zip(counted, expected, strict=True):
        assert {row["ngram"]: row["count"] for row in most_frequent(counts, n, 1000).to_pylist()} == plain
    listed = most_distinctive(*counted, n, 1000).to_pylist()
    commoner = [ngram for ngram in own if own[ngram] * other.total() > other[ngram] * own.total()]
    assert {row["ngram"]: (row["count"], row["other_count"]) for row in listed} == {
        ngram: (own[ngram], other[ngram]) for ngram in commoner
    }
