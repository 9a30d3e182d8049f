"""Replaying the screening of a fully labelled collection."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.core.plots import save_figure
from eigenterm.reports.features import Examples
from eigenterm.reports.rankers.choice import Trainer
from eigenterm.reports.rankers.ranking import RankedCollection
from eigenterm.reports.screening.estimate import SAMPLE_SIZE, draw, estimate_count
from eigenterm.reports.screening.offers import Chooser, Offer
from eigenterm.reports.screening.stopping import StoppingRule

REFIT_SHARE = 0.02
CURVE_POINTS = 100
READS_BEFORE_SAMPLE = 50


@dataclass(frozen=True)
class Replay:
    """A card takes the true label of the report that is shown, and passes it to its duplicates."""

    rule: StoppingRule
    cards: int  # in the whole collection
    offers: list[Offer]
    recall: np.ndarray  # after each read: the share of the truly interesting reports labelled so
    stopped_at: int | None  # reads when the rule first allowed a stop

    @property
    def reads_to_target(self) -> int | None:
        """None if too many interesting reports hid behind an uninteresting duplicate."""
        reached = np.flatnonzero(self.recall >= self.rule.recall - 1e-9)
        return int(reached[0]) + 1 if len(reached) else None

    @property
    def recall_at_stop(self) -> float | None:
        return float(self.recall[self.stopped_at - 1]) if self.stopped_at else None

    def summary(self) -> dict[str, float | None]:
        figures = ("cards", "reads_to_target", "stopped_at", "recall_at_stop")
        return {name: getattr(self, name) for name in figures}

    def curve(self) -> list[tuple[int, float]]:
        """(reads, recall) at evenly spaced points."""
        reads = np.unique(np.linspace(1, len(self.recall), CURVE_POINTS).astype(int))
        return list(zip(reads.tolist(), self.recall[reads - 1].tolist(), strict=True))


def true_labels(collection: RankedCollection, labels: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the reports to replay, which leave out the unsure, and of the interesting ones."""
    features = collection.features
    unlabelled = features.has_text.copy()
    unlabelled[[row for row in features.rows_of(list(labels)) if row >= 0]] = False
    if unlabelled.any():
        raise UserError(
            f"A simulation needs a label for every report with text, and {unlabelled.sum():,} of "
            f"{features.has_text.sum():,} have none. Give {option('labels')} with the rest."
        )
    rows, interesting, *_ = features.examples(labels)
    if interesting.all() or not interesting.any():
        raise UserError("A simulation needs both interesting and uninteresting reports.")
    pool, truth = np.zeros((2, len(features)), bool)
    pool[rows], truth[rows] = True, interesting
    return pool, truth


def replay(
    trainer: Trainer,
    pool: np.ndarray,
    truth: np.ndarray,
    *,
    seed: int = 0,
    start: Sequence[int] | None = None,
    strategy: str = "relevance",
    rule: StoppingRule | None = None,
    refit_share: float = REFIT_SHARE,
    until_stop: bool = True,
    most_reads: int | None = None,
) -> Replay:
    """Read from one interesting and one uninteresting report until the target is met and the rule stops.

    The ranker is fitted again after each read, or after `refit_share` of the reads so far if that is more.
    """
    if strategy == "estimate":
        raise UserError(f"To replay estimates, give {option('estimate')} with the size of the sample.")
    rule, groups, unread = rule or StoppingRule(), trainer.features.cards, pool.copy()
    if start is None:
        random = np.random.default_rng(seed)
        start = [int(random.choice(np.flatnonzero(pool & (truth == label)))) for label in (True, False)]
    cards = left = len(np.unique(groups[pool]))
    worth = np.bincount(groups, weights=pool & truth)
    wanted = math.ceil(rule.recall * worth.sum() - 1e-9)
    offers: list[Offer] = []
    labelled: list[float] = []
    queue, found, passed_over, stopped_at = [Offer(row, "example") for row in start], 0, 1.0, None
    while left and len(offers) != most_reads:
        if not queue:
            rows = np.array([offer.row for offer in offers])
            count = max(1, int(refit_share * len(offers)))
            chooser = Chooser(trainer, Examples(rows, truth[rows]))
            queue = chooser.offers(unread, strategy, count, len(offers), seed)
        row, how = offer = queue.pop(0)
        if not unread[row]:
            continue
        if truth[row]:
            found, passed_over = found + 1, 1.0
        elif how == "relevance":
            passed_over *= 1 - 1 / left
        unread[groups == groups[row]] = False
        left -= 1
        offers.append(offer)
        labelled.append((labelled[-1] if labelled else 0) + truth[row] * worth[groups[row]])
        if stopped_at is None and rule.can_stop(found, left, passed_over):
            stopped_at = len(offers)
        if labelled[-1] >= wanted and (stopped_at or not until_stop):
            break
    return Replay(rule, cards, offers, np.array(labelled) / worth.sum(), stopped_at)


def simulate(
    collection: RankedCollection, labels: Mapping[str, str], *, runs: int = 5, seed: int = 0, **options: Any
) -> list[Replay]:
    """Replay the screening from several starting pairs, with the options of `replay`. Nothing is stored."""
    pool, truth = true_labels(collection, labels)
    return [replay(collection.trainer, pool, truth, seed=seed + run, **options) for run in range(runs)]


class EstimateReplay(NamedTuple):
    """Counts are of reports."""

    reads: int  # the cards before the sample, and the sample
    estimate: int
    low: int
    high: int
    interesting: int  # the truth


class ScreenedStart(NamedTuple):
    """A replay at the point where the analyst asks for an estimate."""

    read: np.ndarray
    unread: np.ndarray
    scores: np.ndarray
    truth: np.ndarray

    def estimate(self, size: int, seed: int) -> EstimateReplay:
        drawn, truth = draw(self.unread, self.scores, size, seed), self.truth
        counts = estimate_count(int(truth[self.read].sum()), drawn.strata, drawn.sizes, truth[drawn.rows])
        return EstimateReplay(len(self.read) + len(drawn.rows), *counts, int(truth.sum()))


def screened_start(
    trainer: Trainer, pool: np.ndarray, truth: np.ndarray, reads: int, **options: Any
) -> ScreenedStart:
    run = replay(trainer, pool, truth, most_reads=max(reads, 2), **options)
    read = np.array([offer.row for offer in run.offers])
    scores = Chooser(trainer, Examples(read, truth[read])).scores
    return ScreenedStart(read, np.setdiff1d(np.flatnonzero(pool), read), scores, truth)


def simulate_estimates(
    collection: RankedCollection,
    labels: Mapping[str, str],
    size: int = SAMPLE_SIZE,
    *,
    after: int = READS_BEFORE_SAMPLE,
    runs: int = 5,
    seed: int = 0,
    **options: Any,
) -> list[EstimateReplay]:
    """From several starting pairs, screen `after` cards and then read a sample, as `estimate` does."""
    trainer, (pool, truth) = collection.trainer, true_labels(collection, labels)
    return [
        screened_start(trainer, pool, truth, after, seed=each, **options).estimate(size, each)
        for each in range(seed, seed + runs)
    ]


def mean_figures(replays: Sequence[Replay]) -> dict[str, float]:
    """The means of those figures that every replay has."""
    columns = {name: [getattr(run, name) for run in replays] for name in replays[0].summary()}
    return {name: float(np.mean(values)) for name, values in columns.items() if None not in values}


def plot_recall(path: Path, replays: Sequence[Replay]) -> None:
    with save_figure(path) as figure:
        axes = figure.subplots()
        for run in replays:
            axes.plot(np.arange(len(run.recall)) + 1, run.recall, color="#1f6fb2", alpha=0.6)
        stops = [(run.stopped_at, run.recall_at_stop) for run in replays if run.stopped_at]
        axes.plot(*np.array(stops).T, "o", color="#c2571a", label="the rule allows a stop")
        axes.plot([0, replays[0].cards], [0, 1], ":", color="#8a8f98", label="reading at random")
        axes.axhline(replays[0].rule.recall, color="#8a8f98", linewidth=0.8)
        axes.set(xlabel="Cards read", ylabel="Recall")
        axes.legend(frameon=False, loc="lower right")
