"""Stage `report_evaluation`: accuracy and AUC against the number of labels, over repeated random splits."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.plots import save_figure
from eigenterm.files.stage_folder import Stages
from eigenterm.reports.features import Examples, Features, View
from eigenterm.reports.folders import EvaluationFacts, ReportEvaluation, ReportTokens
from eigenterm.reports.rankers.choice import Ranker, Trainer
from eigenterm.reports.rankers.neighbours import NeighbourRanker
from eigenterm.reports.settings import EvaluationSettings, ReportsExperiment
from eigenterm.reports.vectors.space import Space
from eigenterm.reports.vectors.tokens import count_matrix

FIGURE_KS = (1, 3)
FEWEST_PER_CLASS = 3
MOST_TEST_REPORTS = 2000
COLOURS = {"tf": "#8a8f98", "glsa": "#1f6fb2", "linear": "#c2571a", "ngram": "#c2571a"}

Key = tuple[str, int | None]


def evaluate_ranking(
    out: Path, stages: Mapping[str, Path], labels: Mapping[str, str], experiment: ReportsExperiment
) -> EvaluationFacts:
    """Compare the experiment's ranker with the Chicago report's: GLSA and tf, each with k = 1 and 3."""
    features, method, settings = Features(Stages(dict(stages))), experiment.method, experiment.evaluation
    file, schema = ReportEvaluation(out).report_evaluation, ReportEvaluation.report_evaluation.schema
    examples = one_per_group(features, features.examples(labels))
    found, total = int(examples.interesting.sum()), len(examples.rows)
    if min(found, total - found) < FEWEST_PER_CLASS:
        pq.write_table(pa.Table.from_pylist([], schema), file)
        have = f"{found} interesting and {total - found} uninteresting" if labels else "none"
        note = (
            f"The ranking is not evaluated: it needs {FEWEST_PER_CLASS} labels of each kind, and has {have}."
        )
        return EvaluationFacts(total, found, notes=[note])

    own: Key = (method, experiment.ranker.k if method in ("glsa", "tf") else None)
    rankers = _paper_rankers(features) | {own: Trainer(features, experiment).fit}
    largest = total - max(2, total // 4)
    sizes = sorted({size for size in settings.sizes if size <= largest}) or [largest]
    rows = [
        (*key, size, split, *_measure(fit(train), test))
        for size in sizes
        for split, (train, test) in enumerate(splits(examples, size, settings))
        for key, fit in rankers.items()
    ]
    pq.write_table(pa.table(list(map(list, zip(*rows, strict=True))), schema=schema), file)
    measured = np.array([row[-2:] for row in rows]).reshape(len(sizes), settings.splits, len(rankers), 2)
    means = dict(zip(rankers, measured.mean(axis=1).swapaxes(0, 1), strict=True))
    metrics = {}
    for column, (name, title) in enumerate({"accuracy": "Accuracy", "auc": "ROC AUC"}.items()):
        curves = {key: values[:, column] for key, values in means.items()}
        _plot(out / f"{name}.png", title, sizes, curves)
        metrics[name] = curves[own].mean()
        metrics |= {f"{name}_at_{size}": value for size, value in zip(sizes, curves[own], strict=True)}
        metrics |= {f"{name}_{kind}_k{k}": curve.mean() for (kind, k), curve in curves.items() if k}
    return EvaluationFacts(total, found, metrics={name: round(float(x), 4) for name, x in metrics.items()})


def rarer_kind(labels: Mapping[str, str]) -> int:
    counts = Counter(labels.values())
    return min(counts["interesting"], counts["uninteresting"])


def one_per_group(features: Features, examples: Examples) -> Examples:
    """With one report from each group of near-duplicates, no split trains on a test report's twin."""
    return examples.take(np.sort(np.unique(features.groups[examples.rows], return_index=True)[1]))


def splits(
    examples: Examples, size: int, settings: EvaluationSettings
) -> Iterator[tuple[Examples, Examples]]:
    """Stratified training sets of `size` and their test sets. Each holds both classes."""
    positives, negatives = np.flatnonzero(examples.interesting), np.flatnonzero(~examples.interesting)
    taken = round(size * examples.interesting.mean())
    taken = int(np.clip(taken, max(1, size - len(negatives) + 1), min(size, len(positives)) - 1))
    random = np.random.default_rng([settings.seed, size])
    for _ in range(settings.splits):
        good, bad = random.permutation(positives), random.permutation(negatives)
        train = np.sort(np.append(good[:taken], bad[: size - taken]))
        share = min(1, MOST_TEST_REPORTS / len(examples.rows))
        left = (good[taken:], bad[size - taken :])
        test = np.concatenate([side[: int(np.ceil(share * len(side)))] for side in left])
        yield examples.take(train), examples.take(test)


def area_under_curve(scores: np.ndarray, interesting: np.ndarray) -> float:
    """The chance that an interesting report outscores an uninteresting one. A tie counts half."""
    others, own = np.sort(scores[~interesting]), scores[interesting]
    below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
    return float(below.mean() / 2 / len(others))


def _measure(ranker: Ranker, test: Examples) -> tuple[float, float]:
    scores = ranker.scores(test.rows)
    return float(np.mean((scores > 0) == test.interesting)), area_under_curve(scores, test.interesting)


def _paper_rankers(features: Features) -> dict[Key, Callable[[Examples], Ranker]]:
    counts = count_matrix(features.stages.open(ReportTokens).folder)
    none = np.zeros((0, 0), np.float32)
    bags = Space(none, np.ones(counts.shape[1], np.float32), none.ravel(), log_counts=False)
    views = {"tf": (View(bags, bags.embed(counts), features.groups), 0.0)}
    if features.descriptions.vectors.latent.shape[1]:
        views["glsa"] = (features.descriptions, 1.0)
    return {
        (name, k): partial(NeighbourRanker, view, k=k, latent_share=share)
        for name, (view, share) in views.items()
        for k in FIGURE_KS
    }


def _plot(path: Path, title: str, sizes: list[int], curves: Mapping[Key, np.ndarray]) -> None:
    with save_figure(path, width=9.6) as figure:
        panels = figure.subplots(1, len(FIGURE_KS), sharey=True)
        for axes, panel_k in zip(panels, FIGURE_KS, strict=True):
            for (method, k), curve in curves.items():
                if k == panel_k or k not in FIGURE_KS:
                    name = "GLSA" if method == "glsa" else method
                    odd = k not in (None, panel_k)
                    label = f"{name}, k = {k}" if odd else name
                    axes.plot(sizes, curve, "o--" if odd else "o-", color=COLOURS[method], label=label)
            axes.set(title=f"k = {panel_k}", xlabel="Labelled reports in training")
            axes.legend(frameon=False)
        panels[0].set_ylabel(title)
