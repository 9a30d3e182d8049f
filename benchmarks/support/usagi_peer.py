"""Usagi's method: the cosine of character 2- and 3-grams, weighted by ln(N / df), without term frequency.

It follows UsagiSearchEngine of OHDSI's Usagi 1.4.3, but scores every name, where Usagi rescores the hundred
that Lucene retrieves.
"""

import numpy as np
from scipy import sparse

BATCH = 64


def best_names(names: list[str], phrases: list[str]) -> list[int]:
    """The place of each phrase's best name; of equals, the first. Phrases count in df, as in Usagi."""
    numbers: dict[str, int] = {}
    columns, offsets = [], [0]
    for text in map(str.lower, [*names, *phrases]):
        grams = {text[at : at + size] for size in (2, 3) for at in range(len(text) - size + 1)}
        columns += [numbers.setdefault(gram, len(numbers)) for gram in grams]
        offsets.append(len(columns))
    weights = np.log((len(offsets) - 1) / np.bincount(columns))
    vectors = sparse.csr_array((weights[columns], columns, offsets))
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    known = sparse.diags_array(1 / np.maximum(lengths[: len(names)], 1e-9)) @ vectors[: len(names)]
    starts = range(len(names), len(names) + len(phrases), BATCH)
    cosines = (known @ vectors[start : start + BATCH].toarray().T for start in starts)
    return [int(place) for batch in cosines for place in batch.round(9).argmax(axis=0)]
