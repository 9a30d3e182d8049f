"""Linking phrases to an edition's concepts, by whichever method its experiment built."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.store.catalog import Build, open_edition
from eigenterm.store.curation import Decision
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.linking.method import LONGEST_PHRASE, Method, Query
from eigenterm.terms.linking.phrase_reading import read_closely, read_plainly
from eigenterm.terms.mapping.curation import LiveRules, Rules
from eigenterm.terms.results import Concept, LinkResult

BATCH = 2048
MOST_MATCHES = 100
LONGEST_CONTEXT = 1_000_000


def load_linker(edition: str | None = None, experiment: str | None = None) -> "Linker":
    """The linker of an edition; by default, of the default family's current one."""
    return Linker(open_edition(edition, experiment))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A batch makes many small objects and no cycles. Looking for cycles took a quarter of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Linker:
    """Opens in milliseconds, and may be kept and shared between threads.

    Curators' decisions apply from the next call on. `curated=False` leaves them out, as evaluation must.
    """

    def __init__(self, build: Build, curated: bool = True) -> None:
        self.build = build
        self.edition = build.name
        self.concepts = build.open(Concepts)
        self._method = _open_method(build, self.concepts)
        self._rules = LiveRules((build.family or build.name) if curated else None, self.concepts)

    @property
    def is_complex(self) -> bool:
        """Whether matches have an imaginary part."""
        return self._method.is_complex

    def link(
        self,
        phrases: str | Iterable[str | None],
        contexts: str | Iterable[str | None] | None = None,
        top: int = 5,
        *,
        semantic_types: str | Sequence[str] = (),
        target_source: str | None = None,
        explain: bool = False,
    ) -> list[LinkResult]:
        """One result for each phrase, in order.

        `contexts` gives each phrase the text that it came from, or all of them one text. `semantic_types`
        keeps concepts of those types, by id or name. `target_source` adds each match's codes in that
        vocabulary, and `explain` the evidence behind its score.
        """
        return list(
            self.stream(
                phrases,
                contexts,
                top,
                semantic_types=semantic_types,
                target_source=target_source,
                explain=explain,
            )
        )

    def stream(
        self,
        phrases: str | Iterable[str | None],
        contexts: str | Iterable[str | None] | None = None,
        top: int = 5,
        *,
        semantic_types: str | Sequence[str] = (),
        target_source: str | None = None,
        explain: bool = False,
        executor: Executor | None = None,
    ) -> Iterator[LinkResult]:
        """`link`, a batch at a time. With an executor, its workers link the batches from shared storage."""
        rows = _rows(phrases, contexts)
        if not 1 <= top <= MOST_MATCHES:
            raise UserError(f"--top must be between 1 and {MOST_MATCHES}.")
        types = [semantic_types] if isinstance(semantic_types, str) else semantic_types
        options: dict[str, Any] = {
            "top": top,
            "allowed": self.concepts.of_types(types) if types else None,
            "source": self._code_source(target_source) if target_source else None,
            "explain": explain,
        }
        batches = (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))
        linked: Iterable[list[LinkResult]]
        if executor is None:
            linked = map(partial(self._link_batch, self._rules.current(), **options), batches)
        else:
            from eigenterm.core.parallel import run_in_order

            decisions = self._rules.current().decisions
            linked = run_in_order(executor, partial(_link_on_worker, self.build, decisions, options), batches)
        return (result for batch in linked for result in batch)

    def concept(self, concept_id: str) -> Concept:
        """A concept with its names, codes, parents and children. A merged id gives its successor."""
        row = self.concepts.row(concept_id.strip())
        if row is None:
            raise UserError(f"The edition {self.edition} has no concept {concept_id}.")
        return self.concepts.describe(row, self._rules.current().names)

    def _code_source(self, wanted: str) -> str:
        sources = self.concepts.code_sources()
        folded = {source.upper(): source for source in sources}
        # The UMLS and OBO files spell MeSH differently.
        spellings = [wanted.strip().upper(), {"MSH": "MESH", "MESH": "MSH"}.get(wanted.strip().upper())]
        for spelling in spellings:
            if spelling in folded:
                return folded[spelling]
        known = f"It has: {', '.join(sources[:30])}." if sources else "It has no source codes."
        raise UserError(f"The edition {self.edition} has no codes from {wanted}. {known}")

    @_collector_paused()
    def _link_batch(
        self,
        rules: Rules,
        rows: list[tuple[str, str]],
        top: int,
        allowed: np.ndarray | None,
        source: str | None,
        explain: bool,
    ) -> list[LinkResult]:
        def search(queries: Sequence[Query]) -> list[LinkResult]:
            if not queries:
                return []
            queries = rules.with_vetoes(queries)
            results = self._method.search(queries, top, allowed, explain)
            for query, result in zip(queries, results, strict=True):
                rules.apply_alias(result, query.vetoed, top, allowed)
            return results

        distinct = [row for row in dict.fromkeys(rows) if not _refusal(row[0])]
        queries = rules.with_vetoes([Query(*row) for row in distinct])
        found = (
            read_closely(queries, search, top)
            if self._method.compares_readings
            else read_plainly(queries, search)
        )
        for (phrase, _), result in zip(distinct, found, strict=True):
            if result.phrase != phrase and not result.parts:
                result.reason = "; ".join(filter(None, (f"read as: {result.phrase.strip()}", result.reason)))
            self._finish(result, rules, source)
            result.phrase = phrase
        answers = dict(zip(distinct, found, strict=True))
        return [
            answers.get(row) or LinkResult(row[0], "no_match", self.edition, reason=_refusal(row[0]))
            for row in rows
        ]

    def _finish(self, result: LinkResult, rules: Rules, source: str | None) -> None:
        result.edition, result.read_as = self.edition, result.phrase
        for part in result.parts:
            self._finish(part, rules, source)
        for match in result.matches if rules.names or source else ():
            match.name = rules.names.get(match.concept_id, match.name)
            if source:
                match.target_codes = self.concepts.codes(match.concept_id, source)


def _open_method(build: Build, concepts: Concepts) -> Method:
    if build.has(NameIndex):
        from eigenterm.terms.linking.search import HybridMethod

        return HybridMethod(build, concepts)
    from eigenterm.terms.lsi.method import LsiMethod

    return LsiMethod(build.stages, concepts)


def _link_on_worker(
    build: Build, decisions: Sequence[Decision], options: dict[str, Any], rows: list[tuple[str, str]]
) -> list[LinkResult]:
    linker = Linker(build, curated=False)
    return linker._link_batch(Rules(decisions, linker.concepts), rows, **options)


def as_texts(values: Iterable[Any], what: str) -> list[str]:
    """Missing values, which tables give as None or NaN, are blank."""
    texts = []
    for number, value in enumerate(values.to_pylist() if hasattr(values, "to_pylist") else values, start=1):
        if not isinstance(value, str) and value is not None and value == value:
            raise UserError(f"{what} {number} is a {type(value).__name__}, not text.")
        texts.append(value if isinstance(value, str) else "")
    return texts


def _rows(
    phrases: str | Iterable[str | None], contexts: str | Iterable[str | None] | None
) -> list[tuple[str, str]]:
    texts = [phrases] if isinstance(phrases, str) else as_texts(phrases, "Phrase")
    if contexts is None or isinstance(contexts, str):
        around = [contexts or ""] * len(texts)
    else:
        around = as_texts(contexts, "Context")
    if len(around) != len(texts):
        raise UserError(f"There are {len(texts):,} phrases but {len(around):,} contexts.")
    if max(map(len, around), default=0) > LONGEST_CONTEXT:
        raise UserError(f"A context is longer than the limit of {LONGEST_CONTEXT:,} characters.")
    return list(zip(texts, around, strict=True))


def _refusal(phrase: str) -> str:
    if len(phrase) > LONGEST_PHRASE:
        return f"longer than {LONGEST_PHRASE:,} characters: use `eigenterm annotate` for running text"
    return "" if phrase.strip() else "the phrase is blank"
