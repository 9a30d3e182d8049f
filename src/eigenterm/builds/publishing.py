"""The last step of a build: point its name at its outputs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eigenterm.builds.outcomes import record_problem
from eigenterm.builds.recipes import Recipe
from eigenterm.files.json_files import now
from eigenterm.store import catalog
from eigenterm.store.catalog import Build
from eigenterm.store.fingerprints import path_hash


def publish(recipe: Recipe, experiment: str, settings: dict[str, Any], stages: Mapping[str, Path]) -> Build:
    build = Build(
        name=recipe.name,
        experiment=experiment,
        stages=dict(stages),
        settings=settings,
        family=getattr(recipe, "family", ""),
        kind=recipe.kind,
        recipe=recipe.model_dump(mode="json"),
        files={str(path): path_hash(path) for path in recipe.files() if path.exists()},
        built_at=now(),
    )
    recipe.record_build(experiment)
    catalog.publish(build)
    record_problem(recipe.kind, recipe.name, experiment, None)
    return build
