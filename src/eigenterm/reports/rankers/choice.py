"""The ranker that an experiment asks for."""

from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pyarrow.compute as pc

from eigenterm.ngrams.settings import LmSettings
from eigenterm.reports.features import Examples, Features, Marked
from eigenterm.reports.rankers.linear import LinearRanker
from eigenterm.reports.rankers.neighbours import NeighbourRanker
from eigenterm.reports.settings import ReportsExperiment
from eigenterm.reports.vectors.space import Rows

if TYPE_CHECKING:
    from eigenterm.reports.language_models.ratio import LikelihoodRatio

MARK_LABELS = 50  # at about this many labels, marked words weigh as much as the labels do
LEAST_MARK_STRENGTH = 0.25


class Ranker(Protocol):
    def scores(self, rows: Rows | None = None) -> np.ndarray:
        """A score for each of the rows, or for all."""

    def word_weights(self, row: int) -> dict[int, float]:
        """By word id, how far each word of a report speaks for its being interesting."""


class LikelihoodRanker(NeighbourRanker):
    """Scores come from the language models. They weigh n-grams, so words are explained by neighbours."""

    models: "LikelihoodRatio"

    def scores(self, rows: Rows | None = None) -> np.ndarray:
        chosen = None if rows is None else np.arange(len(self.view.vectors))[rows]
        return self.models.score(self.rows, self.interesting, chosen)


class MarkedRanker:
    """Adds the marked words' score to a ranker's. They count most while the labels are few."""

    def __init__(self, learned: Ranker | None, features: Features, marked: Marked, labels: int) -> None:
        self._learned, self._features, self._marked = learned, features, marked
        self._strength = max(np.sqrt(MARK_LABELS / (labels + 4)), LEAST_MARK_STRENGTH)

    def scores(self, rows: Rows | None = None) -> np.ndarray:
        added = self._strength * (self._marked.scores if rows is None else self._marked.scores[rows])
        return added + self._learned.scores(rows) if self._learned else added

    def word_weights(self, row: int) -> dict[int, float]:
        weights = self._learned.word_weights(row) if self._learned else {}
        for view, share in self._features.views():
            words = view.vectors.words[[row]]
            added = share * self._strength * words.data * self._marked.weights[words.indices]
            for word, weight in zip(words.indices.tolist(), added.tolist(), strict=True):
                weights[word] = weights.get(word, 0) + weight
        return weights


class Trainer:
    """Fits an experiment's ranker to any labels, as often as needed."""

    def __init__(self, features: Features, experiment: ReportsExperiment) -> None:
        self.features, self.method, self.settings = features, experiment.method, experiment.ranker
        self._model_settings = experiment.language_model or LmSettings()
        self.latent_share = {"linear": self.settings.latent_share, "glsa": 1.0}.get(self.method, 0.0)
        if not features.descriptions.vectors.latent.shape[1]:
            self.latent_share = 0.0

    def fit(self, examples: Examples) -> Ranker:
        if examples.marked is None:
            return self._learn(examples)
        learned = self._learn(examples) if len(examples.rows) or examples.sentences else None
        return MarkedRanker(
            learned, self.features, examples.marked, len(self.features.distinct(examples).rows)
        )

    def _learn(self, examples: Examples) -> Ranker:
        # Only the linear ranker can learn from a sentence, so it serves until a report is interesting.
        if self.method == "linear" or (examples.sentences and not examples.interesting.any()):
            settings = self.settings.model_copy(update={"latent_share": self.latent_share})
            return LinearRanker(self.features, examples, settings)
        arguments = self.features.descriptions, examples, self.settings.k, self.latent_share
        if self.method != "ngram":
            return NeighbourRanker(*arguments)
        ranker = LikelihoodRanker(*arguments)
        ranker.models = self._language_models
        return ranker

    @cached_property
    def _language_models(self) -> "LikelihoodRatio":
        from eigenterm.reports.language_models.ratio import LikelihoodRatio

        return LikelihoodRatio(
            pc.coalesce(*self.features.reports.select(["description", "manufacturer_narrative"]).columns),
            self._model_settings,
        )
