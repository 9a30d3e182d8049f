"""A classification's rules in `link`: they wrap the method of search, and then revise its answers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenterm.terms.classification.categories import Code
from eigenterm.terms.classification.choice import Choice
from eigenterm.terms.classification.circumstances import is_out_of_place
from eigenterm.terms.classification.rules import Barred, Classification
from eigenterm.terms.classification.seventh import ENCOUNTER
from eigenterm.terms.classification.statements import QUALIFIERS, SIDES, statement, stems
from eigenterm.terms.method import Method, Query
from eigenterm.terms.results import LinkResult, Match
from eigenterm.text.normal import words

CANDIDATES = 10  # concepts that are taken from the search, at least
CODES_COMPARED = 5
BELOW_EXACT, OWN_TITLE = 0.99, 1.001
# Added to the score of a near match
PER_GAINED_WORD, SAYS_MORE, PER_UNSAID_QUALIFIER = 0.05, -0.08, -0.08
NOTHING_CODED, OUT_OF_PLACE = -0.08, -0.15
# Added to any score. `INDIRECT` only breaks ties.
INDIRECT, SIDE_LOST, PASSED_OVER = -0.001, -0.08, -0.2
OUT_OF_REACH = 0.2  # a candidate this far below the best is not expected to overtake it
DOUBTFUL, RESOLVED = 0.5, 0.9  # confidences
_SIDE = re.compile(
    r"(?:\b(?:on|of) (?:the )?)?\b(?:left|right|bilateral|lt|rt)\b(?:[ -]sided?\b)?", re.IGNORECASE
)


class Candidate(NamedTuple):
    value: float
    found: Match  # as the search gave it
    choice: Choice
    answer: LinkResult  # which `found` is from


class ClassifiedMethod:
    """A method of search whose every answer is a code that can be assigned."""

    def __init__(self, method: Method, classification: Classification) -> None:
        self._method, self.classification = method, classification
        self.compares_readings, self.is_complex = method.compares_readings, method.is_complex

    def search(
        self, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        # Most names leave out the side and the encounter, which are chosen afterwards.
        plain = [query._replace(text=ENCOUNTER.sub("", query.text)) for query in queries]
        sideless = {
            at: query._replace(text=_SIDE.sub(" ", query.text))
            for at, query in enumerate(plain)
            if _SIDE.search(query.text)
        }
        answers = self._method.search(
            [*plain, *sideless.values()], max(2 * top, CANDIDATES), allowed, explain
        )
        without_side = dict(zip(sideless, answers[len(queries) :], strict=True))
        results = []
        for at, query in enumerate(queries):
            barred = Barred(query.vetoed, allowed)
            answer = answers[at]
            candidates = list(self._candidates(answer, CANDIDATES, query.text, CODES_COMPARED, barred))
            if at in without_side:
                candidates += self._candidates(without_side[at], CANDIDATES, query.text, 1, barred, False)
            # Codes that only a long list asks for come last, so that its length never changes the answer.
            further = (
                self._candidates(answer, 2 * top, query.text, top, barred) if top > CODES_COMPARED else ()
            )
            results.append(self._result(query.text, answer, _by_value(candidates), _by_value(further), top))
        return results

    def _result(
        self, phrase: str, answer: LinkResult, ranked: list[Candidate], further: list[Candidate], top: int
    ) -> LinkResult:
        if not ranked:
            reason = "every code that fits is ruled out" if answer.matches else answer.reason
            return LinkResult(phrase, "no_match", reason=reason, unknown_words=answer.unknown_words)
        result = replace(ranked[0].answer, phrase=phrase)
        _judge(result, _distinct(ranked))
        ceiling, result.matches = 1.0, []
        for value, found, choice, _ in _distinct(ranked + further)[:top]:
            ceiling = min(ceiling, 1 if value > BELOW_EXACT else round(max(value, 0), 4))
            concept_id = self.classification.id_of(choice.code.row)
            code = concept_id if found.code == found.concept_id else found.code
            result.matches.append(
                replace(found, concept_id=concept_id, name=choice.code.title, score=ceiling, code=code)
            )
        return result

    def _candidates(
        self, answer: LinkResult, depth: int, phrase: str, wanted: int, barred: Barred, has_side: bool = True
    ) -> Iterator[Candidate]:
        """From the first `depth` matches. `has_side` is false if the search left out the phrase's side."""
        rules, rows, unknown = self.classification, set[int](), tuple(answer.unknown_words)
        for match in answer.matches[:depth]:
            if len(rows) >= wanted and match.score < answer.matches[0].score - OUT_OF_REACH:
                break
            found, is_exact = rules.code(match.concept_id), match.score == 1 and has_side
            as_found = Choice(found, frozenset(), frozenset(), assumes_seventh=False)
            if is_exact and found.assignable and match.source == "example":
                yield Candidate(OWN_TITLE, match, as_found, answer)  # the user chose this very code
            elif choice := rules.choose(
                match.concept_id, match.matched_name, phrase, is_exact, barred, unknown
            ):
                rows.add(choice.code.row)
                value = _value(match, found, choice, phrase, has_side)
                yield Candidate(value, match, choice, answer)
                if found.assignable and found.key == found.stem and found != choice.code:
                    yield Candidate(value + PASSED_OVER, match, as_found, answer)


def _by_value(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.value)


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """The first candidate for each code."""
    firsts: dict[int, Candidate] = {}
    for candidate in candidates:
        firsts.setdefault(candidate.choice.code.row, candidate)
    return list(firsts.values())


def _value(match: Match, found: Code, choice: Choice, phrase: str, has_side: bool) -> float:
    if _is_title(choice.code.title, phrase):
        return OWN_TITLE
    value = match.score + INDIRECT * (not found.assignable)
    if match.score < 1:
        value = min(value + _adjustment(choice, match.matched_name, phrase), BELOW_EXACT)
    if not has_side:
        is_sided = statement(phrase).said & SIDES <= statement(choice.code.title).mentioned
        value += INDIRECT + SIDE_LOST * (not is_sided)
    return value


def _adjustment(choice: Choice, name: str, phrase: str) -> float:
    """What the search cannot know, as it does not see the title of the code that a name leads to."""
    said, named = statement(phrase).said, statement(name)
    left_out = said - named.mentioned - statement(choice.code.title).mentioned
    return (
        PER_GAINED_WORD * len(choice.gained)
        + SAYS_MORE * bool(choice.unsaid)
        + PER_UNSAID_QUALIFIER * len(named.said & QUALIFIERS - SIDES - said)
        + NOTHING_CODED * len(left_out) / max(len(said), 1)
        + OUT_OF_PLACE * is_out_of_place(choice.code, name, phrase)
    )


def _is_title(title: str, phrase: str) -> bool:
    return stems(title) == stems(phrase) and words(title) == words(phrase)


def _judge(result: LinkResult, candidates: list[Candidate]) -> None:
    """Revise the search's status, which was about the concept that it put first."""
    best, code = candidates[0], candidates[0].choice.code
    exact = [candidate for candidate in candidates if candidate.value > BELOW_EXACT]
    is_own_name = best.found.concept_id.replace(".", "") == code.key
    stands_alone = len(exact) == 1 or (len(exact) > 1 and exact[1].value < best.value)
    if best.value > 1 or (stands_alone and result.status == "ambiguous"):
        result.status, result.reason, result.confidence = "matched", "", max(result.confidence or 0, RESOLVED)
    elif (
        result.status == "matched" and not exact and (best.found is not result.best or best.found.score == 1)
    ):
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
