"""How often the stopping rule delivers 95% recall, and the reading that it costs, over many screenings.

The peer is the plain hypergeometric test of Callaghan and Müller-Hansen, applied to the same reads. Random
reading order, the worst that either rule allows for, is tried too.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import hypergeom

from benchmarks.screening import truth_of
from benchmarks.support.report_collections import build_task
from benchmarks.support.report_tasks import reported_tasks
from eigenterm.reports.screening.simulation import replay
from eigenterm.reports.screening.stopping import StoppingRule

REFIT_SHARE = 0.05
RULE = StoppingRule()


def plain_test_stops_early(finds: np.ndarray, cards: int, interesting: int) -> bool:
    """Whether it would stop short of the target. Its p-value is least just before each find."""
    places = np.flatnonzero(finds)
    for found in range(interesting // 2, len(places)):
        if found >= RULE.recall * interesting:
            break
        starts = places[:found] + 1  # of each stretch of reads that might be taken as the sample
        within = np.arange(found)[::-1]
        missing = RULE.shortfall(found) + within
        p_values = hypergeom.cdf(within, cards - starts, missing, places[found] - starts)
        if (p_values < 1 - RULE.confidence).any():
            return True
    return False


def recall_at_stop(finds: np.ndarray) -> float:
    found, passed_over = 0, 1.0
    for read, find in enumerate(finds.tolist()):
        left = len(finds) - read
        found, passed_over = found + find, 1.0 if find else passed_over * (1 - 1 / left)
        if RULE.can_stop(found, left - 1, passed_over):
            break
    return found / finds.sum()


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="stopping")
    parser.add_argument("--runs", type=int, default=10, help="screenings of each task")
    runs_per_task = parser.parse_args(options).runs
    by_task, recalls, plain, random_recalls, random_plain = {}, [], [], [], []
    for task in reported_tasks(data):
        collection = build_task(task)
        pool, truth = truth_of(task, collection)
        runs = [
            replay(collection.trainer, pool, truth, seed=seed, refit_share=REFIT_SHARE)
            for seed in range(runs_per_task)
        ]
        for seed, one in enumerate(runs):
            recalls.append(one.recall_at_stop)
            plain.append(
                plain_test_stops_early(truth[[offer.row for offer in one.offers]], one.cards, truth.sum())
            )
            shuffled = np.random.default_rng(seed).permutation(task.labels)
            random_recalls.append(recall_at_stop(shuffled))
            random_plain.append(plain_test_stops_early(shuffled, len(shuffled), shuffled.sum()))
        by_task[task.name] = {
            "cards": runs[0].cards,
            "reads_to_target": round(np.mean([one.reads_to_target or one.cards for one in runs])),
            "reads_at_stop": round(np.mean([one.stopped_at for one in runs])),
            "lowest_recall": round(min(recalls[-runs_per_task:]), 3),
        }
    totals = {
        key: sum(row[key] for row in by_task.values())
        for key in ("cards", "reads_to_target", "reads_at_stop")
    }
    return {
        "screenings": len(recalls),
        "stopped_short": int(np.sum(np.array(recalls) < RULE.recall)),
        "plain_test_stopped_short": int(np.sum(plain)),
        "random_order_stopped_short": int(np.sum(np.array(random_recalls) < RULE.recall)),
        "random_order_plain_test_stopped_short": int(np.sum(random_plain)),
        "mean_recall": round(float(np.mean(recalls)), 4),
        **totals,
        "by_task": by_task,
    }
