"""ROC AUC from a few labels, beside tf-idf with logistic regression on the same draws.

`--dev` uses the tasks that the ranker was tuned on. `--only NAME...` picks among the methods.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.support.measure import require
from benchmarks.support.report_collections import build_task
from benchmarks.support.report_tasks import Task, all_reports, development_tasks, reported_tasks
from eigenterm.reports.features import Examples
from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.rankers.evaluation import area_under_curve
from eigenterm.reports.screening.opening import ScreenedCollection

SIZES = (10, 20, 40, 80)
DRAWS = 40
POSITIVE_SHARE = 0.4
COMPARED = {"pool": "peer_pool", "all": "peer_all", "narratives": "peer_pool", "marked": "pool"}
TELLING_WORDS = 30

Scorer = Callable[[np.ndarray], np.ndarray]  # from the places of the labelled reports to a score for each


def draws(task: Task, size: int) -> Iterator[np.ndarray]:
    taken = round(POSITIVE_SHARE * size)
    for seed in range(DRAWS):
        random = np.random.default_rng([seed, size])
        sides = ((np.flatnonzero(task.labels), taken), (np.flatnonzero(~task.labels), size - taken))
        yield np.concatenate([random.choice(side, count, replace=False) for side, count in sides])


def mean_aucs(task: Task, score: Scorer) -> list[float]:
    def auc(drawn: np.ndarray) -> float:
        return area_under_curve(np.delete(score(drawn), drawn), np.delete(task.labels, drawn))

    return [100 * float(np.mean([auc(drawn) for drawn in draws(task, size)])) for size in SIZES]


def ours(task: Task, collection: ScreenedCollection) -> Scorer:
    features = collection.features
    rows = features.rows_of(task.ids)
    require(bool((rows >= 0).all()), f"the collection lacks reports of {task.name}")

    def labels(drawn: np.ndarray) -> dict[str, str]:
        return {task.ids[place]: "interesting" if task.labels[place] else "uninteresting" for place in drawn}

    def score(drawn: np.ndarray) -> np.ndarray:
        return collection.trainer.fit(features.examples(labels(drawn))).scores(rows)

    # `score` is `rank` without its table of neighbours. Hold it to that, and our AUC to scikit-learn's.
    drawn = next(draws(task, SIZES[1]))
    ranked = collection.rank(labels(drawn))
    printed = dict(zip(ranked["report_id"].to_pylist(), ranked["score"].to_pylist(), strict=True))
    truth = np.delete(task.labels, drawn)
    through_rank = roc_auc_score(
        truth, [printed[task.ids[place]] for place in np.delete(np.arange(len(rows)), drawn)]
    )
    direct = area_under_curve(np.delete(score(drawn), drawn), truth)
    require(abs(through_rank - direct) < 1e-3, f"`rank` on {task.name}")
    return score


def with_marks(task: Task, collection: ScreenedCollection) -> Scorer:
    """On each interesting card, the analyst marks one of the words that correlate best with the true label.

    No analyst knows those words for sure, so this is optimistic.
    """
    features = collection.features
    rows = features.rows_of(task.ids)
    holds = features.descriptions.vectors.words[rows].sign()
    holders = holds.sum(axis=0)
    spread = np.sqrt(np.maximum(holders * (1 - holders / len(rows)), 1e-9))
    telling = np.argsort(-((task.labels - task.labels.mean()) @ holds) / spread)[:TELLING_WORDS]
    on_cards = holds[:, telling].toarray() > 0
    words = collection.build.open(ReportTokens).words()["word"].take(telling).to_numpy()

    def score(drawn: np.ndarray) -> np.ndarray:
        random = np.random.default_rng(drawn)
        marks = {random.choice(words[held]): 1 for held in on_cards[drawn[task.labels[drawn]]] if held.any()}
        marked = collection.marker.mark(marks) if marks else None
        return collection.trainer.fit(Examples(rows[drawn], task.labels[drawn], None, marked)).scores(rows)

    return score


def peer(task: Task, vectorizer: TfidfVectorizer) -> Scorer:
    matrix = vectorizer.transform(task.descriptions)

    def score(drawn: np.ndarray) -> np.ndarray:
        # Other words get no weight, and leaving them out makes the fit many times quicker.
        seen = matrix[:, np.unique(matrix[drawn].indices)]
        model = LogisticRegression(C=4, class_weight="balanced").fit(seen[drawn], task.labels[drawn])
        return model.decision_function(seen)

    return score


def methods(data: Path) -> dict[str, Callable[[Task], Scorer]]:
    """`pool` methods see the task's own reports alone; `all` methods see every description."""
    everything = cache(lambda: all_reports(data))
    background = sorted((data / "background").glob("*.gz"))

    @cache
    def whole(experiment: str) -> ScreenedCollection:
        return build_task(everything(), experiment, background=background if experiment == "glsa" else ())

    @cache
    def whole_vectorizer() -> TfidfVectorizer:
        return TfidfVectorizer(sublinear_tf=True).fit(filter(None, everything().descriptions))

    return {
        "peer_pool": lambda task: peer(task, TfidfVectorizer(sublinear_tf=True).fit(task.descriptions)),
        "pool": lambda task: ours(task, build_task(task)),
        "marked": lambda task: with_marks(task, build_task(task)),
        "peer_all": lambda task: peer(task, whole_vectorizer()),
        "all": lambda task: ours(task, whole("default")),
        "narratives": lambda task: ours(task, build_task(task, narratives=True)),
        "tf": lambda task: ours(task, build_task(task, "tf")),
        "glsa_pool": lambda task: ours(task, build_task(task, "glsa")),
        "glsa_background": lambda task: ours(task, whole("glsa")),
    }


def run(data: Path, options: list[str]) -> dict:
    known = methods(data)
    parser = argparse.ArgumentParser(prog="triage")
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--only", nargs="+", choices=list(known))
    arguments = parser.parse_args(options)
    tasks = development_tasks(data) if arguments.dev else reported_tasks(data)
    # The abstracts among the development tasks are not in the whole collection.
    names = arguments.only or (
        ["peer_pool", "pool", "marked", "narratives"] if arguments.dev else list(known)
    )

    aucs = {}
    for name in names:
        aucs[name] = np.array([mean_aucs(task, known[name](task)) for task in tasks])
        print(name, aucs[name].mean(axis=0).round(2), file=sys.stderr)
    means = {name: values.mean(axis=0) for name, values in aucs.items()}
    return {
        "labels": SIZES,
        "auc": {name: mean.round(2).tolist() for name, mean in means.items()},
        "gain": {
            name: (means[name] - means[other]).round(2).tolist()
            for name, other in COMPARED.items()
            if name in means and other in means
        },
        "mean_auc_by_task": {
            task.name: {name: round(values[place].mean(), 1) for name, values in aucs.items()}
            for place, task in enumerate(tasks)
        },
    }
