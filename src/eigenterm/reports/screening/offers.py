"""Choosing the next reports to read. It stores nothing, so a simulation makes the same choices."""

from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.reports.features import Examples
from eigenterm.reports.rankers.choice import Ranker, Trainer
from eigenterm.reports.rankers.neighbours import similarity_blocks

Strategy = Literal[
    "relevance", "uncertainty", "nearest", "estimate"
]  # the last is not the ranker's to choose
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)

EARLY_READS, EARLY_PERIOD, LATE_PERIOD = 30, 5, 100  # one card in each period explores
EXPLORATION_CANDIDATES = 16
RECENT_LABELS = 100  # nearness looks at no more, so that its cost does not grow with the labels


class Offer(NamedTuple):
    row: int
    how: str  # a strategy, or `exploration`


def explores(reads: int) -> bool:
    return (reads + 1) % (EARLY_PERIOD if reads < EARLY_READS else LATE_PERIOD) == 0


class Chooser:
    """What one set of labels makes of a collection. `examples` come in the order of labelling."""

    def __init__(self, trainer: Trainer, examples: Examples) -> None:
        self.trainer, self.features, self.examples = trainer, trainer.features, examples

    @cached_property
    def ranker(self) -> Ranker | None:
        rows, _, sentences, marked = self.examples
        return self.trainer.fit(self.examples) if len(rows) or sentences or marked else None

    @cached_property
    def scores(self) -> np.ndarray:
        return self.ranker.scores() if self.ranker else np.zeros(len(self.features))

    @cached_property
    def _recent(self) -> np.ndarray:
        return self.features.distinct(self.examples).rows[-RECENT_LABELS:]

    @cached_property
    def _nearness(self) -> np.ndarray:
        return self._nearness_of(None) if len(self._recent) else self.scores

    def offers(self, unread: np.ndarray, strategy: str, count: int, reads: int, seed: int = 0) -> list[Offer]:
        """Up to `count` rows of the mask `unread`, each of another card. `reads` times the exploration."""
        if strategy not in STRATEGIES:
            raise UserError(f"The strategy must be one of {', '.join(STRATEGIES)}.")
        priorities = np.where(unread, self._priorities(strategy), -np.inf)
        offers: list[Offer] = []
        while len(offers) < count and np.isfinite(priorities[row := int(priorities.argmax())]):
            offer, turn = Offer(row, strategy), reads + len(offers)
            if self.ranker is None or explores(turn):
                row = self._unlike_the_rest(
                    self._explored(np.isfinite(priorities), turn), offers, [seed, turn]
                )
                offer = Offer(row, "exploration")
            offers.append(offer)
            priorities[self.features.cards == self.features.cards[row]] = -np.inf
        return offers

    def _priorities(self, strategy: str) -> np.ndarray:
        if strategy == "nearest":
            return self._nearness
        return self.scores if strategy == "relevance" else -np.abs(self.scores)

    def _explored(self, unread: np.ndarray, turn: int) -> np.ndarray:
        """Early on, the upper half of the ranking: most of its cards would be read in the end anyway."""
        return unread & (self.scores >= np.median(self.scores[unread])) if turn < EARLY_READS else unread

    def _unlike_the_rest(self, unread: np.ndarray, offers: list[Offer], seed: list[int]) -> int:
        """The least familiar of a few random reports. The least familiar of all would be mere oddities."""
        rows = np.random.default_rng(seed).choice(np.flatnonzero(unread), EXPLORATION_CANDIDATES)
        seen = np.append(self._recent, [offer.row for offer in offers]).astype(np.int64)
        return int(rows[self._nearness_of(rows, seen).argmin()] if len(seen) else rows[0])

    def _nearness_of(self, rows: np.ndarray | None, seen: np.ndarray | None = None) -> np.ndarray:
        labelled = self._recent if seen is None else seen
        # The latent vectors alone are many times quicker, and are what the Chicago report compared.
        share = 1.0 if self.trainer.latent_share else 0.0
        blocks = similarity_blocks(self.features.descriptions, rows, labelled, share)
        return np.concatenate([block.max(axis=1) for block in blocks])
