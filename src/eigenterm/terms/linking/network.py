"""Fitting the ranker: one hidden layer that corrects the fixed scores, under a softmax over each list."""

from typing import NamedTuple

import numpy as np

from eigenterm.terms.linking.scoring import TEMPERATURE, Network

HIDDEN_UNITS = 16
PENALTY = 2.5  # on the squared parameters, against the summed loss
NOISE = 0.01  # the chance allowed for a wrong example, so that none pulls without limit
ITERATIONS = 60


class Lists(NamedTuple):
    """Candidates for some phrases. Padding has a score of minus infinity."""

    features: np.ndarray
    scores: np.ndarray
    right: np.ndarray

    def take(self, rows: np.ndarray) -> "Lists":
        return Lists(*(array[rows] for array in self))


def fit_network(lists: Lists, seed: int) -> Network:
    from scipy.optimize import minimize  # slow to import, and most builds have no examples

    lists = lists.take(np.flatnonzero(lists.right.sum(axis=1)))
    width = lists.features.shape[2]
    start = np.zeros((width + 2) * HIDDEN_UNITS + width)
    start[:-width] = np.random.default_rng(seed).normal(0, 0.2, len(start) - width)
    fitted = minimize(loss, start, (lists,), "L-BFGS-B", jac=True, options={"maxiter": ITERATIONS})
    return _network(fitted.x, width)


def _network(parameters: np.ndarray, width: int) -> Network:
    layers = parameters[:-width].reshape(width + 2, HIDDEN_UNITS)
    return Network(layers[:width], layers[width], layers[width + 1], parameters[-width:])


def loss(parameters: np.ndarray, lists: Lists) -> tuple[float, np.ndarray]:
    """The penalised negative log of the chance given to each list's right answers, and its gradient."""
    inputs = lists.features.reshape(-1, lists.features.shape[2])
    network = _network(parameters.astype(inputs.dtype), inputs.shape[1])
    hidden = np.tanh(inputs @ network.hidden + network.bias)
    correction = hidden @ network.output + inputs @ network.direct
    logits = lists.scores / TEMPERATURE + correction.reshape(lists.scores.shape)
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    right = (chances * lists.right).sum(axis=1, keepdims=True)
    by_logit = (chances * (right - lists.right) / (right + NOISE)).ravel()
    by_hidden = (1 - hidden**2) * by_logit[:, None] * network.output
    parts = (inputs.T @ by_hidden).ravel(), by_hidden.sum(axis=0), by_logit @ hidden, by_logit @ inputs
    value = -np.log(right + NOISE).sum(dtype=np.float64) + PENALTY * parameters @ parameters
    return float(value), np.concatenate(parts) + 2 * PENALTY * parameters
