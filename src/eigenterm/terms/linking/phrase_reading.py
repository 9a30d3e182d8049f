"""Reading a phrase before it is searched for: its abbreviations, its cues, and its parts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest

from eigenterm.terms.linking.method import Query
from eigenterm.terms.results import CURATOR, LIST_EXAMPLE, LinkResult, Match, Status
from eigenterm.text.abbreviations import expand, long_forms
from eigenterm.text.assertion.flags import Assertion, shared_fields
from eigenterm.text.assertion.phrases import without_cues
from eigenterm.text.assertion.scopes import assertions
from eigenterm.text.coordination import completions, conjuncts, has_conjunction
from eigenterm.text.normal import words

Search = Callable[[Sequence[Query]], list[LinkResult]]

LONG_FORM_HANDICAP = 0.35  # how much better a short form must score than its definition, to be preferred
SHARED_WORD_BONUS = 0.04  # "breast cancer" and not "breast", where both are names
SPLIT_MARGIN = 0.15
# A list is not "matched" while one concept scores more than this for the whole of it.
RIVAL_TO_CONJUNCTION, RIVAL_TO_COMMAS = 0.85, 0.7
LACKS = frozenset({"absence", "absent", "unable", "inability", "lack"})
# A reading set off from the phrase, such as ", 38°", is no part of its meaning.
VITAL_SIGN = re.compile(r"[,;(] ?\d{2,3}(?:[./]\d+)? ?(?:[°º] ?[CF]?|mmHg|bpm)\)? ?$", re.IGNORECASE)
WORST_FIRST: tuple[Status, ...] = ("no_match", "uncertain", "ambiguous", "matched")


def score(result: LinkResult) -> float:
    return result.matches[0].score if result.matches else 0.0


def read_plainly(queries: Sequence[Query], search: Search) -> list[LinkResult]:
    """One reading each, for a method whose scores cannot choose between readings."""
    readings = [without_cues(_expanded(query)) for query in queries]
    results = search([query._replace(text=text) for query, (text, _) in zip(queries, readings, strict=True)])
    return [_asserted(result, assertion) for result, (_, assertion) in zip(results, readings, strict=True)]


def read_closely(queries: Sequence[Query], search: Search, top: int) -> list[LinkResult]:
    """The best reading of each phrase. A phrase that is a name as it stands is never taken apart."""
    read = [Query(_expanded(query), query.context, query.vetoed) for query in queries]
    results = search(read)
    _try_short_forms(queries, results, search)
    _try_cues(read, results, search)
    _try_lists(read, results, search, top)
    return results


def _try_short_forms(queries: Sequence[Query], results: list[LinkResult], search: Search) -> None:
    places = [
        at for at, result in enumerate(results) if result.phrase != queries[at].text and score(result) < 1
    ]
    for at, result in zip(places, search([queries[at] for at in places]), strict=True):
        if score(result) > score(results[at]) + LONG_FORM_HANDICAP:
            if result.matches[0].source != CURATOR:
                _doubt(result, "its definition in the context is not a known name")
            results[at] = result


def _try_cues(queries: Sequence[Query], results: list[LinkResult], search: Search) -> None:
    """Search for the finding without its cues, unless a name holds them: "family history of stroke"."""
    readings = (without_cues(query.text) for query in queries)
    cued = {at: (text, assertion) for at, (text, assertion) in enumerate(readings) if assertion.cues}
    found = search([queries[at]._replace(text=text) for at, (text, _) in cued.items()])
    for (at, (_, assertion)), finding in zip(cued.items(), found, strict=True):
        whole = results[at]
        # An alias or an example may give "no headache" to the concept that it denies.
        is_same = (
            score(finding) == score(whole) == 1
            and finding.matches[0].concept_id == whole.matches[0].concept_id
        )
        is_named = score(whole) == 1 or (score(whole) > score(finding) and _name_holds(whole, assertion))
        if not is_named:
            results[at] = _asserted(finding, assertion)
        elif is_same or not (
            assertion.negated or assertion.cues[0].isalpha()
        ):  # not "Old World leishmaniasis"
            results[at] = _asserted(whole, assertion)


def _try_lists(queries: Sequence[Query], results: list[LinkResult], search: Search, top: int) -> None:
    divisible = (at for at, result in enumerate(results) if _whole_score(result) < 1)
    lists = {at: pieces for at in divisible if (pieces := _pieces(queries[at].text))}
    found = iter(
        search([queries[at]._replace(text=text) for at in lists for texts, _ in lists[at] for text in texts])
    )
    for at, pieces in lists.items():
        phrase, whole = queries[at].text, results[at]
        parts = [
            _asserted(_best_completion([next(found) for _ in texts]), assertion)
            for texts, assertion in pieces
        ]
        if _is_composite(phrase, whole, parts):
            results[at] = composite = _composite(phrase, parts, top)
            rival = RIVAL_TO_CONJUNCTION if has_conjunction(phrase) else RIVAL_TO_COMMAS
            if composite.status == "matched" and _whole_score(whole) > rival:
                _doubt(composite, f"{composite.reason}, or else {whole.matches[0].concept_id} as a whole")


def _doubt(result: LinkResult, reason: str) -> None:
    result.status, result.reason, result.confidence = "uncertain", reason, min(result.confidence or 0, 0.5)


def _expanded(query: Query) -> str:
    text = expand(query.text, long_forms(query.context)) if query.context else query.text
    text = expand(text, long_forms(text)).replace("()", "") if "(" in text else text
    return VITAL_SIGN.sub("", text)


def _asserted(result: LinkResult, assertion: Assertion) -> LinkResult:
    if assertion.cues:
        result = replace(result)  # a search may give one object for equal texts
        result.add_assertion(assertion)
    return result


def _pieces(phrase: str) -> list[tuple[list[str], Assertion]]:
    """For each piece of a list: what it may stand for, and what its own cues and shared ones assert."""
    if not (spans := conjuncts(phrase)):
        return []
    findings, own = zip(*(without_cues(phrase[start:end]) for start, end in spans), strict=True)
    starts = [phrase.index(finding, start) for finding, (start, _) in zip(findings, spans, strict=True)]
    shared = assertions(phrase, [(at, at + len(each)) for at, each in zip(starts, findings, strict=True)])
    for assertion, more in zip(own, shared, strict=True):
        assertion.add_assertion(more)
    return list(zip(completions(list(findings)), own, strict=True))


def _name_holds(result: LinkResult, assertion: Assertion) -> bool:
    """Whether the best name asserts the same itself, as "Unable to sleep" does for "not able to sleep"."""
    name = result.matches[0].matched_name
    if assertion.negated:
        return not LACKS.isdisjoint(words(name))
    return without_cues(name)[1].flags == assertion.flags


def _whole_score(result: LinkResult) -> float:
    """The score for the parts to beat. An example that lists several concepts speaks for the parts."""
    return 0.0 if result.matches and result.matches[0].source == LIST_EXAMPLE else score(result)


def _best_completion(options: list[LinkResult]) -> LinkResult:
    return max(options, key=lambda option: score(option) + SHARED_WORD_BONUS * len(option.phrase.split()))


def _is_composite(phrase: str, whole: LinkResult, parts: list[LinkResult]) -> bool:
    if len({part.matches[0].concept_id for part in parts if part.matches}) < 2:
        return False
    weakest = min(map(score, parts))
    clearly_better = weakest > _whole_score(whole) + SPLIT_MARGIN
    # A comma alone more often brings a qualifier ("pneumonia, bacterial") than another concept.
    return (weakest == 1 or clearly_better) if has_conjunction(phrase) else (weakest == 1 and clearly_better)


def _composite(phrase: str, parts: list[LinkResult], top: int) -> LinkResult:
    matches: dict[str, Match] = {}
    for rank in zip_longest(*(part.matches for part in parts)):
        for match in filter(None, rank):
            if len(matches) < top:
                matches.setdefault(match.concept_id, match)
    return LinkResult(
        phrase,
        min((part.status for part in parts), key=WORST_FIRST.index),
        matches=sorted(matches.values(), key=lambda match: -match.score),
        confidence=min(part.confidence or 0 for part in parts),
        reason=f"a composite of {len(parts)} parts",
        unknown_words=list(dict.fromkeys(word for part in parts for word in part.unknown_words)),
        parts=parts,
        **shared_fields(parts),
    )
