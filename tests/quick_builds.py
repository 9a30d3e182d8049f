"""Builds without what takes seconds, for tests that are about neither Dagster nor the background."""

from contextlib import contextmanager

import pytest

QUICK_TRAINING = "hybrid: {background: {vocabularies: []}, latent: {most_steps: 2}}"


def train_quickly(home, settings=QUICK_TRAINING):
    """Lay settings over the default experiment of a home."""
    overlay = home / "conf/experiments/terms/default.yaml"
    overlay.parent.mkdir(parents=True, exist_ok=True)
    overlay.write_text(settings)


@contextmanager
def building_in(home):
    """For builds that only prepare a home: they go there, and make no Dagster run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EIGENTERM_HOME", str(home))
        skip_dagster(patch)
        yield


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
