"""What the linker asks of a method of search."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from eigenterm.terms.results import LinkResult

LONGEST_PHRASE = 4000  # the limit on a name in the UMLS
BARE_ACRONYM = "only an acronym, which nothing else supports"  # a reason that a search gives


class Query(NamedTuple):
    text: str
    context: str = ""
    vetoed: frozenset[int] = frozenset()  # concept rows


class Method(Protocol):
    # Whether a score of 1 means "is a name", so that readings of a phrase can be compared by score.
    compares_readings: bool
    is_complex: bool

    def search(
        self, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        """One result for each query, among the concepts that the mask allows."""
        ...
