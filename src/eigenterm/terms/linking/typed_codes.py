"""Phrases that are codes, such as E11.9 or 22298006. They are looked up, not searched for."""

import re

import numpy as np

from eigenterm.sources.vocabularies.icd10cm.keys import key_of
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.method import Query
from eigenterm.terms.results import CURATOR, LinkResult

_MAY_BE_CODE = re.compile(r"(?=\D*+\d)\s*(?:\w+(?: CT)?:? )?[^\s\d]{0,50}\d\S{0,50}\s*", re.IGNORECASE)


def answer_to_code(
    concepts: Concepts, query: Query, searched: LinkResult, top: int, allowed: np.ndarray | None
) -> LinkResult | None:
    """The answer if the phrase is one of the edition's codes. `searched` is its answer as words."""
    text, best = query.text.strip(), searched.best
    is_name = best is not None and best.score == 1 and searched.status != "uncertain"
    if best and best.source == CURATOR:
        return None
    # A code without a digit, as in FHIR's small code systems, must be typed exactly.
    if not _MAY_BE_CODE.fullmatch(text) and (is_name or " " in text or concepts.row(text) is None):
        return None
    hits = [
        hit
        for hit in concepts.find_code(text)
        if hit.concept not in query.vetoed and (allowed is None or allowed[hit.concept])
    ]
    matches = concepts.matches(np.array([hit.concept for hit in hits[:top]]), [1.0] * min(len(hits), top))
    # In a large edition some vocabulary has "B12" or "T4" as a code, and the name is what is meant.
    if not hits or (
        is_name and text.isalnum() and not text.isdigit() and hits[0].code != matches[0].concept_id
    ):
        return None
    for match, hit in zip(matches, hits, strict=False):
        match.matched_name, match.source, match.code = hit.code, hit.source, hit.code
    if len(hits) > 1:
        return LinkResult(query.text, "ambiguous", "", matches, 0.5, reason="several concepts have this code")
    is_replaced = not hits[0].source and key_of(text) != key_of(matches[0].concept_id)
    reason = f"{text} has given way to this concept" if is_replaced else "looked up as a code"
    return LinkResult(query.text, "matched", "", matches, 1.0, reason=reason)
