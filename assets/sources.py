"""What users give us, as external assets. Each build observes the digests of its own."""

import dagster as dg

from eigenterm.assets.partitions import PARTITIONS, partition_key
from eigenterm.builds.recipes import Recipe
from eigenterm.store.catalog import Kind
from eigenterm.store.fingerprints import digest
from eigenterm.store.label_database import questions
from eigenterm.store.labels import LabelLog


def _source(kind: Kind, name: str, description: str) -> dg.AssetSpec:
    return dg.AssetSpec(
        name, description=description, group_name="sources", partitions_def=PARTITIONS[kind], kinds={"file"}
    )


# By the role that a recipe gives each. Only the stored labels are in none.
SOURCES = {
    "vocabulary": _source("edition", "vocabulary_files", "The release that the edition was read from."),
    "examples": _source("edition", "example_phrases", "Phrases with their concepts, to learn from."),
    "gold": _source("edition", "gold_phrases", "Phrases with their concepts, to evaluate on."),
    "deliveries": _source("collection", "deliveries", "The files of reports that stand, with their filters."),
    "labels": _source("collection", "labels_file", "The labels that the collection was built with."),
    "stored_labels": _source("collection", "stored_labels", "The labels that reviewers have given."),
    "background": _source("collection", "background_corpus", "Other text to count words in."),
}


def observe_sources(instance: dg.DagsterInstance, recipe: Recipe, experiment: str) -> None:
    partition = partition_key(recipe.kind, recipe.name, experiment)
    versions = recipe.digests()
    if recipe.kind == "collection" and (asked := questions(recipe.name)):
        versions["stored_labels"] = digest(
            {each: LabelLog(recipe.name, each).read().revision for each in asked}
        )
    for role, version in versions.items():
        tags = {"dagster/data_version": version, "dagster/data_version_is_user_provided": "true"}
        instance.report_runless_asset_event(
            dg.AssetObservation(SOURCES[role].key, partition=partition, tags=tags)
        )
