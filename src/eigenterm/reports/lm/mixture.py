"""Mixing the model of a few reports with the model of many: p = w p_own + (1 - w) p_unlabelled."""

from dataclasses import dataclass

import numpy as np

from eigenterm.reports.lm.counts import count_ngrams
from eigenterm.reports.lm.model import LanguageModel, Scorer
from eigenterm.reports.lm.settings import ModelSettings
from eigenterm.reports.lm.smoothing import estimate
from eigenterm.reports.lm.vocabulary import START, Vocabulary
from eigenterm.text.tokens import Documents

FOLDS = 4
ENOUGH_WORDS = 20_000  # to fit one number
LEAST_WEIGHT = 0.01  # neither model is ever silenced
UNFITTED_WEIGHT = 0.5  # when there is no second text to hold out


@dataclass(frozen=True)
class Mixture(Scorer):
    vocabulary: Vocabulary
    own: LanguageModel
    unlabelled: LanguageModel
    weight: float

    def log_probabilities(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (own, own_orders), (other, orders) = (m.log_probabilities(words) for m in (self.own, self.unlabelled))
        return mix(own, other, self.weight), np.maximum(own_orders, orders)


def fit_model(vocabulary: Vocabulary, sentences: Documents, settings: ModelSettings) -> LanguageModel:
    return estimate(count_ngrams(vocabulary, sentences, settings.order), settings.smoothing)


def mix(own: np.ndarray, unlabelled: np.ndarray, weight: float) -> np.ndarray:
    """Mix log10 probabilities."""
    return unlabelled + np.log10(1 + weight * np.expm1((own - unlabelled).astype(np.float64) * np.log(10)))


def best_weight(own: np.ndarray, unlabelled: np.ndarray) -> float:
    """The weight of greatest likelihood. The likelihood is concave in it, so bisect on the slope."""
    excess = 10 ** (own - unlabelled).astype(np.float64) - 1
    low, high = LEAST_WEIGHT, 1 - LEAST_WEIGHT
    while high - low > 1e-4:
        weight = (low + high) / 2
        low, high = (weight, high) if (excess / (1 + weight * excess)).sum() > 0 else (low, weight)
    return (low + high) / 2


def held_out_weight(
    vocabulary: Vocabulary,
    sentences: Documents,
    groups: np.ndarray,
    unlabelled: np.ndarray,
    settings: ModelSettings,
) -> float:
    """Fit the weight on each quarter of the sentences in turn, under a model of the other three.

    `groups` numbers twins alike, and they are held out together. `unlabelled` is the log10 probability of
    each position under the unlabelled model.
    """
    lengths = np.diff(sentences.offsets)
    distinct = np.unique(groups[lengths > 0])
    if len(distinct) < 2:
        return UNFITTED_WEIGHT
    folds, own, other = np.searchsorted(distinct, groups) % FOLDS, [], []
    for fold in range(min(FOLDS, len(distinct))):
        model = fit_model(vocabulary, sentences.take(np.flatnonzero(folds != fold)), settings)
        held_out = np.repeat(folds == fold, lengths)
        words = sentences.ids[held_out]
        own.append(model.log_probabilities(words)[0][words != START])
        other.append(unlabelled[held_out][words != START])
        if sum(map(len, own)) >= ENOUGH_WORDS:
            break
    return best_weight(np.concatenate(own), np.concatenate(other))


def fit_mixture(
    own: LanguageModel,
    sentences: Documents,
    groups: np.ndarray,
    unlabelled: LanguageModel,
    settings: ModelSettings,
) -> Mixture:
    """Mix the model of some sentences with one that was trained on none of them."""
    logs, _ = unlabelled.log_probabilities(sentences.ids)
    return Mixture(
        own.vocabulary, own, unlabelled, held_out_weight(own.vocabulary, sentences, groups, logs, settings)
    )
