"""A classification's rules in `link`: they wrap the method of search, and then revise its answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from eigenterm.terms.classification.choice import Choice
from eigenterm.terms.classification.circumstances import is_out_of_place
from eigenterm.terms.classification.rules import Classification
from eigenterm.terms.linking.method import Method, Query
from eigenterm.terms.results import LinkResult, Match
from eigenterm.text.normal import words

CANDIDATES = 12  # concepts that are taken from the search, at least
BELOW_EXACT = 0.99
# Added to a candidate's score
PER_GAINED_WORD, PER_UNSAID_WORD, OUT_OF_PLACE, FROM_A_PARENT = 0.08, -0.02, -0.15, -0.001
DOUBTFUL, RESOLVED = 0.5, 0.9  # confidences
# The words for a seventh character would only mislead the search.
_ENCOUNTER = re.compile(
    r"(?<=\w)[\s,;(-]+(?:(?:initial|subsequent) (?:encounter|visit)\b.*|sequela\)?)$", re.IGNORECASE
)


class Candidate(NamedTuple):
    value: float
    found: Match  # as the search gave it
    choice: Choice


@dataclass(frozen=True)
class Barred:
    """The rows that a veto or a filter rules out."""

    vetoed: frozenset[int]
    allowed: np.ndarray | None

    def __contains__(self, row: object) -> bool:
        return row in self.vetoed or (self.allowed is not None and not self.allowed[row])  # type: ignore[call-overload]


class ClassifiedMethod:
    """A method of search whose every answer is a code that can be assigned."""

    def __init__(self, method: Method, classification: Classification) -> None:
        self._method, self.classification = method, classification
        self.compares_readings, self.is_complex = method.compares_readings, method.is_complex

    def search(
        self, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        plain = [query._replace(text=_ENCOUNTER.sub("", query.text)) for query in queries]
        results = self._method.search(plain, max(top, CANDIDATES), allowed, explain)
        for query, result in zip(queries, results, strict=True):
            result.phrase = query.text
            self._assign(result, top, Barred(query.vetoed, allowed))
        return results

    def _assign(self, result: LinkResult, top: int, barred: Barred) -> None:
        ranked = sorted(self._candidates(result, barred), key=lambda candidate: -candidate.value)
        distinct: dict[int, Candidate] = {}
        for candidate in ranked:
            distinct.setdefault(candidate.choice.code.row, candidate)
        if not distinct:
            result.matches, result.confidence = [], None
            result.status, result.reason = "no_match", result.reason or "every code that fits is ruled out"
            return
        _judge(result, list(distinct.values()))
        ceiling, result.matches = 1.0, []
        for value, found, choice in islice(distinct.values(), top):
            ceiling = min(ceiling, 1 if value > BELOW_EXACT else round(max(value, 0), 4))
            concept_id = self.classification.id_of(choice.code.row)
            code = concept_id if found.code == found.concept_id else found.code
            result.matches.append(
                replace(found, concept_id=concept_id, name=choice.code.title, score=ceiling, code=code)
            )

    def _candidates(self, result: LinkResult, barred: Barred) -> Iterator[Candidate]:
        phrase = result.phrase
        for match in result.matches:
            is_exact = match.score == 1
            if choice := self.classification.choose(
                match.concept_id, match.matched_name, phrase, is_exact, barred
            ):
                value = match.score + FROM_A_PARENT * (
                    not self.classification.code(match.concept_id).assignable
                )
                if words(choice.code.title) == words(phrase):
                    value = 1.001
                elif not is_exact:
                    value += PER_GAINED_WORD * choice.gained + PER_UNSAID_WORD * choice.unsaid
                    value = min(value, BELOW_EXACT) + OUT_OF_PLACE * is_out_of_place(
                        choice.code, match.matched_name, phrase
                    )
                yield Candidate(value, match, choice)


def _judge(result: LinkResult, candidates: list[Candidate]) -> None:
    """Revise the search's status, which was about the concept that it put first."""
    best, code = candidates[0], candidates[0].choice.code
    exact = [candidate for candidate in candidates if candidate.value > BELOW_EXACT]
    is_own_name = best.found.concept_id.replace(".", "") == code.key
    stands_alone = len(exact) == 1 or (len(exact) > 1 and exact[1].value < best.value)
    if best.value > 1 or (stands_alone and result.status == "ambiguous"):
        result.status, result.reason, result.confidence = "matched", "", max(result.confidence or 0, RESOLVED)
    elif result.status == "matched" and not exact and best.found is not result.matches[0]:
        doubt(result, "a near match")
    if best.choice.assumes_seventh:
        doubt(result, f"the seventh character, {code.key[-1]}, is assumed")
    elif best.choice.unsaid and best.value <= 1 and not is_own_name:
        doubt(result, "no code under the one that fits is a default, and this one says more than the phrase")


def doubt(result: LinkResult, reason: str) -> None:
    if result.status == "matched" or result.reason in ("", "a near match"):
        result.status, result.reason = "uncertain", reason
    else:
        result.reason += f"; {reason}"
    result.confidence = result.confidence and min(result.confidence, DOUBTFUL)
