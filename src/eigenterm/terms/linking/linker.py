"""Linking phrases to an edition's concepts, by whichever method its experiment built."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial, reduce
from typing import Any

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.core.processes import run_on_cores, run_reopening
from eigenterm.store.catalog import Build, open_edition
from eigenterm.store.curation import PhraseDecision
from eigenterm.terms.curation import LiveRules, Rules
from eigenterm.terms.linking.batches import BatchLinker, LinkOptions, Row, in_batches
from eigenterm.terms.results import Concept, LinkResult

MOST_MATCHES = 100
LONGEST_CONTEXT = 1_000_000
Texts = str | Iterable[str | None]


def load_linker(edition: str | None = None, experiment: str | None = None) -> "Linker":
    """The linker of an edition; by default, of the default family's current one."""
    return Linker(open_edition(edition, experiment))


class Linker:
    """Opens in milliseconds, and may be kept and shared between threads.

    Curators' decisions apply from the next call on. `curated=False` leaves them out, as evaluation must.
    """

    def __init__(self, build: Build, curated: bool = True) -> None:
        self.build = build
        self.edition = build.name
        self._batches = BatchLinker(build, build.name)
        self.concepts = self._batches.concepts
        self.is_complex = self._batches.method.is_complex  # whether matches have an imaginary part
        self._rules = LiveRules((build.family or build.name) if curated else None, self.concepts)

    def link(
        self, phrases: Texts, contexts: Texts | None = None, top: int = 5, **options: Any
    ) -> list[LinkResult]:
        """One result for each phrase, in order. The arguments are those of `stream`."""
        return list(self.stream(phrases, contexts, top, **options))

    def stream(
        self,
        phrases: Texts,
        contexts: Texts | None = None,
        top: int = 5,
        *,
        semantic_types: str | Sequence[str] = (),
        domains: str | Sequence[str] = (),
        vocabularies: str | Sequence[str] = (),
        target_source: str | None = None,
        explain: bool = False,
        executor: Executor | None = None,
    ) -> Iterator[LinkResult]:
        """One result for each phrase, in order, a batch at a time.

        `contexts` gives each phrase the text that it came from, or all of them one text. `semantic_types`
        keeps concepts of those types, by id or name; `domains` and `vocabularies` keep OMOP's concepts of
        those. `target_source` adds each match's codes in that vocabulary, and `explain` the evidence behind
        its score. Many batches are shared among this machine's cores, or among an executor's workers, which
        read the edition from shared storage.
        """
        batches = in_batches(_rows(phrases, contexts))
        if not 1 <= top <= MOST_MATCHES:
            raise UserError(f"{option('top')} must be between 1 and {MOST_MATCHES}.")
        filters = [
            (self.concepts.of_types, semantic_types),
            (self.concepts.of_domains, domains),
            (self.concepts.of_vocabularies, vocabularies),
        ]
        masks = [keep([wanted] if isinstance(wanted, str) else wanted) for keep, wanted in filters if wanted]
        allowed = reduce(operator.and_, masks) if masks else None
        source = self._code_source(target_source) if target_source else None
        options = LinkOptions(top, allowed, source, explain)
        rules = self.rules()
        reopen = partial(_open_linking, self.build, rules.decisions, options)
        if executor is None:
            linked = run_on_cores(partial(self._batches.link, rules, options), batches, reopen)
        else:
            linked = run_reopening(executor, reopen, batches)
        return (result for batch in linked for result in batch)

    def rules(self) -> Rules:
        """The curators' decisions as of now."""
        return self._rules.current()

    def concept(self, concept_id: str) -> Concept:
        """A concept with its names, codes, parents and children. Any code of its own will do for its id."""
        hits = self.concepts.find_code(concept_id)
        if not hits:
            raise UserError(f"The edition {self.edition} has no concept {concept_id}.")
        return self.concepts.describe(hits[0].concept, self.rules().names)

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


def _open_linking(
    build: Build, decisions: Sequence[PhraseDecision], options: LinkOptions
) -> Callable[[list[Row]], list[LinkResult]]:
    linker = BatchLinker(build, build.name)
    link = partial(linker.link, Rules(decisions, linker.concepts), options)
    link([("warm up", "")])  # loads the kernels, so that no batch waits for them
    return link


def as_texts(values: Iterable[Any], what: str) -> list[str]:
    """Missing values, which tables give as None or NaN, are blank."""
    texts = []
    for number, value in enumerate(values.to_pylist() if hasattr(values, "to_pylist") else values, start=1):
        if not isinstance(value, str) and value is not None and value == value:
            raise UserError(f"{what} {number} is a {type(value).__name__}, not text.")
        texts.append(value if isinstance(value, str) else "")
    return texts


def _rows(phrases: Texts, contexts: Texts | None) -> list[Row]:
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
