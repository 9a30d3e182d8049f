"""Words that the analyst marked for or against, and the score that they give each report.

The words are widened twice: by their listed synonyms and latent neighbours, and then by the company that
they keep. For that, a ridge regression learns their score from a sample of reports. It is penalised too
heavily to pick out the words themselves, so it credits reports that are like those which hold them.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from eigenterm.core.home import conf_layers
from eigenterm.reports.features import Features, Marked
from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.rankers.linear import ridge
from eigenterm.reports.settings import RankerSettings
from eigenterm.reports.vectors.space import TINY
from eigenterm.reports.vectors.tokens import read_rule, text_matrix
from eigenterm.text.tokens import tokenise
from eigenterm.text.word_lists import listed_lines

NEIGHBOURS, LEAST_COSINE, NEIGHBOUR_WEIGHT = 15, 0.3, 0.25
HALF_TRUSTED_COUNT = 5  # a word this rare has a vector that is half noise
SYNONYM_WEIGHT = 0.9
COMPANY_WEIGHT, COMPANY_PENALTY = 1.2, 6.0
STRONGEST_REPORTS = 100  # join the sample, which may lack a rare word
SHARES = RankerSettings()


class WordMarker:
    def __init__(self, features: Features) -> None:
        self._features, self._space = features, features.descriptions.space
        self._tokens = features.stages.open(ReportTokens)

    def counts(self, texts: Iterable[str]) -> sp.csr_array:
        return text_matrix(self._tokens.folder, list(texts))

    def weights(self, signs: dict[str, int], sentence: str = "") -> np.ndarray:
        """A weight for each word. A sentence's words count as marked, the rarest most."""
        said = self._weights_of({sentence: 1}) * self._space.idf
        weights = self._weights_of(signs)
        for weaker in ((said / (said.max(initial=0) + TINY)) ** 2, self._synonyms({sentence: 1} | signs)):
            weights = np.where(weights, weights, weaker)
        return weights

    def mark(self, signs: dict[str, int], sentence: str = "") -> Marked | None:
        """None if no report holds any of the words."""
        if not (weights := self.weights(signs, sentence)).any():
            return None
        weights = np.where(weights, weights, self._neighbours(weights)) * np.sqrt(self._space.idf)
        weights = weights.astype(np.float32)
        scores = np.sum([share * (view.vectors.words @ weights) for view, share in self._features.views()], 0)
        own = _standardised(weights, scores)
        company = self._company(own.scores)
        return _standardised(
            *(first + COMPANY_WEIGHT * second for first, second in zip(own, company, strict=True))
        )

    def _company(self, scores: np.ndarray) -> Marked:
        view = self._features.descriptions
        rows = np.union1d(view.reference_rows, np.argsort(-np.abs(scores), kind="stable")[:STRONGEST_REPORTS])
        sample, penalties = view.vectors[rows], np.full(len(rows), COMPANY_PENALTY)
        targets = scores[rows] - scores[rows].mean(dtype=np.float64)
        learned, _ = ridge(sample, targets, penalties, SHARES.latent_share, SHARES.pair_share)
        by_word = learned.words + np.median(sample.scale) * self._space.through_latent(learned.latent)
        return _standardised(by_word, learned(view.vectors))

    def _weights_of(self, signs: dict[str, int]) -> np.ndarray:
        return np.sign(np.array(list(signs.values()), np.float32) @ self.counts(signs).sign())

    def _synonyms(self, signs: dict[str, int]) -> np.ndarray:
        """The weights of listed synonyms. Each word of a phrase such as "passed away" takes a part."""
        weights = np.zeros(len(self._space.idf), np.float32)
        for words, sign in zip(self._spell(list(signs)), signs.values(), strict=True):
            for line in self._listed:
                if any(entry <= words for entry, _ in line):
                    for entry, ids in line:
                        weights[ids] = sign * SYNONYM_WEIGHT / len(entry)
        return weights

    def _spell(self, texts: list[str]) -> list[set[str]]:
        words, (ids, offsets) = tokenise(pa.array(texts, pa.string()), read_rule(self._tokens.folder))
        return [set(words.take(ids[start:end]).to_pylist()) for start, end in pairwise(offsets)]

    @cached_property
    def _listed(self) -> list[list[tuple[set[str], np.ndarray]]]:
        """For each line of the list, each entry's words, and the ids of those that the collection uses."""
        lines = [line.entries for line in listed_lines(conf_layers("words/event_synonyms.txt"))]
        entries = [entry for line in lines for entry in line]
        counts = self.counts(entries)
        read = zip(self._spell(entries), np.split(counts.indices, counts.indptr[1:-1]), strict=False)
        known = dict(zip(entries, read, strict=True))
        return [[known[entry] for entry in line if known[entry][0]] for line in lines]

    def _neighbours(self, weights: np.ndarray) -> np.ndarray:
        """For each word, a part of the weight of a marked word that is near it in the latent space."""
        directions, trust = self._directions
        borrowed = np.zeros(len(weights), np.float32)
        for word in np.flatnonzero(weights[: len(directions)]):
            cosines = directions @ directions[word] * trust
            near = np.argsort(-cosines)[: NEIGHBOURS + 1]
            nearness = (cosines[near] - LEAST_COSINE).clip(0) / (1 - LEAST_COSINE)
            parts = weights[word] * NEIGHBOUR_WEIGHT * nearness
            borrowed[near] = np.where(np.abs(parts) > np.abs(borrowed[near]), parts, borrowed[near])
        return borrowed

    @cached_property
    def _directions(self) -> tuple[np.ndarray, np.ndarray]:
        vectors = self._space.word_vectors
        counts = self._tokens.words()["count"].to_numpy()[: len(vectors)]
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors / np.maximum(lengths, TINY), counts / (counts + HALF_TRUSTED_COUNT)


def _standardised(weights: np.ndarray, scores: np.ndarray) -> Marked:
    spread = scores.std() if scores.std() > TINY else np.float32(1)
    return Marked(weights / spread, (scores - scores.mean()) / spread)
