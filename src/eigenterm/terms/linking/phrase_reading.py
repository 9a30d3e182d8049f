"""Reading a phrase before it is searched for: its abbreviations, its cues, and its parts."""

import re
from collections.abc import Sequence

from eigenterm.terms.linking.composites import split_composites
from eigenterm.terms.method import Query, Search, asserted, doubt, score
from eigenterm.terms.results import CURATOR, LinkResult
from eigenterm.text.abbreviations import expand, long_forms
from eigenterm.text.assertion.flags import Assertion
from eigenterm.text.assertion.phrases import may_have_cues, without_cues
from eigenterm.text.normal import words

LONG_FORM_HANDICAP = 0.35  # how much better a short form must score than its definition, to be preferred
LACKS = frozenset({"absence", "absent", "unable", "inability", "lack", "aplasia", "agenesis", "missing"})
# A reading set off from the phrase, such as ", 38°", is no part of its meaning.
VITAL_SIGN = re.compile(r"[,;(] ?\d{2,3}(?:[./]\d+)? ?(?:[°º] ?[CF]?|mmHg|bpm)\)? ?$", re.IGNORECASE)


def read_plainly(queries: Sequence[Query], search: Search) -> list[LinkResult]:
    """One reading each, for a method whose scores cannot choose between readings."""
    readings = [without_cues(_expanded(query)) for query in queries]
    results = search([query._replace(text=text) for query, (text, _) in zip(queries, readings, strict=True)])
    return [asserted(result, assertion) for result, (_, assertion) in zip(results, readings, strict=True)]


def read_closely(queries: Sequence[Query], search: Search, top: int) -> list[LinkResult]:
    """The best reading of each phrase. A phrase that is a name as it stands is never taken apart."""
    read = [each if (text := _expanded(each)) == each.text else each._replace(text=text) for each in queries]
    results = search(read)
    _try_short_forms(queries, read, results, search)
    _try_cues(read, results, search)
    split_composites(read, results, search, top)
    return results


def _try_short_forms(
    queries: Sequence[Query], read: Sequence[Query], results: list[LinkResult], search: Search
) -> None:
    places = [at for at, query in enumerate(queries) if read[at] is not query and score(results[at]) < 1]
    for at, result in zip(places, search([queries[at] for at in places]), strict=True):
        if score(result) > score(results[at]) + LONG_FORM_HANDICAP:
            if result.matches[0].source != CURATOR:
                doubt(result, "its definition in the context is not a known name")
            results[at] = result


def _try_cues(queries: Sequence[Query], results: list[LinkResult], search: Search) -> None:
    """Search for the finding without its cues, unless a name holds them: "family history of stroke"."""
    readings = {at: without_cues(query.text) for at, query in enumerate(queries) if may_have_cues(query.text)}
    cued = {at: (text, assertion) for at, (text, assertion) in readings.items() if assertion.cues}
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
            results[at] = asserted(finding, assertion)
        elif is_same or not (
            assertion.negated or assertion.cues[0].isalpha()
        ):  # not "Old World leishmaniasis"
            results[at] = asserted(whole, assertion)


def _expanded(query: Query) -> str:
    text = expand(query.text, long_forms(query.context)) if query.context else query.text
    text = expand(text, long_forms(text)).replace("()", "") if "(" in text else text
    return VITAL_SIGN.sub("", text)


def _name_holds(result: LinkResult, assertion: Assertion) -> bool:
    """Whether the best name asserts the same itself, as "Unable to sleep" does for "not able to sleep"."""
    name = result.matches[0].matched_name
    if assertion.negated:
        return not LACKS.isdisjoint(words(name))
    return without_cues(name)[1].flags == assertion.flags
