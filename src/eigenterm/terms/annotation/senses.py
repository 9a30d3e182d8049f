"""Judging a span against the names under its keys. The verdict depends on the span's own text alone."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import offsets_of_lengths, owners_of, ranges
from eigenterm.terms.annotation.passages import Passages
from eigenterm.terms.annotation.spotting import ALIAS, RUN_TOGETHER, SAME_WORDS, spot
from eigenterm.terms.annotation.variants import FORM, SPELLING, SYNONYM
from eigenterm.terms.annotation.word_lists import WordLists
from eigenterm.terms.concepts import Concepts
from eigenterm.terms.curation import Rules
from eigenterm.terms.hybrid import hashing, layout
from eigenterm.terms.hybrid.layout import Keys
from eigenterm.terms.hybrid.lookup import NameIndex
from eigenterm.terms.mapped import pick
from eigenterm.text.normal import STOP_WORDS, TOKEN, normal_form, words

MOST_NAMES = 256  # under one key
SCORES = {SAME_WORDS: 1.0, RUN_TOGETHER: 0.97, FORM: 0.9, SYNONYM: 0.88, SPELLING: 0.8}
REORDERED = 0.95
# What may stand between a name's words without the name having it: "cancer of the breast".
FREE_JOINTS = frozenset({"of", "the", "in", "to", "a", "an", "my", "nos"})
JOINT = re.compile(r"[,:()\[\]]|\.(?=\s)|\s[-–—/]+\s|—|\b(?:" + "|".join(sorted(STOP_WORDS)) + r")\b(?!-)")
QUALIFIER = re.compile(r"[^,]+, (?:type|grade|stage|class) \w+", re.IGNORECASE)
# Semantic types under which the UMLS files everyday words: "new", "left", "time", "report", "person".
VAGUE_TYPES = frozenset({
    "T041", "T051", "T052", "T054", "T055", "T056", "T057", "T064", "T065", "T066", "T067", "T068", "T070",
    "T071", "T072", "T073", "T077", "T078", "T079", "T080", "T081", "T082", "T083", "T089", "T090", "T091",
    "T092", "T093", "T094", "T095", "T096", "T097", "T098", "T099", "T100", "T101", "T102", "T169", "T170",
    "T171", "T185",
})  # fmt: skip


class Sense(NamedTuple):
    concept: int
    score: float
    matched_name: str
    is_acronym: bool = False  # the text around it must then bear it out


class Span(NamedTuple):
    start: int
    end: int
    senses: Sequence[Sense]  # best first; none where a curator has vetoed them all


class Candidate(NamedTuple):
    name: str
    concept: int
    flags: int
    is_vague: bool
    synonyms: int
    preferred_name: str
    kind: int
    strength: float


class Dictionary:
    """An edition's names, under its curators' decisions."""

    def __init__(
        self,
        method,
        index: NameIndex,
        concepts: Concepts,
        lists: WordLists,
        rules: Rules,
        allowed: np.ndarray | None,
    ) -> None:
        self.index, self.concepts, self.lists, self.rules = index, concepts, lists, rules
        self.allowed = allowed
        self.method = method
        self._acronyms = {}
        phrases = [key.split() for key in rules._aliases] + [words(short) for short in lists.acronyms]
        offsets = offsets_of_lengths(np.array(list(map(len, phrases)), int))
        keys = hashing.bag_keys(offsets, hashing.word_keys([word for each in phrases for word in each]))
        self._aliases = Keys.of(keys, np.arange(len(keys)))
        listed = zip(lists.acronyms, self.look_up(list(lists.acronyms.values())), strict=True)
        self._acronyms = {short: [each._replace(score=0.85) for each in senses] for short, senses in listed}

    def curated(self, surface, senses):
        return senses

    def may_be_name(self, phrase):
        return True

    def closest(self, phrases, weakest):
        from eigenterm.terms.method import Query

        found = self.method.search([Query(p) for p in phrases], 1, self.allowed, False) if phrases else []
        return [
            [
                Sense(self.concepts.row(m.concept_id), min(m.score, 0.99) * 0.7, m.matched_name)
                for m in r.matches
                if m.score >= weakest
            ]
            for r in found
        ]

    def spans(self, passages: Passages) -> list[Span]:
        """Every span that is a name, by its start and then longest first. They may overlap."""
        spots = spot(self.index, passages, self._aliases)
        places = list(zip(spots.starts.tolist(), spots.ends.tolist(), strict=True))
        surfaces = [passages.text[start:end] for start, end in places]
        distinct = dict(zip(zip(surfaces, spots.keys.tolist(), spots.kinds.tolist()), range(len(places))))
        chosen = np.fromiter(distinct.values(), int, len(distinct))
        candidates: dict[str, list[Candidate]] = defaultdict(list)
        for kind_is_run, table in ((False, self.index.by_bag), (True, self.index.by_run)):
            some = chosen[(spots.kinds[chosen] == RUN_TOGETHER) == kind_is_run]
            some = some[spots.kinds[some] != ALIAS]
            starts, stops = table.spans(spots.keys[some])
            offsets, rows = ranges(starts, np.minimum(stops, starts + MOST_NAMES))
            owners = some[owners_of(offsets)]
            found = self._candidates(table.rows[rows], spots.kinds[owners], spots.strengths[owners])
            for owner, candidate in zip(owners.tolist(), found, strict=True):
                candidates[surfaces[owner]].append(candidate)
        senses = {surface: self._senses(surface, candidates[surface]) for surface in set(surfaces)}
        spans = {
            (start, -end): Span(start, end, each)
            for (start, end), surface in zip(places, surfaces, strict=True)
            if (each := senses[surface]) is not None
        }
        return [spans[place] for place in sorted(spans)]

    def look_up(self, phrases: Sequence[str]) -> list[Sequence[Sense]]:
        """The senses of whole phrases."""
        passages = Passages.of(phrases)
        whole = {(span.start, span.end): span.senses for span in self.spans(passages)}
        starts = passages.text_starts.tolist()
        return [whole.get((start, start + len(phrase)), ()) for start, phrase in zip(starts, phrases)]

    def _candidates(self, rows: np.ndarray, kinds: np.ndarray, strengths: np.ndarray) -> list[Candidate]:
        concepts = self.index.names.concepts[rows]
        types = self.concepts.values("type_ids", concepts)
        return list(
            map(
                Candidate,
                pick(self.index.name_texts["name"], rows),
                concepts.tolist(),
                self.index.names.flags[rows].tolist(),
                [bool(own) and VAGUE_TYPES.issuperset(own) for own in types],
                self.index.concept_synonyms[concepts].tolist(),
                self.concepts.values("name", concepts),
                kinds.tolist(),
                strengths.tolist(),
            )
        )

    def _senses(self, surface: str, candidates: list[Candidate]) -> list[Sense] | None:
        """None if the span is no name at all."""
        own = words(surface)
        key = " ".join(own)
        vetoed = self.rules._vetoes.get(key, ())
        if (alias := self.rules._aliases.get(key)) and _joins_alike(surface, alias[1]):
            is_cased = alias[1].isupper() and len(own) == 1 and own[0] in self.lists.common
            if not is_cased or surface.isupper():
                return [Sense(alias[0], 1.0, alias[1])] if self._is_allowed(alias[0]) else []
        if (listed := self._acronyms.get(surface.removesuffix("s").upper())) and (
            surface[:2].isupper() or len(surface) > 2
        ):
            return listed
        ranked = []
        for each in candidates:
            if score := _score(surface, own, each, self.lists):
                prior = (
                    not each.flags & (layout.INEXACT | layout.BORROWED),
                    not each.is_vague,
                    each.flags & layout.EXAMPLE,
                    each.flags & layout.PREFERRED,
                    each.synonyms,
                    -each.concept,
                )
                ranked.append((score, prior, each.name, each))
        if not ranked:
            return None
        senses: dict[int, Sense] = {}
        for score, _, name, each in sorted(ranked, reverse=True):
            if each.concept not in vetoed and self._is_allowed(each.concept):
                senses.setdefault(each.concept, Sense(each.concept, score, name, _is_acronym(each)))
        return list(senses.values())

    def _is_allowed(self, concept: int) -> bool:
        return self.allowed is None or bool(self.allowed[concept])


def _is_acronym(candidate: Candidate) -> bool:
    name = candidate.name
    if candidate.flags & layout.ACRONYM or len(name) <= 2:
        return True
    if not name.isupper() or " " in name:
        return False
    # Where a concept's names are all in capitals: "CORD" for "CONE-ROD DYSTROPHY".
    letters = iter(candidate.preferred_name.upper())
    return len(name) <= 3 or (
        name not in candidate.preferred_name.upper()
        and len(name) <= 8
        and " " in candidate.preferred_name
        and all(letter in letters for letter in name if letter.isalpha())
    )


def _score(surface: str, own: list[str], candidate: Candidate, lists: WordLists) -> float:
    """How well a span agrees with a name; 0 if it should not be taken for it."""
    name, kind = candidate.name, candidate.kind
    theirs = words(name)
    if all(word[0].isdigit() for word in own) or len(surface) < 2:
        return 0
    if _is_acronym(candidate):
        written = surface.removesuffix("s").replace("-", "")
        return float(kind in (SAME_WORDS, RUN_TOGETHER) and written == name.replace("-", ""))
    is_plain = all(word in lists.common or len(word) <= 2 or word.isdigit() for word in own)
    if len(own) == 1 or len(theirs) == 1:
        if candidate.is_vague or theirs[0] in lists.common and len(theirs) == 1:
            return 0
        if len(own) == 1 and (is_plain or kind == SYNONYM):
            return 0
    if not _joins_alike(surface, name):
        return 0
    if kind == RUN_TOGETHER:
        return SCORES[kind] if own != theirs and not is_plain and len("".join(own)) > 5 else 0
    in_order = sum(word != other for word, other in zip(own, theirs)) <= (kind != SAME_WORDS)
    if in_order:
        return round(SCORES[kind] * (1 + candidate.strength) / 2, 3)
    if (len(own[0]) == 1 or own[0].isdigit()) and own[0] != theirs[0]:
        return 0
    if JOINT.search(surface.lower()) and not _joints(surface) <= FREE_JOINTS | {"and", "or", "with"}:
        return 0
    return round(SCORES[kind] * REORDERED * (1 + candidate.strength) / 2, 3)


def _joints(text: str) -> set[str]:
    return {"and" if joint == "or" else joint for joint in JOINT.findall(text.lower())}


def _joins_alike(surface: str, name: str) -> bool:
    """Whether nothing stands between the span's words that would part them: "heart and failure"."""
    extra = _joints(surface) - FREE_JOINTS
    return not extra or extra <= _joints(name) or (extra == {","} and bool(QUALIFIER.fullmatch(surface)))
