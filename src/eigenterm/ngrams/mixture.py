"""Mixing the model of a few reports with the model of many: p = w p_own + (1 - w) p_unlabelled."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from eigenterm.ngrams.counts import count_ngrams
from eigenterm.ngrams.model import LanguageModel, Scorer
from eigenterm.ngrams.settings import ModelSettings
from eigenterm.ngrams.smoothing import estimate
from eigenterm.ngrams.vocabulary import START, Vocabulary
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


def best_weight(advantages: np.ndarray) -> float:
    """The weight of greatest likelihood, from log10 (p_own / p_unlabelled) of held-out words.

    The likelihood is concave in the weight, so it has one peak.
    """
    if not len(advantages):
        return UNFITTED_WEIGHT
    excess = 10 ** advantages.astype(np.float64) - 1
    bounds = (LEAST_WEIGHT, 1 - LEAST_WEIGHT)
    return float(minimize_scalar(lambda weight: -np.log1p(weight * excess).sum(), bounds=bounds).x)


def held_out_advantages(
    vocabulary: Vocabulary,
    sentences: Documents,
    groups: np.ndarray,
    unlabelled: np.ndarray,
    settings: ModelSettings,
) -> np.ndarray:
    """What `best_weight` needs, from each quarter of the sentences under a model of the other three.

    `groups` numbers twins alike, and they are held out together. `unlabelled` is the log10 probability of
    each position under the unlabelled model.
    """
    lengths = np.diff(sentences.offsets)
    distinct = np.unique(groups[lengths > 0])
    folds, found = np.searchsorted(distinct, groups) % FOLDS, [np.empty(0)]
    for fold in range(min(FOLDS, len(distinct)) if len(distinct) > 1 else 0):
        model = fit_model(vocabulary, sentences.take(np.flatnonzero(folds != fold)), settings)
        held_out = np.repeat(folds == fold, lengths)
        words = sentences.ids[held_out]
        found.append((model.log_probabilities(words)[0] - unlabelled[held_out])[words != START])
        if sum(map(len, found)) >= ENOUGH_WORDS:
            break
    return np.concatenate(found)


def fit_mixture(
    own: LanguageModel,
    sentences: Documents,
    groups: np.ndarray,
    unlabelled: LanguageModel,
    settings: ModelSettings,
) -> Mixture:
    """Mix the model of some sentences with one that was trained on none of them."""
    logs, _ = unlabelled.log_probabilities(sentences.ids)
    weight = best_weight(held_out_advantages(own.vocabulary, sentences, groups, logs, settings))
    return Mixture(own.vocabulary, own, unlabelled, weight)
