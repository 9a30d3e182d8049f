"""An edition's names, asked what a span means. The answer depends on the span's own text alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from eigenterm.files.arrays import pick
from eigenterm.numeric.ragged import offsets_of_lengths, owners_of, ranges
from eigenterm.terms.annotation.agreement import agreement, joins_alike
from eigenterm.terms.annotation.candidates import Candidate
from eigenterm.terms.annotation.kinds import Kind
from eigenterm.terms.annotation.passages import Passages
from eigenterm.terms.annotation.spotting import Spots, spot
from eigenterm.terms.annotation.word_lists import WordLists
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
    is_acronym: bool = False  # the text around it must then bear it out


class Span(NamedTuple):
    start: int
    end: int
    senses: Sequence[Sense]  # best first


def scaled(senses: Iterable[Sense], factor: float) -> list[Sense]:
    return [sense._replace(score=round(sense.score * factor, 3)) for sense in senses]


class Dictionary:
    """`allowed` is a mask of concepts."""

    def __init__(
        self, index: NameIndex, concepts: Concepts, lists: WordLists, rules: Rules, allowed: np.ndarray | None
    ) -> None:
        self.lists, self.rules = lists, rules
        self._index, self._concepts, self._allowed = index, concepts, allowed
        phrases = [key.split() for key in rules.aliases] + list(map(words, lists.shorthand))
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

    def spans(self, passages: Passages) -> list[Span]:
        """Every span that is a name, in order. They may overlap."""
        spots = spot(self._index, passages, self._listed)
        starts, ends = spots.starts.tolist(), spots.ends.tolist()
        surfaces = [passages.text[start:end] for start, end in zip(starts, ends, strict=True)]
        candidates = self._candidates(spots, surfaces)
        meanings = {surface: self._senses(surface, candidates[surface]) for surface in set(surfaces)}
        firsts = np.flatnonzero(np.diff(spots.starts, prepend=-1) | np.diff(spots.ends, prepend=-1))
        return [
            Span(starts[at], ends[at], senses) for at in firsts.tolist() if (senses := meanings[surfaces[at]])
        ]

    def look_up(self, phrases: Sequence[str]) -> list[Sequence[Sense]]:
        """The senses of whole phrases."""
        if not phrases:
            return []
        passages = Passages.of(phrases)
        whole = {(span.start, span.end): span.senses for span in self.spans(passages)}
        starts = passages.text_starts[:-1].tolist()
        return [whole.get((at, at + len(phrase)), ()) for at, phrase in zip(starts, phrases, strict=True)]

    def permitted(self, key: str, senses: Iterable[Sense]) -> list[Sense]:
        """The senses that neither a veto on the phrase with this key nor the filter rules out."""
        vetoed = self.rules.vetoes.get(key, ())
        return [
            sense
            for sense in senses
            if sense.concept not in vetoed and (self._allowed is None or self._allowed[sense.concept])
        ]

    def _candidates(self, spots: Spots, surfaces: list[str]) -> dict[str, list[Candidate]]:
        index = self._index
        proposals = zip(surfaces, spots.keys.tolist(), spots.kinds.tolist(), strict=True)
        distinct = np.array(list({proposal: at for at, proposal in enumerate(proposals)}.values()), int)
        distinct = distinct[spots.kinds[distinct] != Kind.LISTED]
        is_run = spots.kinds[distinct] == Kind.RUN_TOGETHER
        found: dict[str, list[Candidate]] = defaultdict(list)
        for table, chosen in ((index.by_bag, distinct[~is_run]), (index.by_run, distinct[is_run])):
            starts, stops = table.spans(spots.keys[chosen])
            offsets, places = ranges(starts, np.minimum(stops, starts + MOST_NAMES))
            owners, names = chosen[owners_of(offsets)], table.rows[places]
            concepts = index.names.concepts[names]
            candidates = map(
                Candidate,
                pick(index.name_texts["name"], names),
                index.names.flags[names].tolist(),
                concepts.tolist(),
                self._concepts.values("name", concepts),
                self._concepts.values("type_ids", concepts),
                index.concept_synonyms[concepts].tolist(),
                spots.kinds[owners].tolist(),
                spots.strengths[owners].tolist(),
            )
            for owner, candidate in zip(owners.tolist(), candidates, strict=True):
                found[surfaces[owner]].append(candidate)
        return found

    def _senses(self, surface: str, candidates: list[Candidate]) -> list[Sense]:
        own = words(surface)
        key = " ".join(own)
        if (alias := self.rules.aliases.get(key)) and self._is_written_as(surface, key, alias[1]):
            return self.permitted(key, [Sense(alias[0], 1.0, alias[1])])
        senses = self._named(surface, own, candidates)
        short, listed = self._shorthand.get(key, ("", []))
        # An acronym on the list outranks the edition's, but yields to a word: "sob" is not always SOB.
        is_overruled = bool(senses) and (surface.islower() or not short.isupper())
        if listed and not is_overruled and self._is_written_as(surface, key, short):
            return self.permitted(key, listed)
        return self.permitted(key, senses)

    def _named(self, surface: str, own: list[str], candidates: list[Candidate]) -> list[Sense]:
        """Each concept's best name, best first. Variants are not weighed against a name as it stands."""
        best: dict[int, tuple[float, tuple[int, ...], str, bool]] = {}
        is_name = False
        for each in sorted(candidates, key=attrgetter("kind")):
            if is_name and each.kind != Kind.SAME_WORDS:
                break
            prior, rival = each.prior, best.get(each.concept)
            if rival and (1, prior) <= rival[:2] and not rival[3]:
                continue
            if score := agreement(surface, own, each, self.lists):
                entry = score, prior, each.name, each.is_acronym
                best[each.concept] = max(entry, rival or entry)
                is_name |= score == 1 and not entry[3]
        ranked = sorted(best.items(), key=itemgetter(1), reverse=True)
        return [Sense(concept, score, name, is_acronym) for concept, (score, _, name, is_acronym) in ranked]

    def _is_written_as(self, surface: str, key: str, listed: str) -> bool:
        """A listed acronym that is very short, or also a word, counts only in capitals."""
        if listed.isupper() and (len(listed) <= 2 or key in self.lists.common or key in self.lists.modifiers):
            return surface.removesuffix("s") == listed
        return joins_alike(surface, listed)
