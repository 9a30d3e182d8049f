"""The `latent_space` stage: vectors for words and n-grams, trained so that two names of a concept meet.

A word is the sum of its features' vectors, and a name the sum of its words'. The loss is the softmax
cross-entropy of each name's partner among all the names of a batch. The optimiser is row-wise Adagrad.
A feature's idf scales both its starting vector and its steps.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numba import njit
from scipy import sparse

from eigenterm.core.progress import track
from eigenterm.files.arrays import save_arrays
from eigenterm.numeric.ragged import offsets_of_sorted, row_sums, take_rows
from eigenterm.terms.index.hashing import latent_features
from eigenterm.terms.index.names import Names, NameWords
from eigenterm.terms.index.settings import LatentSettings
from eigenterm.terms.index.vectors import LatentFacts, LatentSpace, quantise, weighted_sums

MOST_BUCKETS = 1 << 19
DIMENSIONS = 256
# A group's chance of being drawn grows with its size, and depends on where it comes from.
SIZE_EXPONENT = 0.75
BACKGROUND_CHANCE = 0.5
LISTED_CHANCE = 4
BACKGROUND_PER_NAME = 1000  # caps the training that a tiny edition pays for

# A small edition is outnumbered by the background, and has no use for most of it. It is as accurate with a
# smaller table, trained on the groups that bear on it. Shorter starting vectors make up for fewer steps.
SMALL_EDITION_NAMES = 20_000
SMALL_BUCKETS, SMALL_DIMENSIONS, SMALL_START = 1 << 15, 128, 0.5
LEAST_RELEVANCE = 0.15


def train_space(out: Path, name_words: Path, settings: LatentSettings) -> LatentFacts:
    random = np.random.default_rng(settings.seed)
    names = _training_names(NameWords(name_words).read(), settings, random)
    own_names = int(np.searchsorted(names.groups, names.concepts))
    is_small = own_names < min(SMALL_EDITION_NAMES, len(names.groups) / 2)
    used, words = np.unique(names.words, return_inverse=True)
    buckets = min(SMALL_BUCKETS if is_small else MOST_BUCKETS, 1 << int(4 * len(used) + 1024).bit_length())
    offsets, features = latent_features([names.vocabulary[word] for word in used], buckets)
    features_of = sparse.csr_array(
        (np.ones(len(features), np.float32), features, offsets), (len(used), buckets)
    )
    frequency = features_of.T @ np.bincount(words)
    weights = np.maximum(np.log((len(names.groups) + 1) / (frequency + 1)) + 1, 1).astype(np.float32)
    dimensions = settings.dimensions or (SMALL_DIMENSIONS if is_small else DIMENSIONS)
    table = random.standard_normal((buckets, dimensions), np.float32)
    table *= weights[:, None] * np.float32((SMALL_START if is_small else 1) / dimensions**0.5)

    sampler = _Sampler(names, _relevance(names, own_names) if is_small else 1.0, random)
    squares, rates = np.full(buckets, 1e-12, np.float32), weights * np.float32(settings.learning_rate)
    losses = []
    for _ in track(range(sampler.steps(settings)), "Training the latent space"):
        starts, places = take_rows(names.offsets, sampler.batch(settings.batch))
        present, columns = np.unique(words[places], return_inverse=True)
        words_of = sparse.csr_array((np.ones(len(columns), np.float32), columns, starts))
        active = features_of[present]
        loss, gradient = _loss(_sums(words_of, _sums(active, table)), settings.temperature)
        by_feature, by_word = active.tocsc(), _sums(words_of.tocsc(), gradient)
        _descend(table, squares, by_feature.indptr, by_feature.indices, rates, by_word)
        losses.append(loss)

    rows, scales = quantise(table)
    save_arrays(out, feature_vectors=rows, feature_scales=scales)
    curve = {"step": np.arange(len(losses), dtype=np.int32), "loss": np.array(losses, np.float32)}
    pq.write_table(pa.table(curve), LatentSpace(out).latent_space)
    return LatentFacts(len(names.groups), len(losses), buckets)


def _training_names(names: Names, settings: LatentSettings, random: np.random.Generator) -> Names:
    """Distinct names: the edition's, sampled by concept if there are too many, and the background's."""
    distinct = names.first_of_their_words() & ~names.of_kind("expression")
    own = names.groups < names.concepts
    share = settings.most_names / max(1, int(np.count_nonzero(distinct & own)))
    sampled = random.random(names.groups[-1] + 1) < share
    return names.take(np.flatnonzero(distinct & (~own | sampled[names.groups])))


def _relevance(names: Names, own_names: int) -> np.ndarray:
    """For each group: the share, by idf, of its nearest name's words that the edition uses, squared."""
    own_words = names.words[: names.offsets[own_names]]
    is_own = np.bincount(own_words, minlength=len(names.vocabulary))[names.words] > 0
    idf = np.log((len(names.groups) + 1) / np.bincount(names.words)[names.words])
    nearest = np.zeros(names.groups[-1] + 1)
    np.maximum.at(nearest, names.groups, row_sums(names.offsets, idf * is_own) / row_sums(names.offsets, idf))
    return np.maximum(nearest**2, LEAST_RELEVANCE)


class _Sampler:
    """Draws two names each from distinct groups."""

    def __init__(self, names: Names, relevance: np.ndarray | float, random: np.random.Generator) -> None:
        self._random = random
        self._starts = offsets_of_sorted(names.groups, names.groups[-1] + 1)
        self._sizes = np.diff(self._starts)
        self._own_names = int(self._starts[min(names.concepts, len(self._sizes))])
        self._names_to_draw = np.sum((self._sizes > 1) * self._sizes * relevance)
        chance = (self._sizes > 1) * self._sizes**SIZE_EXPONENT * relevance
        chance[names.concepts :] *= BACKGROUND_CHANCE
        chance[np.unique(names.groups[names.of_kind("listed", "alike")])] *= LISTED_CHANCE
        self._cumulative = np.cumsum(chance)

    def steps(self, settings: LatentSettings) -> int:
        if np.count_nonzero(self._sizes > 1) < 2:
            return 0
        names = min(self._names_to_draw, self._own_names * BACKGROUND_PER_NAME)
        return min(settings.most_steps, int(np.ceil(settings.epochs * names / (2 * settings.batch))))

    def batch(self, size: int) -> np.ndarray:
        """The rows of some names, then the rows of their partners."""
        draws = self._random.random(size) * self._cumulative[-1]
        groups = np.unique(np.searchsorted(self._cumulative, draws, side="right"))
        sizes = self._sizes[groups]
        first = self._random.integers(sizes)
        second = (first + self._random.integers(1, sizes)) % sizes
        return np.concatenate((self._starts[groups] + first, self._starts[groups] + second))


def _loss(vectors: np.ndarray, temperature: float) -> tuple[float, np.ndarray]:
    """The loss in both directions over a batch of names and their partners, and its gradient."""
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    units = vectors / norms
    left, right = np.split(units, 2)
    odds = (left / temperature) @ right.T
    odds -= 1 / temperature
    np.exp(odds, out=odds)
    by_row, by_column = odds.sum(axis=1), odds.sum(axis=0)
    loss = np.log(by_row).mean() + np.log(by_column).mean() - 2 * np.log(odds.diagonal()).mean()
    odds *= 1 / by_row[:, None] + 1 / by_column
    odds[np.diag_indices(len(odds))] -= 2
    gradient = np.concatenate((odds @ right, odds.T @ left)) / (temperature * len(odds))
    gradient -= units * (gradient * units).sum(axis=1, keepdims=True)
    return float(loss), gradient / norms


def _sums(members: sparse.csr_array | sparse.csc_array, vectors: np.ndarray) -> np.ndarray:
    """The sum of the vectors that each row of a CSR matrix lists, or each column of a CSC one."""
    return weighted_sums(
        members.indptr.astype(np.int64), members.indices.astype(np.int32), members.data, vectors
    )


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    table: np.ndarray,
    squares: np.ndarray,
    offsets: np.ndarray,
    words: np.ndarray,
    rates: np.ndarray,
    word_gradients: np.ndarray,
) -> None:
    """One Adagrad step for each feature f, given the batch's words `words[offsets[f]:offsets[f + 1]]`."""
    width = table.shape[1]
    gradient = np.empty(width, np.float32)
    for feature in range(len(table)):
        if offsets[feature] == offsets[feature + 1]:
            continue
        for column in range(width):
            gradient[column] = 0
        for at in range(offsets[feature], offsets[feature + 1]):
            of_word = word_gradients[words[at]]
            for column in range(width):
                gradient[column] += of_word[column]
        square = np.float32(0)
        for column in range(width):
            square += gradient[column] * gradient[column]
        squares[feature] += square
        step, vector = rates[feature] / np.sqrt(squares[feature]), table[feature]
        for column in range(width):
            vector[column] -= step * gradient[column]
