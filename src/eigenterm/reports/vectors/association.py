"""Stage `association`: how strongly each pair of words attracts, from its counts."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import xlogy

from eigenterm.reports.folders import Association, AssociationFacts, Cooccurrence
from eigenterm.reports.settings import AssociationSettings, Measure


def pmi_ratio(both: np.ndarray, first: np.ndarray, second: np.ndarray, total: float) -> np.ndarray:
    """P(a, b) / (P(a) P(b)), from a cell of the count matrix, its row and column sums, and the grand sum."""
    return both * total / (first * second)


def pmi(both: np.ndarray, first: np.ndarray, second: np.ndarray, total: float) -> np.ndarray:
    return np.log(pmi_ratio(both, first, second, total))


def chi_squared(both: np.ndarray, first: np.ndarray, second: np.ndarray, total: float) -> np.ndarray:
    """Pearson's statistic of the 2 x 2 table, negated when the pair is rarer than chance."""
    excess = both * total - first * second
    margins = first * second * (total - first) * (total - second)
    return total * excess * np.abs(excess) / np.maximum(margins, 1)


def log_likelihood(both: np.ndarray, first: np.ndarray, second: np.ndarray, total: float) -> np.ndarray:
    """Dunning's G-squared of the 2 x 2 table, negated when the pair is rarer than chance."""
    cells = [
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    ]
    statistic = 2 * sum(
        xlogy(seen, seen * total / np.maximum(row * column, 1)) for seen, row, column in cells
    )
    return np.sign(both * total - first * second) * statistic


MEASURES: dict[Measure, Callable[..., np.ndarray]] = {
    "pmi": pmi,
    "pmi_ratio": pmi_ratio,
    "chi_squared": chi_squared,
    "log_likelihood": log_likelihood,
}


def associate(out: Path, cooccurrence: Path, settings: AssociationSettings) -> AssociationFacts:
    """Write the upper triangle of the association matrix. A pair that never met has no row, and scores 0."""
    counted, schema = Cooccurrence(cooccurrence), Association.association.schema
    sums = pq.read_table(counted.cooccurrence_words)["pairs"].to_numpy().astype(np.float64)
    total, pairs = sums.sum(), 0
    with pq.ParquetWriter(Association(out).association, schema, use_dictionary=False) as writer:
        for words, others, counts in counted.pairs():
            # A word beside itself adds to the same cell from both sides.
            both, first, second = counts * np.where(words == others, 2.0, 1.0), sums[words], sums[others]
            scores = MEASURES[settings.measure](both, first, second, total).astype(np.float32)
            kept = both * total > first * second if settings.positive else scores != 0
            writer.write_table(pa.table([words[kept], others[kept], scores[kept]], schema=schema))
            pairs += int(kept.sum())
    return AssociationFacts(settings.measure, words=len(sums), pairs=pairs)
