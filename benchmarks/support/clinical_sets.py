"""Linking sets that are made from other files: admitting diagnoses, and the sets that no tuning saw."""

import csv
import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from benchmarks.support.linking_sets import LinkingSet, hold_out_synonyms, write_set


def in_split(text: str, split: str) -> bool:
    """Files without splits are halved by a hash."""
    return (zlib.crc32(text.encode()) % 2 == 0) == (split == "dev")


def _csv(file: Path) -> list[dict[str, str]]:
    with gzip.open(file, "rt", encoding="utf-8-sig") as lines:
        return list(csv.DictReader(lines))


def _pool(data: Path) -> dict[str, list[str]]:
    return {row["id"]: [row["name"]] for row in _csv(data / "clinical" / "omop_pool.csv.gz")}


def _admitting(table: str) -> Callable[[Path, Path, str], LinkingSet]:
    def make(data: Path, folder: Path, split: str) -> LinkingSet:
        rows = (row for row in _csv(data / "clinical" / f"{table}.csv.gz") if in_split(row["phrase"], split))
        return write_set(folder, _pool(data), split, [(row["phrase"], row["concept_id"]) for row in rows])

    return make


def finnish_icd10(data: Path, folder: Path, split: str) -> LinkingSet:
    """The English titles of Finland's ICD-10 codes that FinOMOP mapped to one concept of the pool."""
    pool, targets = _pool(data), defaultdict(set)
    for row in _csv(data / "vocabularies" / "usagi" / "ICD10fi.usagi.csv.gz"):
        if row["mappingStatus"] == "APPROVED":
            targets[row["sourceName"]].add(row["conceptId"])
    mentions = [(title, *ids) for title, ids in targets.items() if len(ids) == 1 and ids <= pool.keys()]
    return write_set(folder, pool, split, mentions)


def symptoms(data: Path, folder: Path, split: str) -> LinkingSet:
    with gzip.open(data / "vocabularies" / "obographs" / "symp.json.gz") as stream:
        (graph,) = json.load(stream)["graphs"]
    names = {
        node["id"].rpartition("/")[2]: [node["lbl"], *(each["val"] for each in meta.get("synonyms", []))]
        for node in graph["nodes"]
        if node.get("type") == "CLASS"
        and "lbl" in node
        and not (meta := node.get("meta", {})).get("deprecated")
    }
    return hold_out_synonyms(folder, names, split)


def mesh_sample(data: Path, folder: Path, split: str) -> LinkingSet:
    """A cut of the UMLS 2014AB: MeSH's headings of every kind, few of them diseases."""
    atoms = defaultdict(list)
    for line in (data / "umls" / "mesh_only_2014AB" / "MRCONSO.RRF").read_text(encoding="utf-8").splitlines():
        fields = line.split("|")
        concept, term_type, name = fields[0], fields[12], fields[14]
        atoms[concept].append((term_type not in ("MH", "NM", "PEP", "PCE"), name))
    return hold_out_synonyms(
        folder, {id: [name for _, name in sorted(own)] for id, own in atoms.items()}, split
    )


COMPOSITES = "admitting_composites"
CLINICAL = {"admitting": _admitting("admitting_diagnoses"), COMPOSITES: _admitting(COMPOSITES)}
SET_ASIDE = {make.__name__: make for make in (finnish_icd10, symptoms, mesh_sample)}
