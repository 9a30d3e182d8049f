"""How often a `matched` abbreviation is wrong, on abbreviations that are held out of the bundled inventory.

Each is linked alone to the bundled Mondo. It is right if its commonest recorded sense, written out, links to
the same concept, or if that sense's CUI is the concept's. Option: --split dev|test, the half held out.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import eigenterm
from benchmarks.support.clinical_sets import in_split
from benchmarks.support.linking_sets import LinkingSet
from eigenterm.core.home import CONF
from eigenterm.terms.linking.linker import Linker
from eigenterm.text.shorthand import Shorthand, current_shorthand, inventory_rows, pool, short_key

MONDO = CONF / "vocabularies" / "mondo"


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="link-shorthand")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    split = parser.parse_args(options).split
    (build,) = eigenterm.build_terms(MONDO, edition="mondo")
    return {"split": split, **measure(Linker(build, curated=False), split)}


def measure(linker: Linker, split: str) -> dict:
    rows = inventory_rows()
    commonest = {row[0]: row for row in reversed(rows) if in_split(short_key(row[0]), split)}
    right: dict[str, set[str]] = defaultdict(set)
    for short, result in zip(commonest, linker.link([row[1] for row in commonest.values()]), strict=True):
        right[short] = {part.best.concept_id for part in result.parts or [result] if part.best}
    by_cui = defaultdict(set)
    for concept, _, code in map(dict.values, LinkingSet(MONDO).rows("cross_references")):
        by_cui[code].add(concept)
    for short, (*_, cui) in commonest.items():
        right[short] |= by_cui[cui]

    listed = Shorthand(current_shorthand().settled, pool(row for row in rows if row[0] not in commonest))
    held_out = set(map(short_key, commonest))
    unlisted = Shorthand(
        *(
            {key: own for key, own in each.items() if key not in held_out}
            for each in (listed.settled, listed.pooled)
        )
    )
    found: dict = {"abbreviations": len(commonest)}
    for name, shorthand in (("with the model-written lists", listed), ("in no list", unlisted)):
        with patch("eigenterm.terms.linking.batches.current_shorthand", return_value=shorthand):
            results = linker.link(list(commonest))
        matched = {each.phrase: each.matches[0] for each in results if each.status == "matched"}
        wrong = {short: best.name for short, best in matched.items() if best.concept_id not in right[short]}
        found[name] = {"matched": len(matched), "wrong": len(wrong), "errors": wrong}
    return found
