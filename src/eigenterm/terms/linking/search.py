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
from eigenterm.terms.index.qualifiers import Qualifiers
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking.candidates import Completions, Retriever, Wording, first_of_each_pair, wording_of
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.linking.method import Query
from eigenterm.terms.linking.rewording import OddWords
from eigenterm.terms.linking.scoring import NameRanker, Scoring
from eigenterm.terms.linking.status import Leaders, doubt_narrower_concepts, judge
from eigenterm.terms.results import LinkResult, Match
from eigenterm.text.normal import TOKEN, normal_form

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


class HybridMethod:
    compares_readings = True
    is_complex = False

    def __init__(self, stages: Stages, concepts: Concepts) -> None:
        self._concepts = concepts
        self.scoring = Scoring.load(stages.open(NameRanker).folder)
        self.index = stages.open(NameIndex)
        self._qualifiers = Qualifiers(self.index)
        self._contractions = Contractions(self.index)
        self.retriever = Retriever(self.index, stages.open(LatentSpace), concepts, self.scoring)

    def search(
        self, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        wordings = [wording_of(query.text, query.context) for query in queries]
        allowed = None if allowed is None else allowed[self.index.names.concepts]
        vetoes, depth = [query.vetoed for query in queries], max(top, 3)
        odd = OddWords(self.index, self._contractions, wordings)
        ranked = self._rank(wordings, vetoes, depth, allowed, odd.completions)

        inexact = np.flatnonzero(ranked.features[:, 0, Feature.EXACT] == 0).tolist()
        unknown = odd.unknown
        if rewordings := list(
            odd.rewordings(wordings, inexact, np.where(ranked.concepts >= 0, ranked.names, -1))
        ):
            owners, others = zip(*rewordings, strict=True)
            further = self._rank(
                others, [vetoes[owner] for owner in owners], depth, allowed, odd.completions, reworded=True
            )
            ranked = _merge(ranked, further, np.array(owners))

        matches = self._matches(ranked, top, explain)
        results = [
            LinkResult(query.text, "matched", "", own) for query, own in zip(queries, matches, strict=True)
        ]
        unknown_share = np.zeros(len(queries))
        for at in inexact:
            if not unknown.isdisjoint(own := wordings[at].words):
                missing = unknown.intersection(own)
                typed = (token for token in TOKEN.findall(queries[at].text) if normal_form(token) in missing)
                results[at].unknown_words = list(dict.fromkeys(typed))
                unknown_share[at] = sum(word in unknown for word in own) / len(own)
        acronym = self.index.names.flags[ranked.names[:, 0]] & ACRONYM > 0
        leaders = Leaders(
            ranked.scores[:, :2], ranked.features[:, :2], ranked.reworded[:, 0], acronym, unknown_share
        )
        judge(results, leaders)
        doubt_narrower_concepts(results, leaders, ranked.concepts[:, 0], self._qualifiers)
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
        )

    def _matches(self, ranked: RankedCandidates, top: int, explain: bool) -> list[list[Match]]:
        shown = np.where(ranked.features[..., Feature.EXACT] > 0, 1, np.clip(ranked.scores, 0, BELOW_EXACT))
        # Scores fall down the list, though a ranker may have changed the order.
        shown = np.minimum.accumulate(shown, axis=1).round(4)
        present = ranked.concepts >= 0
        present[:, top:] = False
        concepts, names = ranked.concepts[present], ranked.names[present]
        matches = list(
            map(
                Match,
                self._concepts.values("concept_id", concepts),
                self._concepts.values("name", concepts),
                shown[present].tolist(),
                *(pick(self.index.name_texts[column], names) for column in ("name", "source", "code")),
                map(tuple, self._concepts.values("type_names", concepts)),
            )
        )
        if explain:
            for match, features in zip(matches, ranked.features[present].tolist(), strict=True):
                match.explanation = self.scoring.explain(features)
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
