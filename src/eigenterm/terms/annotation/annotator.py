"""The annotator: texts in, mentions of an edition's concepts out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from eigenterm.core.collector import collector_paused
from eigenterm.core.errors import UserError
from eigenterm.core.processes import run_on_cores
from eigenterm.files.stage_folder import Stages
from eigenterm.store.catalog import BUILD_COMMANDS, Build, open_edition
from eigenterm.store.curation import PhraseDecision
from eigenterm.terms.annotation.classified_mentions import coded
from eigenterm.terms.annotation.dictionary import Dictionary, NameSpan
from eigenterm.terms.annotation.known_words import KnownWords, list_files
from eigenterm.terms.annotation.resolution import resolve
from eigenterm.terms.curation import LiveRules, Rules
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.linking.linker import as_texts
from eigenterm.text.assertion.flags import Assertion
from eigenterm.text.assertion.scopes import mark_findings

BATCH_CHARACTERS = 1 << 21
LONGEST_TEXT = 1_000_000


@dataclass(slots=True)
class Mention(Assertion):
    start: int  # `text` is the original's characters `start:end`
    end: int
    text: str
    concept_id: str
    name: str
    score: float  # 1 for one of the concept's names; less for a variant of one
    matched_name: str

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__} | self.assertion_fields()


def load_annotator(edition: str | None = None, experiment: str | None = None) -> "Annotator":
    """The annotator of an edition; by default, of the default family's current one."""
    return Annotator(open_edition(edition, experiment))


def stages_of(build: Build) -> dict[str, Path]:
    """The stages of an edition that annotation reads."""
    if not build.has(NameIndex):
        raise UserError(
            f"The experiment {build.experiment} of the edition {build.name} has no index to annotate "
            f"with. Use `default`; `{BUILD_COMMANDS['edition']} --edition {build.name} --experiment default` "
            "builds it."
        )
    return {reader.stage: build.open(reader).folder for reader in (Concepts, NameIndex)}


class Annotator:
    """Opens in milliseconds, may be shared between threads, and follows curators' decisions at once."""

    def __init__(self, build: Build) -> None:
        self._stages = edition = Stages(stages_of(build))
        self.build, self.edition = build, build.name
        self.concepts, self._index = edition.open(Concepts), edition.open(NameIndex)
        self._lists = KnownWords.read(list_files())
        self._rules = LiveRules(build.family or build.name, self.concepts)
        self._latest: Dictionary | None = None

    def annotate(
        self, texts: str | Iterable[str | None], *, semantic_types: str | Sequence[str] = ()
    ) -> list[list[Mention]]:
        """For each text, its mentions in order. They never overlap.

        `semantic_types` keeps concepts of those types, by id or name.
        """
        return list(self.stream(texts, semantic_types=semantic_types))

    def stream(
        self, texts: str | Iterable[str | None], *, semantic_types: str | Sequence[str] = ()
    ) -> Iterator[list[Mention]]:
        """`annotate`, a batch at a time."""
        given = [texts] if isinstance(texts, str) else as_texts(texts, "Text")
        for number, text in enumerate(given, start=1):
            if len(text) > LONGEST_TEXT:
                raise UserError(f"Text {number} is longer than the limit of {LONGEST_TEXT:,} characters.")
        types = [semantic_types] if isinstance(semantic_types, str) else semantic_types
        dictionary = self._dictionary(types)
        decisions = dictionary.rules.decisions
        reopen = partial(_open_annotating, self._stages, self._lists, decisions, dictionary.allowed)
        batches = run_on_cores(partial(_annotate_batch, dictionary), _batches(given), reopen)
        return chain.from_iterable(batches)

    def _dictionary(self, types: Sequence[str]) -> Dictionary:
        rules = self._rules.current()
        if types:
            return Dictionary(self._index, self.concepts, self._lists, rules, self.concepts.of_types(types))
        latest = self._latest
        if latest is None or latest.rules is not rules:
            self._latest = latest = Dictionary(self._index, self.concepts, self._lists, rules)
        return latest


def open_dictionary(
    stages: Stages, lists: KnownWords, decisions: Sequence[PhraseDecision], allowed: np.ndarray | None = None
) -> Dictionary:
    concepts = stages.open(Concepts)
    return Dictionary(stages.open(NameIndex), concepts, lists, Rules(decisions, concepts), allowed)


def _open_annotating(
    stages: Stages, lists: KnownWords, decisions: Sequence[PhraseDecision], allowed: np.ndarray | None
) -> Callable[[list[str]], list[list[Mention]]]:
    return partial(_annotate_batch, open_dictionary(stages, lists, decisions, allowed))


def find_mentions(
    dictionary: Dictionary, texts: list[str], in_reports: bool = False
) -> Iterator[list[Mention]]:
    for batch in _batches(texts):
        yield from _annotate_batch(dictionary, batch, in_reports)


@collector_paused()
def _annotate_batch(
    dictionary: Dictionary, texts: list[str], in_reports: bool = False
) -> list[list[Mention]]:
    found = resolve(dictionary, texts)
    shown = dictionary.ids_and_names({each.senses[0].concept for own in found for each in own})
    annotated = []
    for text, own in zip(texts, found, strict=True):
        mentions = [
            Mention(start, end, text[start:end], *shown[sense.concept], sense.score, sense.matched_name)
            for start, end, (sense,) in own
        ]
        mark_findings(text, [(start, end) for start, end, _ in own], mentions, in_reports)
        annotated.append(
            _classified(dictionary, text, own, mentions) if dictionary.classification else mentions
        )
    return annotated


def _classified(
    dictionary: Dictionary, text: str, spans: list[NameSpan], mentions: list[Mention]
) -> list[Mention]:
    kept = []
    for span, mention in zip(spans, mentions, strict=True):
        if sense := coded(dictionary, text, span, mention):
            mention.concept_id, mention.name = dictionary.ids_and_names({sense.concept})[sense.concept]
            mention.score = sense.score
            kept.append(mention)
    return kept


def _batches(texts: list[str]) -> Iterator[list[str]]:
    batch_numbers = np.cumsum([len(text) + 1 for text in texts]) // BATCH_CHARACTERS
    _, firsts = np.unique(batch_numbers, return_index=True)
    return (texts[first:stop] for first, stop in pairwise([*firsts, len(texts)]))
