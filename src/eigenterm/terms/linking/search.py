"""The default method: retrieve a few names, weigh their evidence, and say how sure the best is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.files.arrays import pick
from eigenterm.files.stage_folder import Stages
from eigenterm.numeric.ragged import first_of_each_pair, offsets_of_sorted, owners_of, row_sums
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.contractions import Contractions
from eigenterm.terms.index.layout import ACRONYM
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking.batch_words import BatchWords
from eigenterm.terms.linking.candidates import Candidates, Retriever, at_places
from eigenterm.terms.linking.encoder import NameEncoder
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.linking.rewording import NAMES_CONSULTED, OddWords
from eigenterm.terms.linking.scoring import NameRanker, Scoring
from eigenterm.terms.linking.status import Leaders, doubt_narrower_concepts, judge
from eigenterm.terms.method import Query, list_matches, score
from eigenterm.terms.results import LinkResult, Match
from eigenterm.text import normal
from eigenterm.text.shorthand import LONGEST_COLLIDING_ACRONYM, abbreviates

REWORDING_DISCOUNT = 0.9
BELOW_EXACT = 0.99
NAMES_PER_CONCEPT = 3  # how many are retrieved, for each concept that is wanted


class RankedCandidates(NamedTuple):
    """For each phrase, its concepts from the best down, padded with -1."""

    concepts: np.ndarray
    names: np.ndarray
    scores: np.ndarray
    order: np.ndarray  # the scores with a ranker's correction
    features: np.ndarray
    reworded: np.ndarray  # whether the name was found through another wording of the phrase
    cosines: np.ndarray  # the encoder's, or 0 where it was not asked


class HybridMethod:
    compares_readings = True
    is_complex = False

    def __init__(self, stages: Stages, concepts: Concepts) -> None:
        self._concepts = concepts
        self.scoring = Scoring.load(stages.open(NameRanker).folder)
        self.index = stages.open(NameIndex)
        self._encoder = stages.open(NameEncoder) if stages.has(NameEncoder) else None
        self._contractions = Contractions(self.index)
        self.retriever = Retriever(self.index, stages.open(LatentSpace), concepts, self.scoring)

    def search(
        self, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        """A longer list never changes a shorter one: concepts from a wider search only follow those found."""
        allowed = None if allowed is None else allowed[self.index.names.concepts]
        names = self.scoring.candidates
        results = self._search_among(names, queries, top, allowed, explain)
        while names < NAMES_PER_CONCEPT * top:
            names *= 2
            if short := [at for at, result in enumerate(results) if 0 < len(result.matches) < top]:
                wider = self._search_among(names, [queries[at] for at in short], top, allowed, explain)
                for at, further in zip(short, wider, strict=True):
                    list_matches(results[at], [*results[at].matches, *further.matches], top)
        return results

    def _search_among(
        self, names: int, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        """`names` is how many are retrieved for each phrase."""
        words = self._words_of(queries)
        odd = OddWords(self.index, self._contractions, words)
        ranked = self._rank_with_guesses(queries, words, odd, names, max(top, NAMES_CONSULTED), allowed)
        results = self._answers(queries, words, odd, ranked, top, explain)
        if self._encoder is None:
            return results
        # The encoder's opinion is asked only where no name is exact and no near match is sure.
        unsure = [at for at, each in enumerate(results) if each.status != "matched" and score(each) < 1]
        if unsure:
            queries = [queries[at] for at in unsure]
            words = self._words_of(queries)
            odd = OddWords(self.index, self._contractions, words)
            reordered = self._encoder.description["candidates"]
            names = max(names, NAMES_PER_CONCEPT * reordered)
            ranked = self._rank_with_guesses(queries, words, odd, names, reordered, allowed)
            ranked = self._reorder_by_encoder(self._encoder, queries, ranked)
            answers = self._answers(queries, words, odd, ranked, top, explain)
            for at, answer in zip(unsure, answers, strict=True):
                if answer.matches:
                    list_matches(answer, [*answer.matches, *results[at].matches], top)
                results[at] = answer
        return results

    def _words_of(self, queries: Sequence[Query]) -> BatchWords:
        return BatchWords(self.index, [normal.words(query.text) for query in queries])

    def _rank_with_guesses(
        self,
        queries: Sequence[Query],
        words: BatchWords,
        odd: OddWords,
        names: int,
        depth: int,
        allowed: np.ndarray | None,
    ) -> RankedCandidates:
        """Rank each phrase as it stands, and one that is no name also as it may have been meant."""
        found = self.retriever.candidates(queries, words, names, allowed, odd.completions)
        ranked = self._rank(queries, found, depth)
        is_open = (ranked.features[:, 0, Feature.EXACT] == 0) & [not query.names_only for query in queries]
        if rewordings := list(odd.rewordings(is_open, ranked.names)):
            owners, guesses = zip(*rewordings, strict=True)
            asked, guessed = [queries[owner] for owner in owners], BatchWords(self.index, guesses)
            found = self.retriever.candidates(asked, guessed, names, allowed, odd.completions)
            _merge_into(ranked, self._rank(asked, found, depth, reworded=True), np.array(owners))
        return ranked

    def _reorder_by_encoder(
        self, encoder: NameEncoder, queries: Sequence[Query], ranked: RankedCandidates
    ) -> RankedCandidates:
        """Add the mean of each phrase's cosines with the matched name and with the preferred name."""
        rows, slots = np.nonzero(ranked.concepts >= 0)
        if not len(rows):
            return ranked
        both = np.stack((ranked.names[rows, slots], self.index.preferred_names[ranked.concepts[rows, slots]]))
        names, places = np.unique(both, return_inverse=True)
        name_vectors = encoder.name_vectors(pick(self.index.name_texts["name"], names))
        phrase_vectors = encoder.phrase_vectors([query.text for query in queries])[rows]
        for own in places.reshape(both.shape):
            ranked.cosines[rows, slots] += np.einsum("nd,nd->n", phrase_vectors, name_vectors[own]) / 2
        # The better the words already fit, the less say the encoder has.
        weights = encoder.description["weight"] * (1 - np.clip(ranked.scores[:, :1], 0, 1))
        order = (ranked.order + weights * ranked.cosines).round(6)
        best = np.arange(len(order))[:, None], np.lexsort((ranked.concepts, -order))
        return RankedCandidates(*(array[best] for array in ranked))

    def _answers(
        self,
        queries: Sequence[Query],
        words: BatchWords,
        odd: OddWords,
        ranked: RankedCandidates,
        top: int,
        explain: bool,
    ) -> list[LinkResult]:
        matches = self._matches(ranked, top, explain)
        results = [
            LinkResult(query.text, "matched", "", own) for query, own in zip(queries, matches, strict=True)
        ]
        is_exact, lengths = ranked.features[:, 0, Feature.EXACT] > 0, np.diff(words.offsets)
        unknown_share = ~is_exact * words.count_in_phrases(odd.is_unknown) / np.maximum(lengths, 1)
        for at in np.flatnonzero(unknown_share).tolist():
            tokens = normal.TOKEN.findall(queries[at].text)
            missing = odd.unknown.intersection(words.phrases[at])
            typed = (token for token in tokens if normal.normal_form(token) in missing)
            results[at].unknown_words = list(dict.fromkeys(typed))
        acronym = self.index.names.flags[ranked.names[:, 0]] & ACRONYM > 0
        lone = np.flatnonzero(is_exact & (lengths == 1) & ~acronym).tolist()
        short = [at for at in lone if len(words.phrases[at][0]) <= LONGEST_COLLIDING_ACRONYM]
        for at, names in zip(short, self._concepts.values("names", ranked.concepts[short, 0]), strict=True):
            acronym[at] = abbreviates(words.phrases[at][0], names)
        best = ranked.reworded[:, 0], acronym, unknown_share, ranked.cosines[:, 0]
        leaders = Leaders(ranked.scores[:, :2], ranked.features[:, :2], *best)
        judge(results, leaders)
        doubt_narrower_concepts(results, leaders, ranked.concepts[:, 0], self.retriever.qualifiers)
        return results

    def _rank(
        self, queries: Sequence[Query], found: Candidates, depth: int, reworded: bool = False
    ) -> RankedCandidates:
        offsets, concepts, names, features = found
        if reworded:  # a guess at what was meant is never exact
            features[:, [Feature.EXACT, Feature.AS_WRITTEN, Feature.EXAMPLE]] = 0
        scores = self.scoring.scores(features).astype(np.float64) * (REWORDING_DISCOUNT if reworded else 1)
        order = scores.copy()
        if self.scoring.network:  # it is fitted on phrases that no example settles
            unsettled = (row_sums(offsets, features[:, Feature.EXAMPLE]) == 0)[owners_of(offsets)]
            order[unsettled] += self.scoring.network.correction(features[unsettled])
        for at, query in enumerate(queries):
            if query.vetoed:
                own = slice(offsets[at], offsets[at + 1])
                order[own][np.isin(concepts[own], list(query.vetoed))] = -np.inf
        order = order.round(6)
        best = found.best(order, depth)
        return RankedCandidates(
            at_places(concepts, best, -1),
            at_places(names, best, -1),
            at_places(scores, best),
            at_places(order, best, -np.inf),
            at_places(features, best),
            np.full(best.shape, reworded),
            np.zeros(best.shape),
        )

    def _matches(self, ranked: RankedCandidates, top: int, explain: bool) -> list[list[Match]]:
        shown = np.where(ranked.features[..., Feature.EXACT] > 0, 1, np.clip(ranked.scores, 0, BELOW_EXACT))
        # Scores fall down the list, though a ranker may have changed the order.
        shown = np.minimum.accumulate(shown, axis=1).round(4)
        present = ranked.concepts >= 0
        present[:, top:] = False
        concepts, names = ranked.concepts[present], ranked.names[present]
        ids, preferred = (self._concepts.values(column, concepts) for column in ("concept_id", "name"))
        matched = (pick(self.index.name_texts[column], names) for column in ("name", "source", "code"))
        types = self._concepts.semantic_types(concepts)
        matches = list(map(Match, ids, preferred, shown[present].tolist(), *matched, types))
        if explain:
            evidence = ranked.features[present].tolist(), ranked.cosines[present].tolist()
            for match, features, cosine in zip(matches, *evidence, strict=True):
                match.explanation = self.scoring.explain(features)
                if cosine:
                    match.explanation["encoder_cosine"] = round(cosine, 3)
        ends = np.cumsum(present.sum(axis=1)).tolist()
        return [matches[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]


def _merge_into(ranked: RankedCandidates, further: RankedCandidates, owners: np.ndarray) -> None:
    """Keep each phrase's best concepts over all its wordings. `owners` gives each further one's phrase."""
    reworded, owners = np.unique(owners, return_inverse=True)
    count, depth = len(reworded), ranked.concepts.shape[1]
    joined = (np.concatenate((own[reworded], more)) for own, more in zip(ranked, further, strict=True))
    flat = RankedCandidates(*(array.reshape(-1, *array.shape[2:]) for array in joined))
    phrases = np.repeat(np.concatenate((np.arange(count), owners)), depth)
    order = np.lexsort((flat.concepts, -flat.order, phrases))
    kept = flat.concepts[order] < 0  # padding stays, so that each phrase keeps `depth` entries
    kept[first_of_each_pair(phrases[order], flat.concepts[order])] = True
    order = order[kept]
    best = order[offsets_of_sorted(phrases[order], count)[:-1, None] + np.arange(depth)]
    for own, array in zip(ranked, flat, strict=True):
        own[reworded] = array[best]
