"""The default method: retrieve a few names, weigh their evidence, and say how sure the best is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenterm.terms.concepts import Concepts
from eigenterm.terms.hybrid import evidence
from eigenterm.terms.hybrid.candidates import Reading, Retriever
from eigenterm.terms.hybrid.hashing import written_key
from eigenterm.terms.hybrid.scoring import Scoring
from eigenterm.terms.hybrid.spelling import corrections
from eigenterm.terms.hybrid.status import Leaders, judge
from eigenterm.terms.mapped import pick
from eigenterm.terms.method import Query
from eigenterm.terms.results import LinkResult, Match
from eigenterm.text.normal import TOKEN, normal_form, words

CORRECTION_DISCOUNT = 0.9
BELOW_EXACT = 0.99


def reading_of(text: str, context: str = "") -> Reading:
    found = words(text)
    if len(found) == 1 or not any(len(word) > 1 and word.isalpha() for word in found[1:]):
        doubt = 0.0 if text.removesuffix("s").isupper() else 0.2
    else:  # capitals mark an acronym only among lower case
        marked = not text.isupper() and any(
            len(token) > 1 and token.isupper() for token in TOKEN.findall(text)
        )
        doubt = 0.9 if marked else 1.0
    return Reading(found, written_key(text), doubt, context)


@dataclass(frozen=True)
class Ranked:
    """For each query, its concepts from the best down, padded with -1."""

    concepts: np.ndarray
    names: np.ndarray
    scores: np.ndarray
    features: np.ndarray
    corrected: np.ndarray  # whether the name was found through a corrected spelling


class HybridMethod:
    compares_readings = True
    is_complex = False

    def __init__(self, stages: Mapping[str, Path], concepts: Concepts) -> None:
        self._concepts = concepts
        self.scoring = Scoring.load(stages["name_ranker"])
        self.retriever = Retriever(
            stages, concepts, np.array(list(self.scoring.weights.values()), np.float32)
        )
        self.index = self.retriever.index

    def search(
        self, queries: Sequence[Query], top: int, allowed: np.ndarray | None, explain: bool
    ) -> list[LinkResult]:
        readings = [reading_of(query.text, query.context) for query in queries]
        distinct = list({word: None for reading in readings for word in reading.words})
        rows = self.index.word_rows(distinct).tolist()
        unknown = {word for word, row in zip(distinct, rows, strict=True) if row < 0}
        ranked = self._rank(queries, readings, sorted(unknown), max(top, 2), allowed)
        exact = (ranked.features[..., evidence.EXACT] > 0) & ~ranked.corrected
        # Scores fall down the list, though a ranker may put a near match above an exact one.
        shown = np.where(exact, 1, np.clip(ranked.scores, 0, BELOW_EXACT))
        shown = np.minimum.accumulate(shown, axis=1).round(4)
        matches = self._matches(ranked, shown, top, explain)

        results = [
            LinkResult(query.text, "matched", "", found)
            for query, found in zip(queries, matches, strict=True)
        ]
        for result, reading, is_name in zip(results, readings, exact[:, 0].tolist(), strict=True):
            if not is_name and not unknown.isdisjoint(reading.words):
                typed = (token for token in TOKEN.findall(result.phrase) if normal_form(token) in unknown)
                result.unknown_words = list(dict.fromkeys(typed))
        flags = self.index.names.flags[ranked.names[:, :2]]
        judge(
            results,
            Leaders(
                ranked.scores[:, :2], ranked.features[:, :2], exact[:, :2], flags, ranked.corrected[:, 0]
            ),
        )
        return results

    def _rank(
        self,
        queries: Sequence[Query],
        readings: list[Reading],
        unknown: list[str],
        top: int,
        allowed: np.ndarray | None,
    ) -> Ranked:
        respelt = self._respelt(readings, unknown)
        count = max(self.scoring.candidates, 4 * top)
        found = self.retriever.candidates(readings + [reading for _, reading in respelt], count, allowed)
        scores = self.scoring.scores(found.features).astype(np.float64)
        # A guess at the spelling earns no bonus for being exact.
        scores[len(readings) :] -= (
            self.scoring.weights["exact"] * found.features[len(readings) :, :, evidence.EXACT]
        )
        scores[len(readings) :] *= CORRECTION_DISCOUNT
        order = scores + (self.scoring.network.correction(found.features) if self.scoring.network else 0)
        order[found.concepts < 0] = -np.inf
        owners = [*range(len(readings)), *(owner for owner, _ in respelt)]
        for row, owner in enumerate(owners):
            if queries[owner].vetoed:
                order[row, np.isin(found.concepts[row], list(queries[owner].vetoed))] = -np.inf

        slots = np.lexsort((found.concepts, -order.round(6)))[:, :top]
        rows = np.broadcast_to(np.arange(len(order))[:, None], slots.shape).copy()
        for row, (owner, _) in enumerate(respelt, start=len(readings)):
            both = np.concatenate((rows[owner], rows[row])), np.concatenate((slots[owner], slots[row]))
            merged = np.argsort(-order[both], kind="stable")
            firsts = np.unique(found.concepts[both][merged], return_index=True)[1]
            kept = merged[np.concatenate((np.sort(firsts), np.full(top, len(merged) - 1)))[:top]]
            rows[owner], slots[owner] = both[0][kept], both[1][kept]
        best = rows[: len(readings)], slots[: len(readings)]
        concepts = np.where(np.isfinite(order[best]), found.concepts[best], -1)
        features = found.features[best] * (concepts >= 0)[..., None]
        self.order = order[best]
        return Ranked(
            concepts,
            found.names[best],
            np.where(concepts >= 0, scores[best], 0),
            features,
            best[0] >= len(readings),
        )

    def _respelt(self, readings: Sequence[Reading], unknown: list[str]) -> list[tuple[int, Reading]]:
        """Further readings of the phrases that have an unknown word, each with its phrase's place."""
        known = corrections(self.index, unknown) if unknown else {}
        found = []
        for owner, reading in enumerate(readings) if known else ():
            if known.keys().isdisjoint(reading.words):
                continue
            choices = [known.get(word, [word]) for word in reading.words]
            for rank in range(max(map(len, choices))):
                found.append(
                    (owner, reading._replace(words=[each[min(rank, len(each) - 1)] for each in choices]))
                )
        return found

    def _matches(self, ranked: Ranked, shown: np.ndarray, top: int, explain: bool) -> list[list[Match]]:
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
                self._concepts.values("type_names", concepts),
            )
        )
        for match, features in (
            zip(matches, ranked.features[present].tolist(), strict=True) if explain else ()
        ):
            shares = zip(self.scoring.weights.items(), features, strict=False)
            match.explanation = {
                name: share for (name, weight), value in shares if (share := round(weight * value, 3))
            }
        ends = np.cumsum(present.sum(axis=1)).tolist()
        return [matches[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]
