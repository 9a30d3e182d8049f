"""The Chicago report's perplexity experiment on real reports, and the time of the calls that a page makes.

The collection is every description. Up to four hundred reports of one task are labelled.
"""

import argparse
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.support.measure import measure
from benchmarks.support.report_tasks import all_reports, reported_tasks
from eigenterm import build_reports
from eigenterm.core.home import home
from eigenterm.files.export import write_file
from eigenterm.ngrams.settings import LmSettings
from eigenterm.reports.collection import Collection
from eigenterm.reports.language_models.explorer import ReportModels

LABELS = 400
INTERESTING = "label:interesting"


def run(data: Path, options: list[str]) -> dict:
    tasks = {task.name: task for task in reported_tasks(data)}
    parser = argparse.ArgumentParser(prog="lm-reports")
    parser.add_argument("--task", choices=list(tasks), default="pump_not_device")
    task, reports = tasks[parser.parse_args(options).task], all_reports(data)
    source, labels = home() / "reports.parquet", home() / "labels.csv"
    pq.write_table(pa.table({"report_id": reports.ids, "description": reports.descriptions}), source)
    rows = [
        {"report_id": key, "label": bool(label)} for key, label in zip(task.ids, task.labels, strict=True)
    ]
    write_file(labels, ["report_id", "label"], rows[:LABELS])
    (build,) = build_reports(source, collection="reports", experiments="ngram", labels=labels)

    models = ReportModels(Collection(build))
    calls = {
        "compare": models.compare,
        "compare_lemmas": partial(models.compare, settings=LmSettings(form="lemmas")),
        "compare_classes": partial(models.compare, settings=LmSettings(form="classes")),
        "compare_mixed": partial(models.compare, settings=LmSettings(mix_unlabelled=True)),
        "frequent": partial(models.frequent, INTERESTING),
        "frequent_by_search": partial(models.frequent, '"air in line"'),
        "contrast": partial(models.contrast, INTERESTING, "label:uninteresting"),
        "contrast_with_all": partial(models.contrast, INTERESTING),
        "holding_in_all": partial(models.holding, "air in line"),
    }
    table = pq.read_table(build.folders()["lm_evaluation"] / "lm_evaluation.parquet").to_pylist()
    return {
        "reports": len(reports.ids),
        "labelled": len(rows[:LABELS]),
        "seconds": {name: round(measure(call, repeats=2).seconds, 3) for name, call in calls.items()},
        "perplexities": [
            {key: round(value, 2) if isinstance(value, float) else value for key, value in row.items()}
            for row in table
        ],
    }
