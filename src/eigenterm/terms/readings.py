"""Reading a phrase before it is searched for: its abbreviations, its negation, and its parts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest

from eigenterm.terms.method import Query
from eigenterm.terms.results import CURATOR, LinkResult, Match, Status
from eigenterm.text.abbreviations import expand, long_forms
from eigenterm.text.coordination import completions, conjuncts, has_conjunction
from eigenterm.text.negation import affirmed_part
from eigenterm.text.normal import words

Search = Callable[[Sequence[Query]], list[LinkResult]]

LONG_FORM_HANDICAP = 0.25  # how much better a short form must score than its definition, to be preferred
SHARED_WORD_BONUS = 0.04  # "breast cancer" and not "breast", where both are names
SPLIT_MARGIN = 0.08
LACKS = frozenset({"absence", "absent", "unable", "inability", "lack"})
WORST_FIRST: tuple[Status, ...] = ("no_match", "uncertain", "ambiguous", "matched")


def score(result: LinkResult) -> float:
    return result.matches[0].score if result.matches else 0.0


def read_plainly(queries: Sequence[Query], search: Search) -> list[LinkResult]:
    """One reading each, for a method whose scores cannot choose between readings."""
    texts = [_expanded(query) for query in queries]
    denied = [affirmed_part(text) for text in texts]
    read = [
        query._replace(text=part or text) for query, text, part in zip(queries, texts, denied, strict=True)
    ]
    return [
        replace(result, negated=part is not None) for result, part in zip(search(read), denied, strict=True)
    ]


def read_closely(queries: Sequence[Query], search: Search, top: int) -> list[LinkResult]:
    """The best reading of each phrase. A phrase that is a name as it stands is never taken apart."""
    read = [Query(_expanded(query), query.context, query.vetoed) for query in queries]
    results = search(read)

    def unsettled() -> list[int]:
        return [at for at, result in enumerate(results) if score(result) < 1]

    shortened = [at for at in unsettled() if read[at].text != queries[at].text]
    for at, result in zip(shortened, search([queries[at] for at in shortened]), strict=True):
        if score(result) > score(results[at]) + LONG_FORM_HANDICAP:
            if result.matches[0].source != CURATOR:  # the context may mean something else by it
                result.status, result.reason = (
                    "uncertain",
                    "its definition in the context is not a known name",
                )
                result.confidence = min(result.confidence or 0, 0.5)
            results[at] = result

    denied = {at: part for at in unsettled() if (part := affirmed_part(read[at].text))}
    for at, part in denied.items():
        read[at] = read[at]._replace(text=part)
    for at, result in zip(denied, search([read[at] for at in denied]), strict=True):
        if score(result) >= score(results[at]) or not _names_a_lack(results[at]):
            results[at] = replace(result, negated=True)

    lists = {at: completions(pieces) for at in unsettled() if (pieces := conjuncts(read[at].text))}
    options = [
        read[at]._replace(text=text) for at, pieces in lists.items() for texts in pieces for text in texts
    ]
    found = iter(read_plainly(options, search))
    for at, pieces in lists.items():
        parts = [_best_completion([next(found) for _ in texts]) for texts in pieces]
        if _is_composite(read[at].text, results[at], parts):
            results[at] = _composite(results[at], parts, top)
    return results


def _expanded(query: Query) -> str:
    text = expand(query.text, long_forms(query.context)) if query.context else query.text
    return expand(text, long_forms(text)) if "(" in text else text


def _names_a_lack(result: LinkResult) -> bool:
    """Whether the best name holds the denial itself, as "Unable to sleep" does for "not able to sleep"."""
    return not LACKS.isdisjoint(words(result.matches[0].matched_name))


def _best_completion(options: list[LinkResult]) -> LinkResult:
    return max(options, key=lambda option: score(option) + SHARED_WORD_BONUS * len(option.phrase.split()))


def _is_composite(phrase: str, whole: LinkResult, parts: list[LinkResult]) -> bool:
    if len({part.matches[0].concept_id for part in parts if part.matches}) < 2:
        return False
    weakest = min(map(score, parts))
    # A comma alone more often brings a qualifier ("pneumonia, bacterial") than another concept.
    return weakest > score(whole) + SPLIT_MARGIN and (weakest == 1 or has_conjunction(phrase))


def _composite(whole: LinkResult, parts: list[LinkResult], top: int) -> LinkResult:
    parts = [replace(part, negated=part.negated or whole.negated) for part in parts]
    matches: dict[str, Match] = {}
    for rank in zip_longest(*(part.matches for part in parts)):
        for match in filter(None, rank):
            if len(matches) < top:
                matches.setdefault(match.concept_id, match)
    return LinkResult(
        whole.phrase,
        min((part.status for part in parts), key=WORST_FIRST.index),
        matches=sorted(matches.values(), key=lambda match: -match.score),
        confidence=min(part.confidence or 0 for part in parts),
        negated=all(part.negated for part in parts),
        reason=f"a composite of {len(parts)} parts",
        unknown_words=list(dict.fromkeys(word for part in parts for word in part.unknown_words)),
        parts=parts,
    )
