"""Holding reports out. Near-duplicates stay on one side, so that no model is tested on text it has seen."""

import numpy as np

HELD_OUT_SHARE = 0.25


def hold_out(rows: np.ndarray, groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The rows of a quarter of the rows' groups: at least one group, but never the only one."""
    distinct = np.unique(groups[rows])
    count = min(max(1, round(HELD_OUT_SHARE * len(distinct))), max(0, len(distinct) - 1))
    return rows[np.isin(groups[rows], random.permutation(distinct)[:count])]


def apart_from(rows: np.ndarray, others: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The rows that are neither among the others nor their near-duplicates."""
    return rows[~np.isin(groups[rows], groups[others])]


def sample(rows: np.ndarray, size: int, seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    return rows if len(rows) <= size else np.sort(random.choice(rows, size, replace=False))
