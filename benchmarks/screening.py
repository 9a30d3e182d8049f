"""Reads to find 95% of the interesting reports, beside the real `asreview` from the same starting pairs.

`--dev` uses the tasks that the ranker was tuned on. `--only` runs some parts. Both sides refit after
`--refit-share` of the reads so far; 0 is after every read.
"""

import argparse
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks.support.asreview_peer import asreview_reads, starting_pair
from benchmarks.support.report_collections import build_task
from benchmarks.support.report_tasks import (
    DEVELOPMENT_REVIEWS,
    Task,
    development_tasks,
    raw_cpap,
    reported_tasks,
    review_tasks,
    whole_cpap,
)
from eigenterm.reports.folders import ReportGroups
from eigenterm.reports.screening.opening import ScreenedCollection
from eigenterm.reports.screening.simulation import (
    READS_BEFORE_SAMPLE,
    Replay,
    replay,
    screened_start,
    true_labels,
)

SEEDS = range(5)
PARTS = ("pools", "estimate", "cpap")
SAMPLE_SIZES, STARTS, SAMPLES_PER_START = (50, 100, 200), 10, 20


def truth_of(task: Task, collection: ScreenedCollection) -> tuple[np.ndarray, np.ndarray]:
    names = np.where(task.labels, "interesting", "uninteresting").tolist()
    return true_labels(collection, dict(zip(task.ids, names, strict=True)))


def ours(task: Task, collection: ScreenedCollection, seed: int, refit_share: float) -> Replay:
    start = collection.features.rows_of([task.ids[place] for place in starting_pair(task, seed)]).tolist()
    pool, truth = truth_of(task, collection)
    return replay(
        collection.trainer, pool, truth, seed=seed, start=start, refit_share=refit_share, until_stop=False
    )


def pools(built: list[tuple[Task, ScreenedCollection]], refit_share: float) -> dict:
    reads = {}
    for task, collection in built:
        runs = [ours(task, collection, seed, refit_share) for seed in SEEDS]
        reads[task.name] = {
            "reports": len(task.ids),
            # A run that never reaches the target is charged for the whole pool.
            "ours": float(np.mean([run.reads_to_target or len(task.ids) for run in runs])),
            "asreview": float(np.mean(asreview_reads(task, SEEDS, refit_share))),
        }
        print(task.name, reads[task.name], file=sys.stderr)

    def share(names: Iterable[str]) -> float:
        return round(geometric_mean(reads[name]["ours"] / reads[name]["asreview"] for name in names), 3)

    held_out = reads.keys() - DEVELOPMENT_REVIEWS
    return {
        "share_of_peers_reads": share(reads),
        "less_development_reviews": share(held_out),
        "by_task": reads,
    }


def estimates(built: list[tuple[Task, ScreenedCollection]]) -> dict:
    """How often the interval covers the true count, and its width as a share of that count."""
    covered, widths = np.zeros((2, len(built), len(SAMPLE_SIZES)))
    for place, (task, collection) in enumerate(built):
        pool, truth = truth_of(task, collection)
        for seed in range(STARTS):
            start = screened_start(
                collection.trainer, pool, truth, READS_BEFORE_SAMPLE, seed=seed, refit_share=0.2
            )
            for draw in range(seed * SAMPLES_PER_START, (seed + 1) * SAMPLES_PER_START):
                runs = [start.estimate(size, draw) for size in SAMPLE_SIZES]
                covered[place] += [run.low <= run.interesting <= run.high for run in runs]
                widths[place] += [(run.high - run.low) / run.interesting for run in runs]
    repeats = STARTS * SAMPLES_PER_START
    return {
        "sample": SAMPLE_SIZES,
        "mean_coverage": (covered.mean(axis=0) / repeats).round(3).tolist(),
        "worst_coverage": (covered.min(axis=0) / repeats).round(3).tolist(),
        "median_width": (np.median(widths, axis=0) / repeats).round(2).tolist(),
    }


def cpap(data: Path, refit_share: float) -> dict:
    """How many cards the raw reports make, and the reads until 95% of the harm reports have been on one."""
    task = raw_cpap(data)
    collection = build_task(task)
    cards, truth = collection.features.cards, truth_of(task, collection)[1]
    worth = np.bincount(cards, weights=truth) / truth.sum()
    runs = [ours(task, collection, seed, refit_share) for seed in SEEDS]
    shown = [np.cumsum(worth[cards[[offer.row for offer in run.offers]]]) for run in runs]
    whole = build_task(whole_cpap(data), narratives=True)
    return {
        "reports": len(task.ids),
        "descriptions_alone": _counts(collection),
        "whole_record": _counts(whole),
        "reads_until_shown": [int(np.searchsorted(recall, 0.95)) + 1 for recall in shown],
        "final_recall": [round(float(run.recall[-1]), 3) for run in runs],
        "estimate": estimates([(task, collection)]),
    }


def _counts(collection: ScreenedCollection) -> dict:
    facts = collection.build.open(ReportGroups).facts
    return {"groups": facts.groups, "cards": facts.cards}


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="screening")
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--refit-share", type=float, default=0.02)
    arguments = parser.parse_args(options)
    tasks = development_tasks(data) if arguments.dev else reported_tasks(data)
    tasks += [task for task in review_tasks(data) if task.name in DEVELOPMENT_REVIEWS or not arguments.dev]
    built = cache(lambda: [(task, build_task(task)) for task in tasks])
    parts = {
        "pools": lambda: pools(built(), arguments.refit_share),
        "estimate": lambda: estimates(built()),
        "cpap": lambda: cpap(data, arguments.refit_share),
    }
    return {part: parts[part]() for part in arguments.only}
