"""Saying how far the best match can be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.terms.hybrid import evidence
from eigenterm.terms.results import LinkResult


class Leaders(NamedTuple):
    """The best two concepts of each phrase."""

    scores: np.ndarray
    features: np.ndarray
    exact: np.ndarray
    flags: np.ndarray
    corrected: np.ndarray


def judge(results: Sequence[LinkResult], leaders: Leaders) -> None:
    for result, exact, features in zip(
        results, leaders.exact.tolist(), leaders.features[:, 0].tolist(), strict=True
    ):
        if not result.matches or (not exact[0] and features[evidence.STRONGEST_WORD] < 0.5):
            result.status, result.matches, result.reason = "no_match", [], "no name is close"
        elif exact[0] and exact[1]:
            result.status, result.reason = "ambiguous", "a name of several concepts"
        elif not exact[0]:
            result.status, result.reason = "uncertain", "not a name"
