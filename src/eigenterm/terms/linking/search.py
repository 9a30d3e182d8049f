"""The default method: retrieve a few names, weigh their evidence, and say how sure the best is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.files.arrays import pick
from eigenterm.files.stage_folder import Stages
from eigenterm.numeric.ragged import offsets_of_sorted
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.contractions import Contractions
from eigenterm.terms.index.layout import ACRONYM
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking.candidates import Completions, Retriever, Wording, first_of_each_pair, wording_of
from eigenterm.terms.linking.encoder import NameEncoder
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.linking.method import Query, score
from eigenterm.terms.linking.rewording import NAMES_CONSULTED, OddWords
from eigenterm.terms.linking.scoring import NameRanker, Scoring
from eigenterm.terms.linking.status import Leaders, doubt_narrower_concepts, judge
from eigenterm.terms.results import LinkResult, Match
from eigenterm.text.normal import TOKEN, normal_form
from eigenterm.text.shorthand import LONGEST_COLLIDING_ACRONYM, abbreviates

REWORDING_DISCOUNT = 0.9
BELOW_EXACT = 0.99


class RankedCandidates(NamedTuple):
    """For each wording, its concepts from the best down, padded with -1."""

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
        wordings = [wording_of(query.text, query.context) for query in queries]
        allowed = None if allowed is None else allowed[self.index.names.concepts]
        odd = OddWords(self.index, self._contractions, wordings)
        ranked = self._rank_with_guesses(queries, wordings, odd, max(top, NAMES_CONSULTED), allowed)
        results = self._answers(queries, wordings, odd.unknown, ranked, top, explain)
        if self._encoder is None:
            return results
        # The encoder's opinion is asked only where no name is exact and no near match is sure.
        unsure = [at for at, each in enumerate(results) if each.status != "matched" and score(each) < 1]
        if unsure:
            queries, wordings = [queries[at] for at in unsure], [wordings[at] for at in unsure]
            depth = max(top, self._encoder.description["candidates"])
            ranked = self._rank_with_guesses(queries, wordings, odd, depth, allowed)
            ranked = self._reorder_by_encoder(self._encoder, queries, ranked)
            answers = self._answers(queries, wordings, odd.unknown, ranked, top, explain)
            for at, answer in zip(unsure, answers, strict=True):
                results[at] = answer
        return results

    def _rank_with_guesses(
        self,
        queries: Sequence[Query],
        wordings: Sequence[Wording],
        odd: OddWords,
        depth: int,
        allowed: np.ndarray | None,
    ) -> RankedCandidates:
        """Rank each phrase as it stands, and one that is no name also as it may have been meant."""
        vetoes = [query.vetoed for query in queries]
        ranked = self._rank(wordings, vetoes, depth, allowed, odd.completions)
        inexact = np.flatnonzero(ranked.features[:, 0, Feature.EXACT] == 0).tolist()
        found_names = np.where(ranked.concepts >= 0, ranked.names, -1)
        if not (rewordings := list(odd.rewordings(wordings, inexact, found_names))):
            return ranked
        owners, others = zip(*rewordings, strict=True)
        vetoes = [vetoes[owner] for owner in owners]
        further = self._rank(others, vetoes, depth, allowed, odd.completions, reworded=True)
        return _merge(ranked, further, np.array(owners))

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
        wordings: Sequence[Wording],
        unknown: set[str],
        ranked: RankedCandidates,
        top: int,
        explain: bool,
    ) -> list[LinkResult]:
        matches = self._matches(ranked, top, explain)
        results = [
            LinkResult(query.text, "matched", "", own) for query, own in zip(queries, matches, strict=True)
        ]
        unknown_share = np.zeros(len(queries))
        acronym = self.index.names.flags[ranked.names[:, 0]] & ACRONYM > 0
        is_exact = ranked.features[:, 0, Feature.EXACT] > 0
        for at, (wording, exact) in enumerate(zip(wordings, is_exact.tolist(), strict=True)):
            own = wording.words
            if exact and len(own) == 1 and len(own[0]) <= LONGEST_COLLIDING_ACRONYM:
                (names,) = self._concepts.values("names", ranked.concepts[at, :1])
                acronym[at] |= abbreviates(own[0], names)
            elif not exact and (missing := unknown.intersection(own)):
                typed = (token for token in TOKEN.findall(queries[at].text) if normal_form(token) in missing)
                results[at].unknown_words = list(dict.fromkeys(typed))
                unknown_share[at] = sum(word in unknown for word in own) / len(own)
        best = ranked.reworded[:, 0], acronym, unknown_share, ranked.cosines[:, 0]
        leaders = Leaders(ranked.scores[:, :2], ranked.features[:, :2], *best)
        judge(results, leaders)
        doubt_narrower_concepts(results, leaders, ranked.concepts[:, 0], self.retriever.qualifiers)
        return results

    def _rank(
        self,
        wordings: Sequence[Wording],
        vetoes: Sequence[frozenset[int]],
        top: int,
        allowed: np.ndarray | None,
        completions: Completions,
        reworded: bool = False,
    ) -> RankedCandidates:
        found = self.retriever.candidates(
            wordings, max(self.scoring.candidates, 3 * top), allowed, completions
        )
        if reworded:  # a guess at what was meant is never exact
            found.features[..., [Feature.EXACT, Feature.AS_WRITTEN, Feature.EXAMPLE]] = 0
        discount = REWORDING_DISCOUNT if reworded else 1
        scores = self.scoring.scores(found.features).astype(np.float64) * discount
        order = scores.copy()
        if self.scoring.network:  # it is fitted on phrases that no example settles
            unsettled = ~found.features[..., Feature.EXAMPLE].any(axis=1)
            order[unsettled] += self.scoring.network.correction(found.features[unsettled])
        order[found.concepts < 0] = -np.inf
        for row, vetoed in enumerate(vetoes):
            if vetoed:
                order[row, np.isin(found.concepts[row], list(vetoed))] = -np.inf
        order = order.round(6)
        best = np.arange(len(order))[:, None], np.lexsort((found.concepts, -order))[:, :top]
        present = np.isfinite(order[best])
        return RankedCandidates(
            np.where(present, found.concepts[best], -1),
            found.names[best],
            scores[best] * present,
            order[best],
            found.features[best] * present[..., None],
            np.full(present.shape, reworded),
            np.zeros(present.shape),
        )

    def _matches(self, ranked: RankedCandidates, top: int, explain: bool) -> list[list[Match]]:
        shown = np.where(ranked.features[..., Feature.EXACT] > 0, 1, np.clip(ranked.scores, 0, BELOW_EXACT))
        # Scores fall down the list, though a ranker may have changed the order.
        shown = np.minimum.accumulate(shown, axis=1).round(4)
        present = ranked.concepts >= 0
        present[:, top:] = False
        concepts, names = ranked.concepts[present], ranked.names[present]
        # A name's texts are read once, and its matches share them.
        names, firsts, places = np.unique(names, return_index=True, return_inverse=True)
        columns = (
            *(self._concepts.values(column, concepts[firsts]) for column in ("concept_id", "name")),
            *(pick(self.index.name_texts[column], names) for column in ("name", "source", "code")),
            map(tuple, self._concepts.values("type_names", concepts[firsts])),
        )
        ids, preferred, *further = (np.fromiter(column, object)[places].tolist() for column in columns)
        matches = list(map(Match, ids, preferred, shown[present].tolist(), *further))
        if explain:
            evidence = ranked.features[present].tolist(), ranked.cosines[present].tolist()
            for match, features, cosine in zip(matches, *evidence, strict=True):
                match.explanation = self.scoring.explain(features)
                if cosine:
                    match.explanation["encoder_cosine"] = round(cosine, 3)
        ends = np.cumsum(present.sum(axis=1)).tolist()
        return [matches[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]


def _merge(ranked: RankedCandidates, further: RankedCandidates, owners: np.ndarray) -> RankedCandidates:
    """Each phrase's best concepts over all of its wordings. `owners` gives each further wording's phrase."""
    count, top = ranked.concepts.shape
    joined = map(np.concatenate, zip(ranked, further, strict=True))
    flat = RankedCandidates(*(array.reshape(-1, *array.shape[2:]) for array in joined))
    phrases = np.repeat(np.concatenate((np.arange(count), owners)), top)
    order = np.lexsort((flat.concepts, -flat.order, phrases))
    kept = flat.concepts[order] < 0  # padding stays, so that each phrase keeps `top` entries
    kept[first_of_each_pair(phrases[order], flat.concepts[order])] = True
    order = order[kept]
    best = order[offsets_of_sorted(phrases[order], count)[:-1, None] + np.arange(top)]
    return RankedCandidates(*(array[best] for array in flat))
