"""Saying how far the best match can be trusted.

The confidence is a logistic curve in a few features. Its constants were fitted on development data and
rounded; docs/benchmarks/linking.md sets it against the precision on test data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.terms.linking import features as f
from eigenterm.terms.results import LinkResult, Status

MATCHED_CONFIDENCE = 0.92
WIDEST_MARGIN = 0.25
LOWEST_SCORE = 0.28
LOWEST_SCORE_WITH_SHARED_WORD = 0.2
LOWEST_SCORE_WITH_UNKNOWN_WORD = 0.35
LOWEST_SCORE_BY_SPELLING_ALONE = 0.55
ALIKE = 0.85  # the likeness from which two words count as the same
CLEAR_MAJORITY = np.log(4)  # of one concept's examples over another's

# The first that holds gives a phrase its status.
VERDICTS: tuple[tuple[Status, str], ...] = (
    ("no_match", "no name is close"),
    ("uncertain", "a side, type or number contradicts the name"),
    ("ambiguous", "several concepts have this name"),
    ("uncertain", "a related or borrowed synonym, not one of the edition's exact names"),
    ("matched", ""),
    ("uncertain", "unknown word"),
    ("uncertain", "a side, type, number or negation is in only one of the phrase and the name"),
    ("matched", ""),
    ("uncertain", "a near match"),
)


class Leaders(NamedTuple):
    """The best two concepts of each phrase. Where there is none, its score and features are 0."""

    scores: np.ndarray
    features: np.ndarray
    reworded: np.ndarray  # whether the best came through a corrected spelling
    acronym: np.ndarray  # whether the best name is an acronym
    unknown_share: np.ndarray  # of the phrase's words


def _has_rival(best: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether the second concept is exact too, on a name with as good a claim."""
    outvoted = best[f.EXAMPLE] - second[f.EXAMPLE] >= CLEAR_MAJORITY
    lesser = (best[f.AS_WRITTEN] > second[f.AS_WRITTEN]) | (best[f.SECONDARY] < second[f.SECONDARY])
    return (second[f.EXACT] > 0) & ~outvoted & ~(lesser & (second[f.EXAMPLE] == 0))


def confidences(leaders: Leaders) -> np.ndarray:
    best, second = leaders.features[:, 0].T, leaders.features[:, 1].T
    margin = np.minimum(leaders.scores[:, 0] - leaders.scores[:, 1], WIDEST_MARGIN)
    near = (
        -4.1
        + 4.8 * leaders.scores[:, 0]
        + 8.2 * margin
        + 0.3 * best[f.WEAKEST_WORD]
        - 0.4 * best[f.CONTRADICTION]
    )
    exact = 2.8 + 0.4 * best[f.AS_WRITTEN] - 1.5 * best[f.SECONDARY] + 0.8 * best[f.IS_EXAMPLE]
    exact = exact + _has_rival(best, second) * (5.9 * margin - 3.2)
    return 1 / (1 + np.exp(-np.where(best[f.EXACT] > 0, exact, np.minimum(near, 3))))


def judge(results: Sequence[LinkResult], leaders: Leaders) -> None:
    """Set each result's status, confidence and reason."""
    best, second = leaders.features[:, 0].T, leaders.features[:, 1].T
    exact, unknown = best[f.EXACT] > 0, leaders.unknown_share > 0
    confidence = confidences(leaders).round(2)
    floor = np.where(unknown, LOWEST_SCORE_WITH_UNKNOWN_WORD, LOWEST_SCORE)
    floor[(best[f.STRONGEST_WORD] == 1) & ~leaders.reworded] = LOWEST_SCORE_WITH_SHARED_WORD
    floor[(leaders.unknown_share == 1) & ~leaders.reworded] = LOWEST_SCORE_BY_SPELLING_ALONE
    word_for_word = (np.minimum(best[f.WEAKEST_WORD], best[f.NAME_COVERED]) >= ALIKE) & ~leaders.reworded
    conditions = [
        ~exact & (leaders.scores[:, 0] < floor),
        best[f.CONTRADICTION] > 0,
        exact & _has_rival(best, second),
        exact & (best[f.SECONDARY] > 0),
        exact,
        unknown,
        best[f.EXTRA_DETAIL] + best[f.LOST_DETAIL] > 0,
        word_for_word
        & (confidence >= MATCHED_CONFIDENCE)
        & (best[f.SECONDARY] == 0)
        & (second[f.EXACT] == 0),
    ]
    verdicts = np.select(conditions, range(len(conditions)), len(conditions))
    for result, verdict, chance in zip(results, verdicts.tolist(), confidence.tolist(), strict=True):
        result.status, result.reason = VERDICTS[verdict]
        result.confidence = chance
        if result.status == "no_match":
            result.matches, result.confidence = [], None
        if result.unknown_words and result.reason in ("unknown word", "no name is close"):
            result.reason = f"unknown word: {', '.join(result.unknown_words)}"
    for at in np.flatnonzero(leaders.acronym & exact & (best[f.AS_WRITTEN] == 0)).tolist():
        if results[at].status == "matched" and _drops_final_s(results[at]):
            results[at].status, results[at].reason = "uncertain", "the name is a different acronym"


def _drops_final_s(result: LinkResult) -> bool:
    """Whether "aid" met "AIDS" only because the normal form has no plurals."""
    name = result.matches[0].matched_name
    return name.endswith("S") and not result.phrase.rstrip(" .").lower().endswith("s")
