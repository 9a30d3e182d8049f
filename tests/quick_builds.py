"""A fixture for tests that build many times."""

import pytest


@pytest.fixture
def without_dagster(monkeypatch):
    skip_dagster(monkeypatch)


def skip_dagster(monkeypatch):
    """Builds call the same assets, but make no Dagster run, which takes seconds."""
    from eigenterm.pipelines import launch
    from eigenterm.resources.store import STAGES

    def materialize(recipe, experiment, note_problems):
        run = launch.Run(recipe, experiment, launch.Compute())
        run.output(STAGES[launch.needed_keys(recipe.kind, run.experiment.method)[-1]])

    monkeypatch.setattr(launch, "materialize", materialize)
