"""Seconds from a label to the next card and its stopping estimate, on every report, narratives included."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.support.measure import measure
from benchmarks.support.report_collections import build_task
from benchmarks.support.report_tasks import Task, all_reports
from eigenterm.reports.screening.opening import ScreenedCollection

LABEL_COUNTS = (20, 1000, 5000)
CARDS = 15
STRATEGIES = ("relevance", "uncertainty", "nearest")


def latencies(collection: ScreenedCollection) -> dict:
    reports = collection.features.reports
    ids, texts = reports["report_id"].to_pylist(), reports["description"].to_pylist()
    truth = {report_id: "PAIN" in (text or "").upper() for report_id, text in zip(ids, texts, strict=True)}
    seconds = {}
    for count in LABEL_COUNTS:
        screening = collection.screen(f"after {count}")
        drawn = np.random.default_rng(0).choice(len(ids), count, replace=False)
        screening.import_labels({ids[row]: truth[ids[row]] for row in drawn})
        screening.mark("pain")
        for row in drawn[:6]:
            screening.tag(ids[row], "painful" if truth[ids[row]] else "other")
        for strategy in STRATEGIES:
            cards = [screening.next_card(strategy)]

            def step(screening=screening, strategy=strategy, cards=cards) -> None:
                screening.label(cards[-1], truth[cards[-1].report_id])
                cards.append(screening.next_card(strategy))
                screening.progress()

            times = [measure(step).seconds for _ in range(CARDS)]
            seconds[f"{strategy}_{count}"] = {
                "median": round(float(np.median(times)), 3),
                "worst": round(max(times), 3),
            }
    return {"reports": len(ids), "seconds": seconds}


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="next-card")
    parser.add_argument("--reports", type=int, help="use only this many; at least 6,000")
    task, kept = all_reports(data), slice(parser.parse_args(options).reports)
    task = Task(task.name, task.ids[kept], task.descriptions[kept], task.narratives[kept], task.labels[kept])
    return latencies(build_task(task, narratives=True))
