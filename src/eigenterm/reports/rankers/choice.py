"""The ranker that an experiment asks for."""

from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pyarrow.compute as pc

from eigenterm.ngrams.settings import LmSettings
from eigenterm.reports.features import Examples, Features
from eigenterm.reports.rankers.linear import LinearRanker
from eigenterm.reports.rankers.neighbours import NeighbourRanker
from eigenterm.reports.settings import ReportsExperiment
from eigenterm.reports.vectors.space import Rows

if TYPE_CHECKING:
    from eigenterm.reports.language_models.ratio import LikelihoodRatio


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


class Trainer:
    """Fits an experiment's ranker to any labels, as often as needed."""

    def __init__(self, features: Features, experiment: ReportsExperiment) -> None:
        self.features, self.method, self.settings = features, experiment.method, experiment.ranker
        self._model_settings = experiment.language_model or LmSettings()
        self.latent_share = {"linear": self.settings.latent_share, "glsa": 1.0}.get(self.method, 0.0)
        if not features.descriptions.vectors.latent.shape[1]:
            self.latent_share = 0.0

    def fit(self, examples: Examples) -> Ranker:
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
