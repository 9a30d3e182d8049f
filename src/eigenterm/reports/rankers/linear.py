"""The default ranker: ridge regression, with its word weights sharpened.

With few labels a linear model spreads its weight thinly over many words, and the sum of their noise hides
the few that matter. So a second score uses the cubes of the word weights. Each word's weight borrows from
its neighbours in the latent space, which lets a word stand out although no labelled report holds it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from eigenterm.reports.features import Examples, Features, View
from eigenterm.reports.settings import RankerSettings
from eigenterm.reports.vectors import TINY, Rows, Vectors

NEGATIVE_WORD_SHARE = 0.3  # what is interesting is marked by words more often than what is dull
SENTENCE_LABELS = 2.0  # a starting sentence counts as this many reports
NARRATIVE_PRIOR, NARRATIVE_PRIOR_LABELS = 0.4, 20
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Weights:
    """A linear function of a text's vectors."""

    words: np.ndarray
    latent: np.ndarray
    offset: float = 0.0

    def __call__(self, vectors: Vectors) -> np.ndarray:
        return vectors.words @ self.words + vectors.latent @ self.latent + np.float32(self.offset)

    def by_word(self, view: View, row: int) -> dict[int, float]:
        """What each word of a report adds to its score."""
        report = view.vectors[row : row + 1]
        weights = self.words + report.scale[0] * view.space.through_latent(self.latent)
        ids = report.words.indices
        return dict(zip(ids.tolist(), (report.words.data * weights[ids]).tolist(), strict=True))


class LinearRanker:
    """Scores are in standard deviations of the collection's scores."""

    def __init__(self, features: Features, examples: Examples, settings: RankerSettings) -> None:
        self.features = features
        rows, interesting, sentences = features.distinct(examples)
        described = features.descriptions.vectors[rows]
        self.description, boundary = fit_view(
            features.descriptions, described, interesting, sentences, settings
        )
        self.narrative, self.narrative_weight = None, 0.0
        if features.narratives and (narrated := features.narratives.vectors[rows]).has_words.any():
            told = narrated.has_words
            self.narrative_weight = _narrative_weight(described[told], narrated[told], interesting[told])
            if self.narrative_weight:
                self.narrative, _ = fit_view(
                    features.narratives, narrated[told], interesting[told], None, settings
                )
        self._boundary = boundary

    def scores(self, rows: Rows | None = None) -> np.ndarray:
        def chosen(view: View) -> Vectors:
            return view.vectors if rows is None else view.vectors[rows]

        scores = self.description(chosen(self.features.descriptions))
        if self.narrative and self.features.narratives:
            narratives = chosen(self.features.narratives)
            scores += self.narrative_weight * self.narrative(narratives) * narratives.has_words
        return scores / np.hypot(1, self.narrative_weight) - self._boundary

    def word_weights(self, row: int) -> dict[int, float]:
        weights = self.description.by_word(self.features.descriptions, row)
        if self.narrative and self.features.narratives:
            for word, weight in self.narrative.by_word(self.features.narratives, row).items():
                weights[word] = weights.get(word, 0) + self.narrative_weight * weight
        return weights


def fit_view(
    view: View,
    labelled: Vectors,
    interesting: np.ndarray,
    sentences: Vectors | None,
    settings: RankerSettings,
) -> tuple[Weights, float]:
    """A function whose values over the collection have mean 0 and spread 1, and where its classes meet."""
    counts = np.ones(len(labelled))
    if sentences:
        labelled, interesting = (
            labelled.join(sentences),
            np.append(interesting, np.ones(len(sentences), bool)),
        )
        counts = np.append(counts, np.full(len(sentences), SENTENCE_LABELS))
    # The average report is a weak negative, and stands in for a class that has no labels yet.
    total, sizes = counts.sum(), np.array([counts[~interesting].sum(), counts[interesting].sum()])
    importance = counts * total / 2 / sizes[interesting.astype(int)]
    importance = np.append(importance, total * (settings.unlabelled_weight if sizes.all() else 0.5) + TINY)
    labelled, targets = labelled.join(view.average), np.append(interesting, not interesting.any())
    plain = ridge(
        labelled, targets, settings.penalty * np.sqrt(total + 1) / importance, settings.latent_share
    )

    plain_scores = plain(view.reference)
    cubes = _cubes(plain.words + _typical(view.reference.scale) * view.space.through_latent(plain.latent))
    cube_scores = view.reference.words @ cubes
    a, b = 1 / _spread(plain_scores), settings.sharpening / _spread(cube_scores)
    scores = a * plain_scores + b * cube_scores
    mean, spread = scores.sum() / max(len(scores), 1), _spread(scores)
    weights = Weights(
        (a * plain.words + b * cubes) / spread, a * plain.latent / spread, float(-mean / spread)
    )
    if not len(scores):
        return weights, 0.0
    # The cubes flatter the labelled reports, so the plain model says what share of reports lies above 0.
    fitted = plain(labelled)
    middle = sum(np.average(fitted[side], weights=importance[side]) for side in (targets, ~targets)) / 2
    return weights, float((np.interp(middle, np.sort(plain_scores), np.sort(scores)) - mean) / spread)


def ridge(labelled: Vectors, interesting: np.ndarray, penalties: np.ndarray, latent_share: float) -> Weights:
    """Solve (K + 1 + diag(penalties)) a = y, where K holds the similarities, y is 1 or -1 and 1 is a bias.

    Conjugate gradients never form K, so a fit costs a few dozen passes over the labelled vectors.
    """
    words, by_word, latent = labelled.words, labelled.words.T, labelled.latent

    def weights_of(dual: np.ndarray) -> Weights:
        return Weights(
            (1 - latent_share) * (by_word @ dual), latent_share * (dual @ latent), float(dual.sum())
        )

    def apply(dual: np.ndarray) -> np.ndarray:
        return weights_of(dual.astype(np.float32))(labelled) + penalties * dual

    size = words.shape[0]
    system = LinearOperator((size, size), apply, dtype=np.float64)
    scaling = LinearOperator((size, size), lambda residual: residual / (1 + penalties), dtype=np.float64)
    dual, _ = cg(system, np.where(interesting, 1.0, -1.0), rtol=TOLERANCE, M=scaling)
    return weights_of(dual.astype(np.float32))


def _cubes(weights: np.ndarray) -> np.ndarray:
    weights = weights / (np.abs(weights).max(initial=0) + np.float32(TINY))
    cubes = weights * weights * weights
    return np.maximum(cubes, NEGATIVE_WORD_SHARE * cubes)


def _narrative_weight(descriptions: Vectors, narratives: Vectors, interesting: np.ndarray) -> float:
    """More than the prior when narratives tell held-out labels apart better than descriptions do."""
    if min(interesting.sum(), (~interesting).sum()) < 2:
        return 0.0
    described, narrated = (_held_out_correlation(view, interesting) for view in (descriptions, narratives))
    learned = np.clip(narrated / max(described, 0.2), 0, 1.5) ** 2
    trust = len(interesting) / (len(interesting) + NARRATIVE_PRIOR_LABELS)
    return float(trust * learned + (1 - trust) * NARRATIVE_PRIOR)


def _held_out_correlation(vectors: Vectors, interesting: np.ndarray) -> float:
    """How well each label follows from the two class means of the other reports."""
    margins = np.zeros(len(vectors))
    own = 1 + (vectors.scale > 0)  # a report's words and latent vector each add 1 to its own similarity
    for side, sign in ((interesting, 1), (~interesting, -1)):
        members = side.astype(np.float32)
        sums = Weights(members @ vectors.words, members @ vectors.latent)(vectors)
        margins += sign * (sums - own * side) / (side.sum() - side)
    return float(np.corrcoef(margins, interesting)[0, 1]) if margins.std() > TINY else 0.0


def _typical(scales: np.ndarray) -> np.float32:
    return np.float32(np.median(scales) if len(scales) else 0)


def _spread(scores: np.ndarray) -> np.float32:
    return np.float32(scores.std() if len(scores) and scores.std() > TINY else 1)
