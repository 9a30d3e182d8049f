"""The steps that link one batch of phrases. They need only stage folders, so a worker can run them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from eigenterm.core.collector import collector_paused
from eigenterm.files.stage_folder import Stages
from eigenterm.terms.classification.rules import Classification
from eigenterm.terms.curation import Rules
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.linking.classified_answers import Revision
from eigenterm.terms.linking.classified_search import ClassifiedMethod
from eigenterm.terms.linking.phrase_reading import read_closely, read_plainly
from eigenterm.terms.linking.typed_codes import answer_to_code
from eigenterm.terms.linking.writing_out import search_written_out, with_aliases
from eigenterm.terms.method import LONGEST_PHRASE, Method, Query
from eigenterm.terms.results import LinkResult, ResultBatch
from eigenterm.text.shorthand import current_shorthand

BATCH = 8192
# What people and programs put in a cell that has no value.
PLACEHOLDER = re.compile(
    r"\W*(?:n[/.]?a|nan|null|nil|none|unk|unknown|tb[ad]|other|missing|blank|pending"
    r"|not (?:applicable|available|known|stated|specified|recorded)|see (?:notes?|above|below))\W*",
    re.IGNORECASE,
)
Row = tuple[str, str]  # a phrase and its context


class LinkOptions(NamedTuple):
    top: int
    allowed: np.ndarray | None = None  # a mask of concepts
    target_source: str | None = None
    explain: bool = False


def in_batches(rows: list[Row]) -> Iterator[list[Row]]:
    return (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))


class BatchLinker:
    def __init__(self, stages: Stages, edition: str = "") -> None:
        self.edition = edition
        self.concepts = stages.open(Concepts)
        self.method = _open_method(stages, self.concepts)
        self._classification = Classification(self.concepts) if self.concepts.is_classification else None
        if self._classification:
            self.method = ClassifiedMethod(self.method, self._classification)
        self._with_aliases = lru_cache(maxsize=1)(partial(with_aliases, self.concepts))

    @collector_paused()
    def link(self, rules: Rules, options: LinkOptions, rows: list[Row]) -> list[LinkResult]:
        distinct = [row for row in dict.fromkeys(rows) if not _refusal(row[0])]
        queries = rules.with_vetoes([Query(*row) for row in distinct])
        search = partial(self._search, rules, options)
        if self.method.compares_readings:
            written_out = partial(
                search_written_out, self._with_aliases(current_shorthand(), rules), search, options.top
            )
            found = read_closely(queries, written_out, options.top)
        else:
            found = read_plainly(queries, search)
        if self._classification:

            def search_among(asked: Sequence[Query], allowed: np.ndarray | None) -> list[LinkResult]:
                return self._search(rules, options._replace(allowed=allowed), asked)

            Revision(self._classification, search_among, options.top, options.allowed).revise(queries, found)
        found = [
            answer_to_code(self.concepts, query, result, options.top, options.allowed) or result
            for query, result in zip(queries, found, strict=True)
        ]
        for at, result in enumerate(found):
            # An edition that has such a concept, as HL7's null flavours do, still matches it.
            if result.status == "uncertain" and PLACEHOLDER.fullmatch(phrase := distinct[at][0]):
                found[at] = LinkResult(phrase, "no_match", reason="it only stands for a missing value")
        for (phrase, _), result in zip(distinct, found, strict=True):
            if result.phrase != phrase and not result.parts:
                result.reason = "; ".join(filter(None, (f"read as: {result.phrase.strip()}", result.reason)))
            self._finish(result, rules, options.target_source)
            result.phrase = phrase
        answers = dict(zip(distinct, found, strict=True))
        return ResultBatch(
            answers.get(row) or LinkResult(row[0], "no_match", self.edition, reason=_refusal(row[0]))
            for row in rows
        )

    def _search(self, rules: Rules, options: LinkOptions, queries: Sequence[Query]) -> list[LinkResult]:
        """Each text as it stands, under the curators' vetoes and aliases."""
        if not queries:
            return []
        queries = rules.with_vetoes(queries)
        results = self.method.search(queries, options.top, options.allowed, options.explain)
        for query, result in zip(queries, results, strict=True) if rules.aliases else ():
            rules.apply_alias(result, query.vetoed, options.top, options.allowed)
        return results

    def _finish(self, result: LinkResult, rules: Rules, source: str | None) -> None:
        result.edition, result.read_as = self.edition, result.phrase
        for part in result.parts:
            self._finish(part, rules, source)
        for match in (*result.matches, *result.whole) if self.concepts.has_details else ():
            for field, value in self.concepts.details_of(match.concept_id).items():
                setattr(match, field, value)
        if result.status == "matched" and any(
            part.best and part.best.assignable is False for part in result.parts or [result]
        ):
            result.status, result.reason = "uncertain", "the code cannot be assigned: choose one under it"
        for match in (*result.matches, *result.whole) if rules.names or source else ():
            match.name = rules.names.get(match.concept_id, match.name)
            if source:
                match.target_codes = self.concepts.codes(match.concept_id, source)


def _open_method(stages: Stages, concepts: Concepts) -> Method:
    """Only the method in use is imported, which keeps a cold start short."""
    if stages.has(NameIndex):
        from eigenterm.terms.linking.search import HybridMethod

        return HybridMethod(stages, concepts)
    from eigenterm.terms.lsi.method import LsiMethod

    return LsiMethod(stages, concepts)


def _refusal(phrase: str) -> str:
    if len(phrase) > LONGEST_PHRASE:
        return f"longer than {LONGEST_PHRASE:,} characters: use `eigenterm annotate` for running text"
    return "" if phrase.strip() else "the phrase is blank"
