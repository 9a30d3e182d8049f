"""Coding to the bundled ICD-10-CM, beside Usagi's method on the same names, with and without our descent.

The sets are the eICU problem list, in seeded halves and whole; the bare X of each title "X, unspecified";
and a sample of the short titles in CMS's order file of 2020.
"""

import csv
import gzip
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

import eigenterm
from benchmarks.support.usagi_peer import best_names
from eigenterm.sources.vocabularies.icd10cm.keys import key_of
from eigenterm.terms.classification.rules import Classification
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.selected import Selection

SHORT_TITLES = 1000


class Case(NamedTuple):
    phrase: str
    code: str
    frequency: int = 1


def run(data: Path, options: list[str]) -> dict[str, Any]:
    eigenterm.build_terms("icd10cm")
    linker = eigenterm.load_linker("icd10cm")
    concepts, sets = linker.concepts, case_sets(data, linker.concepts)
    phrases = list(dict.fromkeys(case.phrase for cases in sets.values() for case in cases))
    ours = dict(zip(phrases, linker.link(phrases), strict=True))
    answers = {
        "eigenterm": {
            phrase: result.best.concept_id if result.best else "" for phrase, result in ours.items()
        }
    }
    answers |= _usagi(linker.build.open(Selection), concepts, phrases)
    figures = {
        name: {method: accuracy(cases, found.__getitem__, concepts) for method, found in answers.items()}
        for name, cases in sets.items()
    }
    for name, cases in sets.items():
        matched = [case for case in cases if ours[case.phrase].status == "matched"]
        precision = accuracy(matched, answers["eigenterm"].__getitem__, concepts)["exact"]
        figures[name]["matched"] = {"share": round(100 * len(matched) / len(cases), 1), "exact": precision}
        print(name, len(cases), figures[name])
    return figures


def case_sets(data: Path, concepts: Concepts) -> dict[str, list[Case]]:
    with gzip.open(data / "clinical" / "eicu_icd10cm.csv.gz", "rt", encoding="utf-8") as stream:
        eicu = [
            Case(row["phrase"], row["concept_id"], int(row["frequency"])) for row in csv.DictReader(stream)
        ]
    random.Random(0).shuffle(eicu)
    titles = zip(
        *(concepts.table[column].to_pylist() for column in ("name", "concept_id", "assignable")), strict=True
    )
    bare = [
        Case(title.removesuffix(", unspecified"), code)
        for title, code, assignable in titles
        if assignable and title.endswith(", unspecified")
    ]
    with gzip.open(data / "vocabularies" / "icd10cm" / "icd10cm_order_2020.txt.gz", "rt") as stream:
        short = [Case(line[16:76].strip(), line[6:13].strip()) for line in stream if line[14] == "1"]
    return {
        "eicu_dev": eicu[: len(eicu) // 2],
        "eicu_test": eicu[len(eicu) // 2 :],
        "eicu": eicu,
        "bare_titles": bare,
        "short_titles": random.Random(0).sample(short, SHORT_TITLES),
    }


def is_right(answer: str, gold: str, concepts: Concepts) -> bool:
    """A code under a gold code that is now a parent counts as right."""
    hits = concepts.find_code(gold)
    is_parent = bool(hits) and not concepts.table["assignable"][hits[0].concept].as_py()
    return key_of(answer) == key_of(gold) or (is_parent and key_of(answer).startswith(key_of(gold)))


def accuracy(cases: list[Case], answer: Callable[[str], str], concepts: Concepts) -> dict[str, float]:
    right = [case for case in cases if is_right(answer(case.phrase), case.code, concepts)]
    shares = {
        "exact": len(right) / len(cases),
        "weighted": sum(case.frequency for case in right) / sum(case.frequency for case in cases),
        "category": sum(answer(case.phrase)[:3] == case.code[:3] for case in cases) / len(cases),
    }
    return {name: round(100 * share, 1) for name, share in shares.items()}


def _usagi(selection: Selection, concepts: Concepts, phrases: list[str]) -> dict[str, dict[str, str]]:
    """Its answers as they are, and after `Classification.choose` has gone down to a code to assign."""
    rows = pq.read_table(selection.selected_names, filters=[("kind", "!=", "heading")]).to_pylist()
    rows.sort(key=lambda row: row["kind"] != "preferred")
    rules = Classification(concepts)
    plain, descended = {}, {}
    for phrase, place in zip(phrases, best_names([row["name"] for row in rows], phrases), strict=True):
        plain[phrase] = rules.id_of(rows[place]["concept"])
        choice = rules.choose(plain[phrase], rows[place]["name"], phrase, is_exact=True)
        descended[phrase] = rules.id_of(choice.code.row) if choice else ""
    return {"usagi": plain, "usagi_with_descent": descended}
