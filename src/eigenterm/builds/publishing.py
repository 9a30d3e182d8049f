"""The last step of a build: store its recipe, and point its name at its outputs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eigenterm.builds.outcomes import record_problem
from eigenterm.builds.recipes import Recipe
from eigenterm.files.json_files import now
from eigenterm.files.stage_folder import READERS
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store import catalog
from eigenterm.store.catalog import Build
from eigenterm.store.fingerprints import conf_hash
from eigenterm.store.outputs import Output
from eigenterm.store.recipe_files import recipe_lock
from eigenterm.terms.selected import Selection


def publish(recipe: Recipe, experiment: str, settings: dict[str, Any], stages: Mapping[str, Path]) -> Build:
    build = _build(recipe, experiment, settings, stages)
    with recipe_lock(recipe.kind, recipe.name):
        recipe.record_build(experiment)
        catalog.publish(build)
    record_problem(recipe.kind, recipe.name, experiment, None)
    return build


def republish(recipe: Recipe, experiment: str, settings: dict[str, Any], stages: Mapping[str, Path]) -> bool:
    """Publish stages that were computed again, unless a build has stored another recipe in the meantime."""
    with recipe_lock(recipe.kind, recipe.name):
        if is_current := recipe.find(recipe.name) == recipe:
            recipe.save()  # it may have come from a pointer's copy
            catalog.publish(_build(recipe, experiment, settings, stages))
    return is_current


def _build(recipe: Recipe, experiment: str, settings: dict[str, Any], stages: Mapping[str, Path]) -> Build:
    outputs = list(map(Output.read, stages.values()))
    if recipe.kind == "edition":
        size = Selection(stages[Selection.stage]).concept_count
    else:
        size = len(ReportTable(stages[ReportTable.stage]))
    return Build(
        recipe.name,
        experiment,
        dict(stages),
        settings,
        family=getattr(recipe, "family", ""),
        kind=recipe.kind,
        recipe=recipe.as_json(),
        built_at=now(),
        size=size,
        tables=sorted({table for output in outputs for table in output.rows}),
        formats={stage: reader.format for stage, reader in READERS.items()},
        conf_hashes={name: conf_hash(name) for output in outputs for name in output.conf_files},
    )
