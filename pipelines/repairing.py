"""Computing a published build again from its records. It is no new build, so it makes no Dagster run."""

from eigenterm.builds.publishing import republish
from eigenterm.builds.recipes import RECIPES
from eigenterm.core.errors import UserError
from eigenterm.pipelines.graphs import graph
from eigenterm.resources.compute import Compute
from eigenterm.resources.store import Run
from eigenterm.store.catalog import Kind
from eigenterm.store.locks import using_store


def repair(kind: Kind, name: str, experiment: str) -> None:
    """Stages that are sound are reused. It waits for no build of the name, so a build may call it."""
    with using_store():
        while recipe := RECIPES[kind].find(name):
            run = Run(recipe, experiment, Compute())  # type: ignore[type-var]
            if republish(recipe, experiment, run.settings, run.inputs(graph(kind)[:-1])):
                return
    raise UserError(f"There is no {kind} named {name}.")
