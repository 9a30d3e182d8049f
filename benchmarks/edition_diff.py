"""The diff of two real editions of MEDIC, checked against plain set arithmetic on their files.

`--thesaurus FOLDER` also measures the diff of any ingested edition against a copy with planted changes.
"""

import argparse
import csv
import gzip
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.support.measure import measure, require
from eigenterm.files.duck import connect
from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.terms.diff.changes import count_changes, find_changes

# One concept in a hundred gets a new id, one goes, and one is renamed.
PLANTED = {
    "concepts": """SELECT id(concept_id) AS concept_id, name || if(fate(concept_id) = 2, ' NOS', '') AS name
        FROM concepts WHERE fate(concept_id) <> 1""",
    "names": "SELECT * REPLACE (id(concept_id) AS concept_id) FROM names WHERE fate(concept_id) <> 1",
    "relations": """SELECT id(concept_id) AS concept_id, id(related_id) AS related_id, relation
        FROM relations WHERE fate(concept_id) <> 1 AND fate(related_id) <> 1""",
    "retired": "FROM retired",
}


def run(data: Path, options: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(prog="edition-diff")
    parser.add_argument("--thesaurus", type=Path)
    thesaurus = parser.parse_args(options).thesaurus
    with tempfile.TemporaryDirectory() as scratch:
        result = {"medic": _medic(data / "linking", Path(scratch))}
        return result | ({"planted": _planted(thesaurus, Path(scratch))} if thesaurus else {})


def _medic(linking: Path, scratch: Path) -> dict[str, int]:
    editions = ("ncbi", "bc5cdr_disease")
    for edition in editions:
        (scratch / edition).mkdir()
        ingest_thesaurus(scratch / edition, [linking / edition])
    changes, _ = find_changes(*(Thesaurus(scratch / edition) for edition in editions))
    rows = changes.to_pylist()

    def ids(column: str, *kinds: str) -> set[str]:
        return {row[column] for row in rows if row["change"] in kinds}

    old, new = (_preferred_names(linking / edition) for edition in editions)
    gone, new_names = old.keys() - new.keys(), {name.lower() for name in new.values()}
    returned = {key for key in gone if old[key].lower() in new_names}
    require(ids("concept_id", "removed", "merged", "reidentified") == gone, "the ids that are gone")
    require(ids("new_concept_id", "added", "reidentified") == new.keys() - old.keys(), "the new ids")
    require(
        ids("concept_id", "renamed") == {key for key in old if new.get(key, old[key]) != old[key]}, "renames"
    )
    require(returned <= ids("concept_id", "merged", "reidentified"), "the names that return under another id")
    return {**count_changes(changes), "gone": len(gone), "return_by_name": len(returned)}


def _preferred_names(folder: Path) -> dict[str, str]:
    with gzip.open(folder / "concepts.tsv.gz", "rt", encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {row["id"]: row["name"] for row in rows if row["is_preferred"] == "1"}


def _planted(old: Path, new: Path) -> dict[str, Any]:
    with connect(old) as database:
        database.execute("CREATE MACRO fate(c) AS hash(c) % 100")
        database.execute("CREATE MACRO id(c) AS c || if(fate(c) = 0, 'x', '')")
        for table, query in PLANTED.items():
            database.sql(query).write_parquet(str(new / f"{table}.parquet"))
        fates = dict(database.sql("SELECT fate(concept_id), count(*) FROM concepts GROUP BY 1").fetchall())
    start = time.process_time()
    measured = measure(lambda: count_changes(find_changes(Thesaurus(old), Thesaurus(new))[0]))
    counts = measured.value
    require(counts["renamed"] == fates[2], "the planted renames")
    require(
        counts["removed"] + counts["merged"] + counts["reidentified"] == fates[0] + fates[1], "retired ids"
    )
    return {**counts, "cpu_seconds": round(time.process_time() - start, 1), "peak_mb": measured.peak_mb}
