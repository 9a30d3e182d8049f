"""Plots that compare evaluations: a sweep's points, and a family's editions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cmp_to_key
from pathlib import Path
from typing import Any

from eigenterm.builds.editions import is_older
from eigenterm.builds.recipes import TermsRecipe
from eigenterm.core.plots import save_figure
from eigenterm.files.json_files import Damaged
from eigenterm.store import catalog
from eigenterm.store.outputs import Output

Metrics = Mapping[str, float]
MOST_LINES_NAMED = 10


def in_words(point: Mapping[str, Any]) -> str:
    """Such as `rank=50` for `lsi.decomposition.rank`, as MLflow's table shows only the start of a name."""
    endings = [parameter.rpartition(".")[2] for parameter in point]
    names = endings if len(set(endings)) == len(endings) else point
    return ", ".join(f"{name}={value}" for name, value in zip(names, point.values(), strict=True))


def plot_sweep(path: Path, metric: str, results: Sequence[tuple[Mapping[str, Any], Metrics]]) -> Path:
    """A panel for each parameter, with a line for each setting of the others. Values keep their order."""
    parameters = list(results[0][0])
    with save_figure(path, height=3.6 * len(parameters)) as figure:
        for axes, parameter in zip(
            figure.subplots(len(parameters), squeeze=False).flat, parameters, strict=True
        ):
            lines = defaultdict(list)
            for point, metrics in results:
                others = in_words({key: value for key, value in point.items() if key != parameter})
                lines[_as_text(others)].append((_as_text(point[parameter]), metrics[metric]))
            for others, line in lines.items():
                axes.plot(*zip(*line, strict=True), marker="o", label=others)
            axes.set(xlabel=parameter, ylabel=metric)
            if 1 < len(lines) <= MOST_LINES_NAMED:
                axes.legend(fontsize="small")
    return path


def family_history(recipe: TermsRecipe, experiment: str, evaluation: Output) -> dict[str, Metrics]:
    """The metrics of this edition and of its family's others on the same gold phrases, oldest first."""
    editions = [(recipe.as_json(), evaluation.metrics)]
    for build in catalog.builds("edition"):
        folder = build.folders().get(evaluation.stage)
        if (build.family, build.experiment) != (recipe.family, experiment) or build.name == recipe.name:
            continue
        other = TermsRecipe.model_validate(build.recipe)
        if folder and other.digests().get("gold") == recipe.digests().get("gold"):
            with suppress(
                FileNotFoundError, Damaged, TypeError
            ):  # a stage may be lost; none is computed for this
                editions.append((other.as_json() | {"name": build.name}, Output.read(folder).metrics))
    editions.sort(key=cmp_to_key(_older_first))
    return {edition["name"]: metrics for edition, metrics in editions}


def _older_first(one: tuple[dict, Metrics], other: tuple[dict, Metrics]) -> int:
    return -1 if is_older(one[0], other[0]) else 1


def plot_editions(path: Path, family: str, history: Mapping[str, Metrics]) -> Path:
    with save_figure(path) as figure:
        axes = figure.subplots()
        for metric in dict.fromkeys(name for metrics in history.values() for name in metrics):
            values = [metrics.get(metric, float("nan")) for metrics in history.values()]
            axes.plot(list(history), values, marker="o", label=metric)
        axes.set(title=f"The family {family}, from edition to edition", xlabel="edition", ylabel="share")
        axes.tick_params("x", labelrotation=30)
        axes.legend(fontsize="small")
    return path


def _as_text(value: Any) -> str:
    return str(value).replace("$", r"\$")  # Matplotlib would read it as mathematics
