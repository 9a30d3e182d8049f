"""What the linker asks of a method of search, and what the steps around a search share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from eigenterm.terms.results import LinkResult, Match
from eigenterm.text.assertion.flags import Assertion

LONGEST_PHRASE = 4000  # the limit on a name in the UMLS
BARE_ACRONYM = "only an acronym, which nothing else supports"  # a reason that a search gives


class Query(NamedTuple):
    text: str
    context: str = ""
    vetoed: frozenset[int] = frozenset()  # concept rows
    names_only: bool = False  # a near match would be of no use, and a method may save itself the search


class Method(Protocol):
    # Whether a score of 1 means "is a name", so that readings of a phrase can be compared by score.
    compares_readings: bool
    is_complex: bool

    def search(
        self, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        """One result for each query, among the concepts that the mask allows."""
        ...


Search = Callable[[Sequence[Query]], list[LinkResult]]


def score(result: LinkResult) -> float:
    return result.matches[0].score if result.matches else 0.0


def doubt(result: LinkResult, reason: str) -> None:
    result.status, result.reason, result.confidence = "uncertain", reason, min(result.confidence or 0, 0.5)


def list_matches(result: LinkResult, matches: Iterable[Match], top: int) -> None:
    """Give a result the first match of each concept, in order, with no score above an earlier one."""
    listed: dict[str, Match] = {}
    for match in matches:
        listed.setdefault(match.concept_id, match)
    result.matches = list(listed.values())[:top]
    for above, match in pairwise(result.matches):
        match.score = min(match.score, above.score)


def asserted(result: LinkResult, assertion: Assertion) -> LinkResult:
    if assertion.cues:
        result = replace(result)  # a search may give one object for equal texts
        result.add_assertion(assertion)
    return result
