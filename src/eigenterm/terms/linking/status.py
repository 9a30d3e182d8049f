"""Saying how far the best match can be trusted.

The confidence is a logistic curve in a few features. Its constants were fitted on development data and
rounded; docs/benchmarks/linking.md sets it against the precision on test data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.terms.index.qualifiers import Qualifiers
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.method import BARE_ACRONYM
from eigenterm.terms.results import LinkResult, Status
from eigenterm.text.shorthand import acronym_needs_support, current_shorthand

MATCHED_CONFIDENCE = 0.92
WIDEST_MARGIN = 0.25
LOWEST_SCORE = 0.28
LOWEST_SCORE_WITH_SHARED_WORD = 0.2
LOWEST_SCORE_WITH_UNKNOWN_WORD = 0.35
LOWEST_SCORE_BY_SPELLING_ALONE = 0.55
CLOSE_BY_ENCODER = 0.5  # the cosine that makes up for a low score
ALIKE = 0.85  # the likeness from which two words count as the same
CLEAR_MAJORITY = np.log(4)  # of one concept's examples over another's
WHOLE_NAME = 0.99  # the share of a concept's name that a context must hold, to vouch for it
DOUBTFUL = 0.5  # the most confidence in a match that lacks support
SECONDARY_NAME = "a related or borrowed synonym, not one of the edition's exact names"


class Leaders(NamedTuple):
    """The best two concepts of each phrase. Where there is none, its score and features are 0."""

    scores: np.ndarray
    features: np.ndarray
    reworded: np.ndarray  # whether the best came through a corrected spelling
    acronym: np.ndarray  # whether the best name is an acronym
    unknown_share: np.ndarray  # of the phrase's words
    cosines: np.ndarray  # the encoder's for the best, or 0


def _has_rival(best: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether the second concept is exact too, on a name with as good a claim."""
    outvoted = best[Feature.EXAMPLE] - second[Feature.EXAMPLE] >= CLEAR_MAJORITY
    lesser = (best[Feature.AS_WRITTEN] > second[Feature.AS_WRITTEN]) | (
        best[Feature.SECONDARY] < second[Feature.SECONDARY]
    )
    return (second[Feature.EXACT] > 0) & ~outvoted & ~(lesser & (second[Feature.EXAMPLE] == 0))


def confidences(leaders: Leaders) -> np.ndarray:
    best, second = leaders.features[:, 0].T, leaders.features[:, 1].T
    margin = np.minimum(leaders.scores[:, 0] - leaders.scores[:, 1], WIDEST_MARGIN)
    near = -4.1 + 4.8 * leaders.scores[:, 0] + 8.2 * margin
    near += 0.3 * best[Feature.WEAKEST_WORD] - 0.4 * best[Feature.CONTRADICTION]
    exact = (
        2.8 + 0.4 * best[Feature.AS_WRITTEN] - 1.5 * best[Feature.SECONDARY] + 0.8 * best[Feature.IS_EXAMPLE]
    )
    exact = exact + _has_rival(best, second) * (5.9 * margin - 3.2)
    return 1 / (1 + np.exp(-np.where(best[Feature.EXACT] > 0, exact, np.minimum(near, 3))))


def judge(results: Sequence[LinkResult], leaders: Leaders) -> None:
    """Set each result's status, confidence and reason."""
    best, second = leaders.features[:, 0].T, leaders.features[:, 1].T
    exact, unknown = best[Feature.EXACT] > 0, leaders.unknown_share > 0
    confidence = confidences(leaders).round(2)
    floor = np.where(unknown, LOWEST_SCORE_WITH_UNKNOWN_WORD, LOWEST_SCORE)
    floor[(best[Feature.STRONGEST_WORD] == 1) & ~leaders.reworded] = LOWEST_SCORE_WITH_SHARED_WORD
    floor[(leaders.unknown_share == 1) & ~leaders.reworded] = LOWEST_SCORE_BY_SPELLING_ALONE
    floor[leaders.cosines >= CLOSE_BY_ENCODER] = -np.inf
    word_for_word = (
        np.minimum(best[Feature.WEAKEST_WORD], best[Feature.NAME_COVERED]) >= ALIKE
    ) & ~leaders.reworded
    is_unrivalled = (best[Feature.SECONDARY] == 0) & (second[Feature.EXACT] == 0)
    is_sure = is_unrivalled & (confidence >= MATCHED_CONFIDENCE) & (leaders.cosines == 0)
    one_sided = best[Feature.EXTRA_DETAIL] + best[Feature.LOST_DETAIL] > 0
    # The first rule that holds gives a phrase its status and reason.
    rules: list[tuple[np.ndarray, Status, str]] = [
        (~exact & (leaders.scores[:, 0] < floor), "no_match", "no name is close"),
        (best[Feature.CONTRADICTION] > 0, "uncertain", "a side, type or number contradicts the name"),
        (exact & _has_rival(best, second), "ambiguous", "several concepts have this name"),
        (exact & (best[Feature.SECONDARY] > 0), "uncertain", SECONDARY_NAME),
        (exact, "matched", ""),
        (unknown, "uncertain", "unknown word"),
        (
            one_sided,
            "uncertain",
            "a side, type, number or negation is in only one of the phrase and the name",
        ),
        (word_for_word & is_sure, "matched", ""),
        (np.ones_like(exact), "uncertain", "a near match"),
    ]
    first_holding = np.argmax([holds for holds, _, _ in rules], axis=0)
    for result, rule, chance in zip(results, first_holding.tolist(), confidence.tolist(), strict=True):
        _, result.status, result.reason = rules[rule]
        result.confidence = chance
        if result.status == "no_match":
            result.matches, result.confidence = [], None
        if result.unknown_words and result.reason in ("unknown word", "no name is close"):
            result.reason = f"unknown word: {', '.join(result.unknown_words)}"
    is_supported = (best[Feature.IS_EXAMPLE] > 0) | (best[Feature.CONTEXT] > WHOLE_NAME)
    acronym = leaders.acronym.copy()
    for at in np.flatnonzero(exact & (best[Feature.AS_WRITTEN] == 0)).tolist():
        phrase = results[at].phrase  # "CAP" is listed shorthand, and no singular of "caps"
        acronym[at] |= phrase.isupper() and " " not in phrase and phrase.lower() in current_shorthand().keys
    for at in np.flatnonzero(acronym & exact & ~is_supported).tolist():
        _doubt_acronym(results[at], bool(best[Feature.AS_WRITTEN, at]))


def _doubt_acronym(result: LinkResult, as_written: bool) -> None:
    best = result.matches[0]
    if not as_written and result.status == "matched" and _drops_final_s(result):
        result.status, result.reason = "uncertain", "the name is a different acronym"
    elif acronym_needs_support(best.matched_name, best.name):
        result.status = "ambiguous" if result.status == "ambiguous" else "uncertain"
        result.reason, result.confidence = BARE_ACRONYM, min(result.confidence or 0, DOUBTFUL)


def doubt_narrower_concepts(
    results: Sequence[LinkResult], leaders: Leaders, concepts: np.ndarray, qualifiers: Qualifiers
) -> None:
    """Take `matched` from a concept that says more than its phrase, unless an example or the context does."""
    best = leaders.features[:, 0].T
    is_supported = (best[Feature.IS_EXAMPLE] > 0) | (best[Feature.CONTEXT] > WHOLE_NAME) | leaders.acronym
    for at in np.flatnonzero((best[Feature.UNSTATED] > 0) & ~is_supported).tolist():
        result = results[at]
        if result.status == "matched" and (extra := qualifiers.unstated(result.phrase, concepts[at])):
            result.status, result.reason = "uncertain", f"the concept says more than the phrase: {extra}"
            result.confidence = min(result.confidence or 0, DOUBTFUL)


def _drops_final_s(result: LinkResult) -> bool:
    """Whether "aid" met "AIDS" only because the normal form has no plurals."""
    name = result.matches[0].matched_name
    return name.endswith("S") and not result.phrase.rstrip(" .").lower().endswith("s")
