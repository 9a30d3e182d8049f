"""The default ranker: ridge regression on words, word pairs and latent vectors, with sharpened word weights.

With few labels a linear model spreads its weight thinly over many words, and the sum of their noise hides
the few that matter. So a second score uses the cubes of the word weights. Each word's weight borrows from
its neighbours in the latent space, which lets a word stand out although no labelled report holds it.
That score counts for less once the finds show that no few words mark them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from eigenterm.reports.features import Examples, Features, View
from eigenterm.reports.settings import RankerSettings
from eigenterm.reports.vectors.space import TINY, Rows, Vectors

NEGATIVE_WORD_SHARE = 0.3  # what is interesting is marked by words more often than what is dull
INTERESTING_SHARE = 0.67  # of the weight of all labels, as a missed report costs more than a needless read
SENTENCE_LABELS = 2.0  # a starting sentence counts as this many reports
# Of label with description, label with narrative, and the two views; worth as much as PRIOR_LABELS labels.
PRIOR_CORRELATIONS, PRIOR_LABELS = (0.4, 0.25, 0.4), 20
MOST_NARRATIVE_WEIGHT = 3
FEWEST_TO_LOCATE, MOST_TO_LOCATE, STRAY_SHARE = 3, 100, 0.1
SMALLEST_CORNER, LARGEST_CORNER_SHARE = 20, 0.5
LEAST_VARIANCE = 0.2
TOLERANCE = 1e-3
# A find is marked by its words if its sharpened score is this many deviations above the mean. The score
# keeps its full weight if this share of the finds is marked; the prior is worth so many finds.
MARKED_SCORE, MARKED_SHARE, PRIOR_FINDS = 1.5, 0.68, 10
TRUST = (0.07, 1.25)


@dataclass(frozen=True)
class LinearFunction:
    """A linear function of a text's vectors."""

    words: np.ndarray
    latent: np.ndarray
    pairs: np.ndarray
    offset: float = 0.0

    def __call__(self, vectors: Vectors) -> np.ndarray:
        scores = vectors.words @ self.words + vectors.latent @ self.latent + vectors.pairs @ self.pairs
        return scores + np.float32(self.offset)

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
        rows, interesting, sentences, _ = features.distinct(examples)
        described = features.descriptions.vectors[rows]
        view = features.descriptions
        self.description, self._boundary = fit_view(view, described, interesting, sentences, settings)
        self.narrative, self.narrative_weight = None, 0.0
        if features.narratives and (narrated := features.narratives.vectors[rows]).has_words.any():
            told = narrated.has_words
            self.narrative_weight = _narrative_weight(described[told], narrated[told], interesting[told])
            if self.narrative_weight:
                self.narrative, _ = fit_view(
                    features.narratives, narrated[told], interesting[told], None, settings
                )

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
) -> tuple[LinearFunction, float]:
    """A function whose values on comparable reports have mean 0 and spread 1, and where its classes meet."""
    sample, average = _comparable(view, labelled, interesting)
    pair_share = settings.pair_share if labelled.pairs.shape[1] else 0.0
    finds = labelled.words[interesting]
    labelled, targets, importance = _training_set(labelled, interesting, sentences, average, settings)
    # Reports that are much alike differ by little, and would be over-penalised.
    usual_similarity = float(average.similarities(average, settings.latent_share)[0, 0])
    variance = max(1 - usual_similarity, LEAST_VARIANCE)
    penalties = settings.penalty * variance * np.sqrt(len(labelled)) / importance
    plain, dual = ridge(labelled, np.where(targets, 1.0, -1.0), penalties, settings.latent_share, pair_share)

    plain_scores = plain(sample)
    typical_scale = np.float32(np.median(sample.scale) if len(sample) else 0)
    cubes = _cubes(plain.words + typical_scale * view.space.through_latent(plain.latent))
    cube_scores = sample.words @ cubes
    sharpening = settings.sharpening * _trust_in_few_words(finds @ cubes, cube_scores)
    plain_share, cube_share = 1 / _spread(plain_scores), sharpening / _spread(cube_scores)
    scores = plain_share * plain_scores + cube_share * cube_scores
    mean, spread = scores.sum() / max(len(scores), 1), _spread(scores)
    words, latent = plain_share * plain.words + cube_share * cubes, plain_share * plain.latent
    offset = float((plain_share * plain.offset - mean) / spread)
    weights = LinearFunction(words / spread, latent / spread, plain_share / spread * plain.pairs, offset)
    if not len(scores):
        return weights, 0.0
    # The classes meet midway between their plain scores, with each report's pull on its own score cut to its
    # usual pull on another's. As many reports lie above that point in the final score as in the plain one.
    held_out = plain(labelled)
    held_out[:-1] -= dual[:-1] * (1 - (1 - pair_share) * usual_similarity)  # the last is the average report
    middle = sum(np.average(held_out[side], weights=importance[side]) for side in (targets, ~targets)) / 2
    return weights, float((np.interp(middle, np.sort(plain_scores), np.sort(scores)) - mean) / spread)


def _trust_in_few_words(finds: np.ndarray, sample: np.ndarray) -> float:
    """From the sharpened scores of the finds and of the collection: near 1 if a few words mark the finds."""
    if not len(finds) or not len(sample):
        return 1.0
    marked = np.mean(finds > sample.mean() + MARKED_SCORE * _spread(sample))
    seen = np.clip((marked / MARKED_SHARE) ** 3, *TRUST)
    return float((len(finds) * seen + PRIOR_FINDS) / (len(finds) + PRIOR_FINDS))


def _comparable(view: View, labelled: Vectors, interesting: np.ndarray) -> tuple[Vectors, Vectors]:
    """A sample of the reports that the labelled ones could have been drawn from, and its average.

    It is the whole collection's, unless a few labels of both kinds all lie in one corner, such as one device.
    Many labels in one corner say no such thing, as screening itself draws them there.
    """
    if min(interesting.sum(), (~interesting).sum()) >= FEWEST_TO_LOCATE and len(labelled) <= MOST_TO_LOCATE:
        total = labelled.latent.sum(axis=0)
        held_out = (labelled.latent @ total - (labelled.scale > 0)) / (len(labelled) - 1)
        near = view.reference.latent @ total / len(labelled) >= np.quantile(held_out, STRAY_SHARE)
        if SMALLEST_CORNER <= near.sum() <= LARGEST_CORNER_SHARE * len(near):
            return (sample := view.reference[near]), sample.mean()
    return view.reference, view.average


def _training_set(
    labelled: Vectors,
    interesting: np.ndarray,
    sentences: Vectors | None,
    average: Vectors,
    settings: RankerSettings,
) -> tuple[Vectors, np.ndarray, np.ndarray]:
    """The labelled reports, the sentences and the average report, with their classes and weights.

    The average report is a weak negative, and stands in for a class that has no labels yet.
    """
    counts = np.ones(len(labelled))
    if sentences:
        labelled, interesting = labelled.join(sentences), np.append(interesting, [True] * len(sentences))
        counts = np.append(counts, np.full(len(sentences), SENTENCE_LABELS))
    total, sizes = counts.sum(), np.array([counts[~interesting].sum(), counts[interesting].sum()])
    shares = np.where(interesting, INTERESTING_SHARE, 1 - INTERESTING_SHARE)
    weak = settings.unlabelled_weight * np.sqrt(total) if sizes.all() else total / 2
    importance = np.append(total * shares * counts / sizes[interesting.astype(int)], weak + TINY)
    return labelled.join(average), np.append(interesting, not interesting.any()), importance


def ridge(
    labelled: Vectors, targets: np.ndarray, penalties: np.ndarray, latent_share: float, pair_share: float
) -> tuple[LinearFunction, np.ndarray]:
    """Solve (K + 1 + diag(penalties)) a = y, where K holds the similarities, y the targets, and 1 is a bias.

    Return the weights and a. Conjugate gradients never form K, so a fit is linear in the labels.
    """
    by_word, by_pair = labelled.words.T, labelled.pairs.T

    def weights_of(dual: np.ndarray) -> LinearFunction:
        rest = (1 - pair_share) * dual
        words, latent = by_word @ ((1 - latent_share) * rest), latent_share * rest @ labelled.latent
        return LinearFunction(words, latent, by_pair @ (pair_share * dual), float(dual.sum()))

    def apply(dual: np.ndarray) -> np.ndarray:
        return weights_of(dual.astype(np.float32))(labelled) + penalties * dual

    size = len(labelled)
    system = LinearOperator((size, size), apply, dtype=np.float64)
    scaling = LinearOperator((size, size), lambda residual: residual / (1 + penalties), dtype=np.float64)
    dual, _ = cg(system, targets, rtol=TOLERANCE, M=scaling)
    return weights_of(dual.astype(np.float32)), dual


def _cubes(weights: np.ndarray) -> np.ndarray:
    weights = weights / (np.abs(weights).max(initial=0) + np.float32(TINY))
    cubes = weights * weights * weights
    return np.maximum(cubes, NEGATIVE_WORD_SHARE * cubes)


def _narrative_weight(descriptions: Vectors, narratives: Vectors, interesting: np.ndarray) -> float:
    """The ratio of the two views' coefficients, in a regression of the labels on their held-out margins."""
    if min(interesting.sum(), (~interesting).sum()) < 2:
        return 0.0
    margins = [_held_out_margins(view, interesting) for view in (descriptions, narratives)]
    if min(margin.std() for margin in margins) < TINY:
        return 0.0
    seen = np.corrcoef([*margins, interesting])[[0, 1, 0], [2, 2, 1]]
    trust = len(interesting) / (len(interesting) + PRIOR_LABELS)
    described, narrated, overlap = trust * seen + (1 - trust) * np.array(PRIOR_CORRELATIONS)
    ratio = (narrated - overlap * described) / max(described - overlap * narrated, TINY)
    return float(np.clip(ratio, 0, MOST_NARRATIVE_WEIGHT))


def _held_out_margins(vectors: Vectors, interesting: np.ndarray) -> np.ndarray:
    """For each report, how much nearer it is to the other interesting ones than to the other dull ones."""
    margins = np.zeros(len(vectors))
    own = vectors.has_words * 1 + (vectors.scale > 0)  # its similarity to itself, in words and latent space
    for side, sign in ((interesting, 1), (~interesting, -1)):
        members = side.astype(np.float32)
        sums = vectors.words @ (members @ vectors.words) + vectors.latent @ (members @ vectors.latent)
        margins += sign * (sums - own * side) / (side.sum() - side)
    return margins


def _spread(scores: np.ndarray) -> np.float32:
    return np.float32(scores.std() if len(scores) and scores.std() > TINY else 1)
