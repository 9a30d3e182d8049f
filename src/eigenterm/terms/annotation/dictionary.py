"""An edition's names, asked what a span means. The answer depends on the span's own text alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import offsets_of_lengths
from eigenterm.terms.annotation.agreement import agreement, joins_alike
from eigenterm.terms.annotation.candidates import MatchKind, NameCandidate
from eigenterm.terms.annotation.known_words import KnownWords
from eigenterm.terms.annotation.passages import Passages
from eigenterm.terms.annotation.spotting import Spots, spot
from eigenterm.terms.index import hashing
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.layout import Keys
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.mapping.curation import Rules
from eigenterm.text.normal import phrase_key, words

MOST_NAMES = 256  # under one key
SHORTHAND = 0.85


class Sense(NamedTuple):
    concept: int
    score: float
    matched_name: str
    is_acronym: bool = False  # it then needs support from the text around it


class NameSpan(NamedTuple):
    start: int
    end: int
    senses: Sequence[Sense]  # best first


class ScoredName(NamedTuple):
    score: float
    prior: tuple[int, ...]
    name: str
    is_acronym: bool

    @property
    def is_exact(self) -> bool:
        return self.score == 1 and not self.is_acronym


def scaled(senses: Iterable[Sense], factor: float) -> list[Sense]:
    return [sense._replace(score=round(sense.score * factor, 3)) for sense in senses]


class Dictionary:
    """`allowed` is a mask of concepts."""

    def __init__(
        self,
        index: NameIndex,
        concepts: Concepts,
        lists: KnownWords,
        rules: Rules,
        allowed: np.ndarray | None = None,
    ) -> None:
        self.lists, self.rules, self._allowed = lists, rules, allowed
        self._index, self.concepts = index, concepts
        phrases = [words(phrase) for phrase, _ in rules.aliases] + list(map(words, lists.shorthand))
        offsets = offsets_of_lengths(np.array(list(map(len, phrases)), int))
        keys = hashing.bag_keys(offsets, hashing.word_keys([word for each in phrases for word in each]))
        self._listed = Keys.of(keys, np.diff(offsets))
        self._shorthand: dict[str, tuple[str, list[Sense]]] = {}
        # An edition without "congestive heart failure" still has "heart failure" for CHF.
        endings = [
            (short, long.split(maxsplit=dropped)[-1])
            for short, long in lists.shorthand.items()
            for dropped in range(max(long.count(" "), 1))
        ]
        for (short, _), senses in zip(endings, self.look_up([long for _, long in endings]), strict=True):
            if senses:
                self._shorthand.setdefault(phrase_key(short), (short, scaled(senses, SHORTHAND)))

    def spans(self, passages: Passages) -> list[NameSpan]:
        """Every span that is a name, in order. They may overlap."""
        spots = spot(self._index, passages, self._listed)
        starts, ends = spots.starts.tolist(), spots.ends.tolist()
        surfaces = [passages.text[start:end] for start, end in zip(starts, ends, strict=True)]
        candidates = self._candidates(spots, surfaces)
        meanings = {surface: self._senses(surface, candidates[surface]) for surface in set(surfaces)}
        places = dict(zip(zip(starts, ends, strict=True), surfaces, strict=True))
        return [NameSpan(*place, meanings[surface]) for place, surface in places.items() if meanings[surface]]

    def look_up(self, phrases: Sequence[str]) -> list[Sequence[Sense]]:
        """The senses of whole phrases."""
        if not phrases:
            return []
        passages = Passages.of(phrases)
        whole = {(span.start, span.end): span.senses for span in self.spans(passages)}
        starts = passages.text_starts[:-1].tolist()
        return [whole.get((at, at + len(phrase)), ()) for at, phrase in zip(starts, phrases, strict=True)]

    def ids_and_names(self, concepts: set[int]) -> dict[int, tuple[str, str]]:
        """By row. A curator's preferred name replaces the edition's."""
        rows = list(concepts)
        ids, names = (self.concepts.values(column, np.array(rows, int)) for column in ("concept_id", "name"))
        return {
            row: (id, self.rules.names.get(id, name)) for row, id, name in zip(rows, ids, names, strict=True)
        }

    def permitted(self, phrase: str, senses: Iterable[Sense]) -> list[Sense]:
        """The senses that neither a veto on the phrase nor the filter rules out."""
        vetoed = self.rules.vetoed(phrase)
        return [
            sense
            for sense in senses
            if sense.concept not in vetoed and (self._allowed is None or self._allowed[sense.concept])
        ]

    def _candidates(self, spots: Spots, surfaces: list[str]) -> dict[str, list[NameCandidate]]:
        index = self._index
        proposals = zip(surfaces, spots.keys.tolist(), spots.kinds.tolist(), strict=True)
        distinct = np.array(list({proposal: at for at, proposal in enumerate(proposals)}.values()), int)
        distinct = distinct[spots.kinds[distinct] != MatchKind.LISTED]
        is_run = spots.kinds[distinct] == MatchKind.RUN_TOGETHER
        found: dict[str, list[NameCandidate]] = defaultdict(list)
        for table, chosen in ((index.by_bag, distinct[~is_run]), (index.by_run, distinct[is_run])):
            places, rows = table.rows_under(spots.keys[chosen], MOST_NAMES)
            names = index.names_at(rows)
            concepts = np.array([name.concept for name in names], int)
            preferred, types = (self.concepts.values(column, concepts) for column in ("name", "type_ids"))
            owners = chosen[places]
            kinds, strengths = spots.kinds[owners].tolist(), spots.strengths[owners].tolist()
            candidates = map(NameCandidate, names, preferred, types, kinds, strengths)
            for owner, candidate in zip(owners.tolist(), candidates, strict=True):
                found[surfaces[owner]].append(candidate)
        return found

    def _senses(self, surface: str, candidates: list[NameCandidate]) -> list[Sense]:
        own = words(surface)
        key = " ".join(own)
        if (alias := self.rules.alias_of(surface)) and self._is_written_as(surface, key, alias.phrase):
            return self.permitted(surface, [Sense(alias.concept, 1.0, alias.phrase)])
        senses = self._named(surface, own, candidates)
        short, listed = self._shorthand.get(key, ("", []))
        # An acronym on the list outranks the edition's, but yields to a word: "sob" is not always SOB.
        is_overruled = bool(senses) and (surface.islower() or not short.isupper())
        if listed and not is_overruled and self._is_written_as(surface, key, short):
            return self.permitted(surface, listed)
        return self.permitted(surface, senses)

    def _named(self, surface: str, own: list[str], candidates: list[NameCandidate]) -> list[Sense]:
        """Each concept's best name, best first. Variants count only where no name matches exactly."""
        best: dict[int, ScoredName] = {}
        has_exact_name = False
        for each in sorted(candidates, key=attrgetter("kind")):
            if has_exact_name and each.kind != MatchKind.SAME_WORDS:
                break
            prior, rival = each.prior, best.get(each.name.concept)
            if rival and rival.is_exact and prior <= rival.prior:
                continue  # it cannot win, and scoring is the costly part
            if score := agreement(surface, own, each, self.lists):
                scored = ScoredName(score, prior, each.name.text, each.is_acronym)
                best[each.name.concept] = max(scored, rival or scored)
                has_exact_name |= scored.is_exact
        ranked = sorted(best.items(), key=itemgetter(1), reverse=True)
        return [Sense(concept, each.score, each.name, each.is_acronym) for concept, each in ranked]

    def _is_written_as(self, surface: str, key: str, listed: str) -> bool:
        """A listed acronym that is very short, or also a word, counts only in capitals."""
        if listed.isupper() and (len(listed) <= 2 or key in self.lists.common or key in self.lists.modifiers):
            return surface.removesuffix("s") == listed
        return joins_alike(surface, listed)
