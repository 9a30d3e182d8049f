"""Lists of n-grams: the most frequent, and those that set one text apart from another."""

import numpy as np
import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.ngrams.counts import NgramCounts, spell
from eigenterm.ngrams.vocabulary import END
from eigenterm.numeric.count_index import unpack


def most_frequent(counts: NgramCounts, n: int, top: int) -> pa.Table:
    """`ngram`, `count` and `per_million` n-grams."""
    own = _counts(counts, n)
    rows = _best(own, top)
    columns = {"count": own[rows].astype(np.int64), "per_million": 1e6 * own[rows] / max(own.sum(), 1)}
    return _listed(counts, n, rows, columns, "count", top)


def most_distinctive(counts: NgramCounts, others: NgramCounts, n: int, top: int) -> pa.Table:
    """`ngram`, `count`, `other_count` and `g2`, of n-grams that are commoner in the first text.

    G2 is Dunning's log-likelihood ratio of the two-by-two table. The counts must share a vocabulary.
    """
    own, other = _counts(counts, n), _counts(others, n)
    total, other_total = float(own.sum()), float(other.sum())
    if counts.indexes[n - 1] is not others.indexes[n - 1]:
        other = np.append(other, 0)[_matching_rows(counts, others, n)]
    rows = np.flatnonzero(own * other_total > other * total)
    own, other = own[rows].astype(np.int64), other[rows].astype(np.int64)
    g2 = 2 * (
        _log_likelihood(own, total)
        + _log_likelihood(other, other_total)
        - _log_likelihood(own + other, total + other_total)
    )
    best = _best(g2, top)
    columns = {"count": own[best], "other_count": other[best], "g2": g2[best]}
    return _listed(counts, n, rows[best], columns, "g2", top)


def _matching_rows(counts: NgramCounts, others: NgramCounts, n: int) -> np.ndarray:
    """For each n-gram of one text, its row among the other's, or -1."""
    matches = np.arange(len(counts.vocabulary), dtype=np.int32)
    for index, other_index in zip(counts.indexes[1:n], others.indexes[1:n], strict=True):
        contexts, words = unpack(index.keys)
        matches = other_index.find(matches[contexts], words)
    return matches


def _counts(counts: NgramCounts, n: int) -> np.ndarray:
    if not 1 <= n <= len(counts.tables):
        raise UserError(f"The length of an n-gram must be from 1 to {len(counts.tables)}.")
    found = counts.tables[n - 1].counts
    return found if n > 1 else np.where(np.arange(len(found)) == END, 0, found)


def _log_likelihood(successes: np.ndarray, trials: float) -> np.ndarray:
    """Of a binomial at its best rate."""
    outcomes = (successes, trials - successes)
    return np.sum([k * np.log(np.maximum(k, 1) / max(trials, 1)) for k in outcomes], axis=0)


def _best(scores: np.ndarray, top: int) -> np.ndarray:
    """The rows of the `top` highest positive scores, and of any that tie with the last."""
    if top < 1:
        raise UserError(f"{option('top')} must be at least 1.")
    least = np.partition(scores, -top)[-top] if top < len(scores) else 0
    return np.flatnonzero((scores >= least) & (scores > 0))


def _listed(counts: NgramCounts, n: int, rows: np.ndarray, columns: dict, by: str, top: int) -> pa.Table:
    table = pa.table({"ngram": spell(counts.vocabulary, counts.indexes[:n], rows), **columns})
    return table.sort_by([(by, "descending"), ("ngram", "ascending")]).slice(0, min(top, len(table)))
