"""An edition's names, asked what a span means. The answer depends on the span's own text alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from eigenterm.terms.annotation.agreement import agreement, joins_alike
from eigenterm.terms.annotation.candidates import MatchKind, NameCandidate
from eigenterm.terms.annotation.known_words import KnownWords
from eigenterm.terms.annotation.passages import Passages
from eigenterm.terms.annotation.senses import NameSpan, Sense
from eigenterm.terms.annotation.shorthand_senses import (
    ShorthandSenses,
    phrase_keys,
    shorthand_keys,
    shorthand_senses,
)
from eigenterm.terms.annotation.spotting import Spots, spot
from eigenterm.terms.classification.rules import Classification
from eigenterm.terms.curation import Rules
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.qualifiers import NUMBERED, Qualifiers
from eigenterm.text.normal import words
from eigenterm.text.shorthand import PLAIN_WORDS, acronym_needs_support

MOST_NAMES = 256  # under one key
LONGEST_WORDLIKE_ACRONYM = 5


class ScoredName(NamedTuple):
    score: float
    prior: tuple[int, ...]
    sense: Sense

    @property
    def is_exact(self) -> bool:
        return self.score == 1 and not self.sense.is_acronym and not self.sense.says_more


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
        self.lists, self.rules, self.allowed = lists, rules, allowed
        self._index, self.concepts = index, concepts
        self.qualifiers = Qualifiers(index)
        self.classification = Classification(concepts) if concepts.is_classification else None
        self._alias_keys = phrase_keys(phrase for phrase, _ in rules.aliases)

    def spans(self, passages: Passages, with_shorthand: bool = True) -> list[NameSpan]:
        """Every span that is a name, in order. They may overlap."""
        shorthand = self.lists.shorthand
        listed = [self._alias_keys, shorthand_keys(shorthand)] if with_shorthand else [self._alias_keys]
        spots = spot(self._index, passages, listed, shorthand)
        starts, ends = spots.starts.tolist(), spots.ends.tolist()
        surfaces = [passages.text[start:end] for start, end in zip(starts, ends, strict=True)]
        candidates = self._candidates(spots, surfaces)
        maybe_short = set(compress(surfaces, spots.kinds == MatchKind.LISTED)) if with_shorthand else ()
        short = shorthand_senses(shorthand, maybe_short, partial(self.look_up, with_shorthand=False))
        meanings = {each: self._senses(each, candidates[each], short.get(each)) for each in set(surfaces)}
        places = dict(zip(zip(starts, ends, strict=True), surfaces, strict=True))
        return [NameSpan(*place, meanings[surface]) for place, surface in places.items() if meanings[surface]]

    def look_up(self, phrases: Sequence[str], with_shorthand: bool = True) -> list[Sequence[Sense]]:
        """The senses of whole phrases."""
        if not phrases:
            return []
        passages = Passages.of(phrases)
        whole = {(span.start, span.end): span.senses for span in self.spans(passages, with_shorthand)}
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
            if sense.concept not in vetoed and (self.allowed is None or self.allowed[sense.concept])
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
            qualified = (self.qualifiers.of_concepts(concepts) > 0).tolist()
            candidates = map(NameCandidate, names, preferred, types, qualified, kinds, strengths)
            for owner, candidate in zip(owners.tolist(), candidates, strict=True):
                found[surfaces[owner]].append(candidate)
        return found

    def _senses(
        self, surface: str, candidates: list[NameCandidate], short: ShorthandSenses | None
    ) -> list[Sense]:
        own = words(surface)
        key = " ".join(own)
        if (alias := self.rules.alias_of(surface)) and self._is_written_as(surface, key, alias.phrase):
            return self.permitted(surface, [Sense(alias.concept, 1.0, alias.phrase)])
        senses = self._named(surface, own, candidates)
        if short is None:
            return self.permitted(surface, senses)
        is_acronym = len(surface) <= LONGEST_WORDLIKE_ACRONYM
        if not short.is_settled:  # the edition's own name has competition, however it is written: "Psa"
            in_doubt = is_acronym and surface.isupper() and surface.lower() not in PLAIN_WORDS
            senses = [
                each._replace(is_acronym=each.is_acronym or in_doubt, stands_alone=False) for each in senses
            ]
            return self.permitted(surface, [*short.senses, *senses])
        # A settled acronym outranks the edition's, but yields to a word: "sob" is not always SOB.
        yields = bool(senses) and (surface.islower() or not is_acronym)
        listed = surface.removesuffix("s").upper() if is_acronym else surface
        if not yields and self._is_written_as(surface, key, listed):
            return self.permitted(surface, short.senses)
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
                scored = ScoredName(score, prior, self._sense(surface, each, score))
                best[each.name.concept] = max(scored, rival or scored)
                has_exact_name |= scored.is_exact
        return [each.sense for each in sorted(best.values(), reverse=True)]

    def _sense(self, surface: str, candidate: NameCandidate, score: float) -> Sense:
        name = candidate.name
        if candidate.is_acronym:
            stands_alone = name.is_example or not acronym_needs_support(name.text, candidate.preferred_name)
            return Sense(name.concept, score, name.text, is_acronym=True, stands_alone=stands_alone)
        # A classification's index says which code the bare words default to: "diabetes" is type 2.
        is_vouched_for = name.is_example or bool(self.classification and not name.is_secondary)
        unstated = (
            candidate.is_qualified and not is_vouched_for and self.qualifiers.unstated(surface, name.concept)
        )
        # Words of its own may say what the number does: "adult-onset diabetes" is type 2.
        is_reworded = unstated == NUMBERED and not set(words(surface)) <= set(words(candidate.preferred_name))
        says_more = bool(unstated) and not is_reworded
        return Sense(name.concept, score, name.text, says_more=says_more)

    def _is_written_as(self, surface: str, key: str, listed: str) -> bool:
        """A listed acronym that is very short, or also a word, counts only in capitals."""
        plain = self.lists.common, self.lists.modifiers, PLAIN_WORDS
        if listed.isupper() and (len(listed) <= 2 or any(key in each for each in plain)):
            return surface.removesuffix("s") == listed
        return joins_alike(surface, listed)
