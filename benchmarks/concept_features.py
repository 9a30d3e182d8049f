"""Whether concepts help the default ranker, on the tasks of `triage`. `--dev` is as there.

Each concept that MeSH finds in a description is added to it as one more word, and a denied one as another.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.support.annotation_sets import build_annotator
from benchmarks.support.report_collections import build_task
from benchmarks.support.report_tasks import Task, development_tasks, reported_tasks
from benchmarks.triage import SIZES, mean_aucs, ours
from eigenterm.core.home import CONF
from eigenterm.terms.annotation.annotator import Annotator, Mention

VARIANTS = ("words", "concepts", "ancestors")


def with_concepts(task: Task, annotator: Annotator, ancestors: bool) -> Task:
    def added(mentions: list[Mention]) -> Iterator[str]:
        for mention in mentions:
            row = annotator.concepts.row(mention.concept_id)
            for each in annotator.concepts.reachable(row, "parents") if ancestors else [row]:
                # Letters only, as reports that differ in their numbers count as copies.
                yield ("zn" if mention.negated else "zy") + "".join(
                    "bcdfghjklm"[int(digit)] for digit in str(each)
                )

    found = annotator.annotate(task.descriptions)
    texts = [
        " ".join([text, *sorted(set(added(own)))]) for text, own in zip(task.descriptions, found, strict=True)
    ]
    return replace(task, descriptions=texts)


def compare(tasks: list[Task], annotator: Annotator) -> dict:
    aucs: dict[str, list[list[float]]] = {variant: [] for variant in VARIANTS}
    for task in tasks:
        for variant in VARIANTS:
            changed = task if variant == "words" else with_concepts(task, annotator, variant == "ancestors")
            aucs[variant].append(mean_aucs(changed, ours(changed, build_task(changed))))
    return {
        "labels": SIZES,
        "auc": {variant: np.mean(values, axis=0).round(2).tolist() for variant, values in aucs.items()},
        "mean_auc_by_task": {
            task.name: {variant: round(float(np.mean(values[at])), 1) for variant, values in aucs.items()}
            for at, task in enumerate(tasks)
        },
    }


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="python -m benchmarks concept-features")
    parser.add_argument("--dev", action="store_true")
    tasks = development_tasks(data) if parser.parse_args(options).dev else reported_tasks(data)
    # The abstracts' labels are MeSH headings, which would hand concepts the answer.
    tasks = [task for task in tasks if not task.name.startswith("abstracts")]
    return compare(tasks, build_annotator(CONF / "vocabularies" / "mesh"))
