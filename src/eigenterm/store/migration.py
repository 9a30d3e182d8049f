"""Migrating a name from the first format, whose recipes pointed at users' files and kept nothing of them.

Its `thesaurus` or `reports` output becomes its record. A file of examples, gold or labels is copied if it is
still there, and otherwise written again from the stage that read it. Of a background corpus that is gone, the
pair counts are kept. Nothing is deleted, and the recipe is replaced only when its records are whole, so a
migration that is killed just starts again.
"""

import csv
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.core.home import scratch_folder
from eigenterm.files.json_files import Damaged, read_json, write_json
from eigenterm.files.stage_folder import MANIFEST, Facts
from eigenterm.sources.reports.delivery import deliver_table
from eigenterm.sources.vocabularies.thesaurus import ThesaurusFacts
from eigenterm.store.fingerprints import path_hash
from eigenterm.store.names import Kind, folder_of
from eigenterm.store.outputs import stage_folder
from eigenterm.store.records import DELIVERIES, SAVED_COUNTS, THESAURUS, keep_copy, keep_record

Json = dict[str, Any]
UNREADABLE = (FileNotFoundError, Damaged, pa.ArrowInvalid)


def migrate(kind: Kind, name: str, old: Json, version: int) -> Json:
    """Make the name's records, and return its new recipe for the caller to store."""
    progress.say(f"Bringing the {kind} {name} to this release's format.")
    folder = folder_of(kind, name)
    pointers = _pointers(folder, version)
    hashes = {path: found for pointer in pointers[::-1] for path, found in pointer["files"].items()}
    recipe = {key: old[key] for key in ("name", "experiments", "own_experiments", "created_at")}
    recipe["files"] = {
        role: kept
        for role in _ROLES[kind]
        if (kept := _keep_files(folder, role, old[role], pointers, hashes))
    }
    sources = [{"origin": path, "hash": hashes.get(path, "")} for path in old["sources"]]
    if kind == "edition":
        record = _keep_ingest(folder / THESAURUS, _stages(pointers, "thesaurus"), _copy_thesaurus)
        compared = _stages(pointers, "edition_diff")
        previous = next((read_json(diff / MANIFEST)["facts"]["previous_edition"] for diff in compared), None)
        copied = {key: old[key] for key in ("family", "released")}
        return recipe | copied | {"sources": sources, "record": record, "previous": previous}
    record = _keep_ingest(folder / DELIVERIES, _stages(pointers, "reports"), _copy_reports)
    delivery = {
        "record": record,
        "sources": sources,
        "options": old["options"],
        "added_at": old["created_at"],
    }
    return recipe | {"deliveries": [delivery], "options": old["options"], "edition": old["edition"]}


def migrate_pointers(kind: Kind, name: str, recipe: Json, version: int) -> None:
    """Leave each pointer what `status` shows and `sql` needs, and no stage. This follows the new recipe."""
    for old in _pointers(folder_of(kind, name), version):
        rows: dict[str, int] = {}
        for stage in old["stages"]:
            for folder in _stages([old], stage):
                rows |= read_json(folder / MANIFEST)["rows"]
        pointer = {key: old[key] for key in ("name", "experiment", "family", "kind", "built_at")}
        size = rows.get("selected_concepts", rows.get("reports"))
        pointer |= {"stages": {}, "recipe": recipe, "size": size, "tables": sorted(rows)}
        write_json(folder_of(kind, name) / "builds" / f"{old['experiment']}.json", pointer, version)


def _pointers(folder: Path, version: int) -> list[Json]:
    """Those in the first format, newest first."""
    pointers = []
    for file in folder.glob("builds/*.json"):
        with suppress(Damaged):
            pointers.append(read_json(file, version))
    old = (pointer for pointer in pointers if "files" in pointer)
    return sorted(old, key=lambda pointer: pointer["built_at"], reverse=True)


def _stages(pointers: list[Json], stage: str) -> list[Path]:
    folders = (stage_folder(stage, each["stages"][stage]) for each in pointers if stage in each["stages"])
    return [folder for folder in folders if (folder / MANIFEST).exists()]


def _keep_ingest(shelf: Path, stages: list[Path], copy: Any) -> str:
    """The record's name. If the stage is lost, a build reads the sources again, as for any lost record."""
    for stage in stages[:1]:
        with suppress(*UNREADABLE):
            keep_record(shelf / stage.name, partial(copy, stage))
        return stage.name
    return f"lost-{shelf.parent.name}"


def _copy_thesaurus(stage: Path, out: Path) -> Facts:
    for table in stage.glob("*.parquet"):
        pq.read_metadata(shutil.copyfile(table, out / table.name))  # raises if it is cut short
    return ThesaurusFacts(**read_json(stage / MANIFEST)["facts"])


def _copy_reports(stage: Path, out: Path) -> Facts:
    return deliver_table(out, stage / "reports.parquet", pq.read_table(stage / "accounting.parquet"))


def _keep_files(folder: Path, role: str, given: Any, pointers: list[Json], hashes: Json) -> list[Json]:
    origins = [Path(origin) for origin in ([given] if isinstance(given, str) else given or ())]
    lost = [it for it in origins if not (it.exists() and path_hash(it) == hashes.get(str(it)))]
    if role == "background" and lost and (counts := _keep_counts(folder, pointers)):
        progress.say(f"  Its background, {lost[0]}, has changed or gone. Its counts of word pairs are kept.")
        return [{"origin": str(lost[0]), "copy": counts}]
    kept = []
    for origin in origins:
        rows = _recovered_rows(role, pointers) if origin in lost else []
        if rows:
            with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
                with (file := Path(scratch) / f"{role}.csv").open(
                    "w", encoding="utf-8", newline=""
                ) as stream:
                    csv.writer(stream).writerows(rows)
                kept.append({"origin": str(origin), "copy": keep_copy(folder, file)})
        elif origin.exists():
            kept.append({"origin": str(origin), "copy": keep_copy(folder, origin)})
        else:
            progress.say(f"  Its {role}, {origin}, is gone, and no stage holds a copy. It goes on without.")
    return kept


def _keep_counts(folder: Path, pointers: list[Json]) -> str | None:
    """Copy the pair counts of each experiment that read the background. None if there are none."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
        counts = Path(scratch) / SAVED_COUNTS
        for pointer in pointers:
            for stage in _stages([pointer], "cooccurrence"):
                if read_json(stage / MANIFEST)["facts"]["corpus"] != "reports":
                    ignored = shutil.ignore_patterns(MANIFEST)
                    shutil.copytree(stage, counts / pointer["experiment"], ignore=ignored)
        return keep_copy(folder, counts) if counts.exists() else None


def _recovered_rows(role: str, pointers: list[Json]) -> list[tuple[str, str]]:
    """A header and rows, or nothing."""
    if role not in _RECOVERY:
        return []
    stage, header, rows_of = _RECOVERY[role]
    for folder in _stages(pointers, stage):
        with suppress(*UNREADABLE):
            if rows := list(rows_of(folder, pq.read_table(folder / f"{stage}.parquet"))):
                return [header, *rows]
    return []


def _examples(folder: Path, names: pa.Table) -> Iterator[tuple[str, str]]:
    """Each was indexed as a name of its concepts, weighing 2 + log(times given).

    Contexts were never stored. What they taught was: a short form that one defined is a name in both forms.
    """
    weights = np.load(folder / "name_example_weights.npy")
    rows = np.flatnonzero(weights)
    composites = defaultdict(list)
    for name, times in zip(names.take(rows).to_pylist(), np.exp(weights[rows] - 2).round(), strict=True):
        if name["source"] == "example":
            yield from [(name["name"], name["concept_id"])] * int(times)
        else:
            composites[name["name"]].append(name["concept_id"])
    yield from ((phrase, "|".join(ids)) for phrase, ids in composites.items())


def _gold(folder: Path, trials: pa.Table) -> Iterator[tuple[str, str]]:
    return (
        (row["phrase"], "|".join(row["gold_ids"])) for row in trials.to_pylist() if row["trial"] == "gold"
    )


def _labels(folder: Path, labels: pa.Table) -> Iterator[tuple[str, str]]:
    return ((row["report_id"], row["label"]) for row in labels.to_pylist())


_ROLES = {"edition": ("examples", "gold"), "collection": ("labels", "background")}
_RECOVERY = {
    "examples": ("name_index", ("phrase", "concept_id"), _examples),
    "gold": ("term_evaluation", ("phrase", "concept_id"), _gold),
    "labels": ("given_labels", ("report_id", "label"), _labels),
}
