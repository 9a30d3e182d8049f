"""Sweeps: a grid of experiments from one YAML file, sharing every stage that they can."""

import itertools
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import pyarrow as pa
from pydantic import Field

from eigenterm.builds.comparisons import in_words, plot_sweep
from eigenterm.builds.drafting import draft_reports, draft_terms, edition_name
from eigenterm.builds.experiments import is_path
from eigenterm.builds.recipes import OwnExperiment, Recipe
from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import conf_layers, scratch_folder
from eigenterm.core.options import option
from eigenterm.core.parameters import Parameters, nested, overlay, validate
from eigenterm.files.json_files import name_from
from eigenterm.files.yaml_files import read_yaml
from eigenterm.pipelines.launch import materialize
from eigenterm.resources.tracker import Tracker, plot_tag
from eigenterm.store import catalog
from eigenterm.store.families import default_family
from eigenterm.store.fingerprints import digest
from eigenterm.store.locks import using_store

MAX_POINTS = 1000
RUN_NAME_CHARACTERS = 250  # MLflow's limit
EVALUATIONS = {"terms": "term_evaluation", "reports": "report_evaluation"}
HEADLINES = ("accuracy_at_1", "self_check_perturbed", "auc")
SHOWN = (*HEADLINES, "accuracy_at_5", "mrr", "self_check_as_is", "accuracy")


class Sweep(Parameters):
    description: str = ""
    pipeline: Literal["terms", "reports"]
    extends: str = catalog.DEFAULT_EXPERIMENT
    metric: str | None = None
    lower_is_better: bool = False
    grid: dict[str, list[Any]] = Field(min_length=1)

    def points(self) -> list[dict[str, Any]]:
        count = math.prod(map(len, self.grid.values()))
        if not 0 < count <= MAX_POINTS:
            raise UserError(f"The grid has {count:,} points; a sweep takes 1 to {MAX_POINTS:,}.")
        return [
            dict(zip(self.grid, values, strict=True)) for values in itertools.product(*self.grid.values())
        ]


def read_sweep(name: str) -> Sweep:
    files = [Path(name)] if is_path(name) else conf_layers(f"sweeps/{name}.yaml")
    if not files:
        known = sorted({file.stem for folder in conf_layers("sweeps") for file in folder.glob("*.yaml")})
        raise UserError(f"There is no sweep named {name}. Give a YAML file, or one of: {', '.join(known)}.")
    return validate(Sweep, overlay(map(read_yaml, files)), f"Sweep {name}")


@using_store()
def sweep(
    name: str | Path,
    *,
    edition: str | None = None,
    collection: str | None = None,
    gold: Path | None = None,
    labels: Path | None = None,
) -> pa.Table:
    """Evaluate each point of a grid on a built edition or collection, and return the leaderboard, best first.

    Nothing is published, and the recipe does not change: `gold` and `labels` serve this sweep alone.
    """
    plan, title = read_sweep(str(name)), name_from(Path(name).stem)[:80]
    base = _base_recipe(plan, edition, collection, gold, labels)
    points = {f"{title}-{digest(point)[:6]}": point for point in plan.points()}
    own = {
        experiment: OwnExperiment(
            parameters=overlay([{"extends": plan.extends}, *map(nested, point, point.values())])
        )
        for experiment, point in points.items()
    }
    recipe = base.model_copy(update={"own_experiments": own})
    for experiment in points:
        recipe.experiment(experiment)

    tracker = Tracker()
    parent = tracker.log(EVALUATIONS[plan.pipeline], f"{recipe.name} / sweep {title}", plan.model_dump(), {})
    try:
        results = _evaluate(plan, recipe, points, parent.run_id)
    except BaseException:
        tracker.fail(parent.run_id)
        raise
    metric = _headline(plan, results[0][1])
    with TemporaryDirectory(dir=scratch_folder()) as scratch:
        plot = plot_sweep(Path(scratch) / "sweep.png", metric, results)
        results.sort(key=lambda result: result[1][metric], reverse=not plan.lower_is_better)
        best_point, best_metrics = results[0]
        best, tags = {metric: best_metrics[metric]}, plot_tag("sweep", recipe.name)
        tracker.extend(parent.run_id, {"best": best_point}, best, tags=tags, files=[plot])
    progress.say(f"MLflow run: {parent.url}")
    shown = [key for key in (metric, *SHOWN) if key in best_metrics]
    columns = {key: _column([point[key] for point, _ in results]) for key in plan.grid}
    return pa.table(columns | {key: [metrics.get(key) for _, metrics in results] for key in shown})


def _evaluate(
    plan: Sweep, recipe: Recipe, points: dict[str, dict[str, Any]], parent_run_id: str
) -> list[tuple[dict[str, Any], dict[str, float]]]:
    """Each point with its metrics."""
    results = []
    for number, (experiment, point) in enumerate(points.items(), 1):
        progress.say(f"Point {number} of {len(points)}: {in_words(point)}")
        tracker = Tracker(parent_run_id=parent_run_id, run_name=in_words(point)[:RUN_NAME_CHARACTERS])
        metrics = materialize(recipe, experiment, tracker).outputs[EVALUATIONS[plan.pipeline]].metrics
        _headline(plan, metrics)  # no use in going on without it
        results.append((point, metrics))
    return results


def _base_recipe(
    plan: Sweep, edition: str | None, collection: str | None, gold: Path | None, labels: Path | None
) -> Recipe:
    if plan.pipeline == "reports":
        if not collection:
            raise UserError(f"This sweep is over the reports pipeline: give {option('collection')}.")
        return draft_reports(collection, labels=labels)
    if collection:
        raise UserError("This sweep is over the terms pipeline: it takes an edition, not a collection.")
    family = default_family()
    return draft_terms(edition_name((), edition or (family.current if family else None)), gold=gold)


def _headline(plan: Sweep, metrics: dict[str, float]) -> str:
    if not metrics:
        raise UserError(f"There are too few labels to evaluate with. Give {option('labels')}, or label more.")
    if plan.metric and plan.metric not in (*metrics, *HEADLINES):
        raise UserError(f"The evaluation has no metric {plan.metric}. It has {', '.join(metrics)}.")
    return next(name for name in (plan.metric, *HEADLINES) if name and name in metrics)


def _column(values: list[Any]) -> pa.Array:
    """A grid may mix types in one parameter, as in `[null, 5, all]`."""
    try:
        return pa.array(values)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return pa.array(map(str, values))
