"""The Chicago report's classifier: a vote among the nearest labelled reports, by cosine."""

from collections.abc import Iterator

import numpy as np

from eigenterm.core.parallel import run_in_threads
from eigenterm.reports.features import Examples, View
from eigenterm.reports.rankers.linear import LinearFunction
from eigenterm.reports.vectors.space import Rows

BLOCK_CELLS = 1 << 22


def similarity_blocks(
    view: View, rows: Rows | None, labelled: np.ndarray, latent_share: float
) -> Iterator[np.ndarray]:
    """The similarities of rows to the labelled rows, a bounded block of rows at a time."""
    chosen = np.arange(len(view.vectors))[slice(None) if rows is None else rows]
    others, step = view.vectors[labelled], max(1, BLOCK_CELLS // max(len(labelled), 100))

    def similarities(start: int) -> np.ndarray:
        block = chosen[start : start + step]
        if latent_share == 1:  # which spares a copy of the rows' words
            return view.vectors.latent[block] @ others.latent.T
        return view.vectors[block].similarities(others, latent_share)

    return run_in_threads(similarities, range(0, max(len(chosen), 1), step))


def nearest(similarities: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns of each row's k largest similarities, and those. Of equals, the first column wins."""
    left, rows = similarities.copy(), np.arange(len(similarities))
    columns = np.empty((len(left), min(k, left.shape[1])), np.int64)
    for place in range(columns.shape[1]):
        columns[:, place] = left.argmax(axis=1)
        left[rows, columns[:, place]] = -np.inf
    return columns, np.take_along_axis(similarities, columns, axis=1)


class NeighbourRanker:
    """score = (interesting votes - uninteresting votes + margin / 4) / k.

    The margin is the similarity to the nearest interesting report less that to the nearest uninteresting
    one. It orders reports with equal votes, and is too small to overturn a vote.
    """

    def __init__(self, view: View, examples: Examples, k: int, latent_share: float) -> None:
        self.view, self.latent_share = view, latent_share
        self.rows, self.interesting, self.k = examples.rows, examples.interesting, min(k, len(examples.rows))
        self._sides = self.interesting, ~self.interesting

    def scores(self, rows: Rows | None = None) -> np.ndarray:
        blocks = similarity_blocks(self.view, rows, self.rows, self.latent_share)
        return np.concatenate([self._vote(block) for block in blocks])

    def _vote(self, similarities: np.ndarray) -> np.ndarray:
        votes = np.where(self.interesting, 1, -1)[nearest(similarities, self.k)[0]].sum(axis=1)
        # A report that shares nothing with any labelled one has no neighbours to ask.
        votes[~similarities.any(axis=1)] = 0
        best = [similarities[:, side].max(axis=1) if side.any() else 0 for side in self._sides]
        return (votes + (best[0] - best[1]) / 4) / self.k

    def word_weights(self, row: int) -> dict[int, float]:
        """What each word adds to the margin."""
        similarities = next(similarity_blocks(self.view, [row], self.rows, self.latent_share))[0]
        signs = np.zeros(len(self.rows), np.float32)
        for side, sign in zip(self._sides, (1, -1), strict=True):
            if side.any():
                signs[np.where(side, similarities, -np.inf).argmax()] = sign
        labelled, share = self.view.vectors[self.rows], self.latent_share
        words, latent = (1 - share) * (signs @ labelled.words), share * (signs @ labelled.latent)
        margin = LinearFunction(words, latent, pairs=np.zeros(0))
        return margin.by_word(self.view, row)
