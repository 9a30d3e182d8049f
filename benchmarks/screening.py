"""Reads to find 95% of the interesting reports, beside the real `asreview` from the same starting pairs.

`--dev` uses the tasks that the ranker was tuned on. `--only pools` or `--only cpap` runs one part.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from benchmarks.support.asreview_peer import asreview_reads, starting_pair
from benchmarks.support.report_collections import build_task
from benchmarks.support.report_tasks import Task, development_tasks, raw_cpap, reported_tasks
from eigenterm.reports.screening.opening import ScreenedCollection
from eigenterm.reports.screening.simulation import Replay, replay, true_labels

SEEDS = range(5)
CPAP_REFIT_SHARE = 0.02  # both sides refit in batches there, as the pool is ten times larger


def truth_of(task: Task, collection: ScreenedCollection) -> tuple[np.ndarray, np.ndarray]:
    names = np.where(task.labels, "interesting", "uninteresting").tolist()
    return true_labels(collection, dict(zip(task.ids, names, strict=True)))


def ours(task: Task, collection: ScreenedCollection, seed: int, refit_share: float) -> Replay:
    start = collection.features.rows_of([task.ids[place] for place in starting_pair(task, seed)]).tolist()
    pool, truth = truth_of(task, collection)
    return replay(
        collection.trainer, pool, truth, seed=seed, start=start, refit_share=refit_share, until_stop=False
    )


def pools(tasks: list[Task]) -> dict:
    reads = {}
    for task in tasks:
        collection = build_task(task)
        runs = [ours(task, collection, seed, 0) for seed in SEEDS]
        reads[task.name] = {
            "reports": len(task.ids),
            # A run that never reaches the target is charged for the whole pool.
            "ours": float(np.mean([run.reads_to_target or len(task.ids) for run in runs])),
            "asreview": float(np.mean(asreview_reads(task, SEEDS, 0))),
        }
        print(task.name, reads[task.name], file=sys.stderr)
    total = {side: round(sum(row[side] for row in reads.values())) for side in ("ours", "asreview")}
    return {"reads": total, "ratio": round(total["asreview"] / total["ours"], 3), "by_task": reads}


def cpap(task: Task) -> dict:
    """`labelled` counts a harm report once it is labelled so; `shown` once its card has been read at all."""
    collection = build_task(task)
    groups, truth = collection.features.groups, truth_of(task, collection)[1]
    worth = np.bincount(groups, weights=truth) / truth.sum()
    runs = [ours(task, collection, seed, CPAP_REFIT_SHARE) for seed in SEEDS]
    shown = [np.cumsum(worth[groups[[offer.row for offer in run.offers]]]) for run in runs]
    reads = [int(np.searchsorted(recall, 0.95)) + 1 for recall in shown]
    copies = np.unique(task.descriptions, return_inverse=True)[1]
    harmful = np.bincount(copies, weights=task.labels)
    return {
        "reports": len(task.ids),
        "interesting": int(truth.sum()),
        "cards": runs[0].cards,
        "asreview": asreview_reads(task, SEEDS, CPAP_REFIT_SHARE),
        "ours_labelled": [run.reads_to_target for run in runs],
        "ours_shown": reads,
        "labelled_by_then": [round(float(run.recall[n - 1]), 3) for run, n in zip(runs, reads, strict=True)],
        # Identical texts carry different codes. This is what reading one of each text would label.
        "labelled_by_one_of_each_text": round(
            float((harmful**2 / np.bincount(copies)).sum() / harmful.sum()), 3
        ),
        "final_recall": [round(float(run.recall[-1]), 3) for run in runs],
    }


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="screening")
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--only", choices=["pools", "cpap"])
    arguments = parser.parse_args(options)
    if arguments.dev:
        return pools(development_tasks(data))
    result = pools(reported_tasks(data)) if arguments.only != "cpap" else {}
    return result | ({"raw_cpap": cpap(raw_cpap(data))} if arguments.only != "pools" else {})
