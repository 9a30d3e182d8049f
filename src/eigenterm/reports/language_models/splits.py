"""Holding reports out. Twins stay on one side, or a model would be tested on text that it has seen."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

HELD_OUT_SHARE = 0.25


def exact_twins(texts: pa.Array) -> np.ndarray:
    """A number for each text, equal for equal texts."""
    return pc.dictionary_encode(texts.fill_null("")).indices.to_numpy()


def has_words(texts: pa.Array) -> np.ndarray:
    return pc.match_substring_regex(texts, r"[^\s\pZ\pC]").fill_null(False).to_numpy(zero_copy_only=False)


def hold_out(rows: np.ndarray, groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The rows of a quarter of the rows' groups: at least one group, but never the only one."""
    distinct = np.unique(groups[rows])
    count = min(max(1, round(HELD_OUT_SHARE * len(distinct))), max(0, len(distinct) - 1))
    return rows[np.isin(groups[rows], random.permutation(distinct)[:count])]


def apart_from(rows: np.ndarray, others: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The rows that are neither among the others nor their twins."""
    return rows[~np.isin(groups[rows], groups[others])]


def sample(rows: np.ndarray, size: int, seed: int) -> np.ndarray:
    return (
        rows if len(rows) <= size else np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))
    )
