"""Building in this process. The command line, Python, the workbench and the inbox all come this way."""

import sys
from collections.abc import Callable
from contextlib import ExitStack

from eigenterm.builds.recipes import Recipe
from eigenterm.builds.summaries import report_progress
from eigenterm.builds.unchanged import unchanged_build
from eigenterm.core import progress
from eigenterm.resources.tracker import logging_on_another_core
from eigenterm.store import catalog
from eigenterm.store.catalog import DEFAULT_EXPERIMENT, Build, Kind
from eigenterm.store.locks import building


def build(kind: Kind, name: str, draft: Callable[[], Recipe], note_problems: bool = True) -> list[Build]:
    """Draft a recipe, and build and publish each of its experiments.

    The draft is made when it is this build's turn, so it holds whatever was stored while it waited.
    """
    with building(kind, name), ExitStack() as stack:
        recipe = draft()
        # `default` comes first, as it decides whether a new edition is promoted.
        experiments = sorted(recipe.experiments, key=lambda experiment: experiment != DEFAULT_EXPERIMENT)
        for experiment in experiments:
            recipe.experiment(experiment)  # a misspelt parameter should not wait for an earlier build
        for experiment in experiments:
            progress.say(f"Building the {kind} {recipe.name}, experiment {experiment}")
            if published := unchanged_build(recipe, experiment):
                for output in sorted(published.outputs(), key=lambda output: len(output.lineage())):
                    report_progress(output, computed=False)
                progress.say("Nothing has changed since the last build.")
            else:
                # A process that builds again and again does better to start MLflow itself, once.
                if "dagster" not in sys.modules and (kind == "edition" or "labels" in recipe.digests()):
                    stack.enter_context(logging_on_another_core())
                from eigenterm.pipelines.launch import materialize  # Dagster and the stages take seconds

                materialize(recipe, experiment, note_problems=note_problems)
        return [catalog.open_build(kind, recipe.name, experiment) for experiment in experiments]
