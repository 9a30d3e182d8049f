"""A fixture for tests that build many times."""

import pytest


@pytest.fixture
def without_dagster(monkeypatch):
    """Builds call the same assets, but make no Dagster run, which takes seconds."""
    from eigenterm.pipelines import launch
    from eigenterm.resources.store import STAGES

    def materialize(recipe, experiment, note_problems):
        launch.Run(recipe, experiment, launch.Compute()).output(STAGES[launch.graph(recipe.kind)[-1].key])

    monkeypatch.setattr(launch, "materialize", materialize)
