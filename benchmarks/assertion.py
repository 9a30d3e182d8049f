"""F1 of each assertion on the ConText kit, beside medspaCy. Both get each sentence and its marked finding."""

import argparse
import csv
import gzip
import json
import random
import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmarks.support.peers import peer_python
from eigenterm.text.assertion.scopes import assertions

# For each flag: the kit's column, and the value that the flag stands against.
GOLD = {
    "negated": ("negation", "negated"),
    "historical": ("temporality", "historical"),
    "hypothetical": ("temporality", "not particular"),
}


def f1(found: Sequence[bool], gold: Sequence[bool]) -> float:
    right = sum(ours and theirs for ours, theirs in zip(found, gold, strict=True))
    return round(200 * right / max(sum(found) + sum(gold), 1), 1)


def medspacy(findings: list[tuple[str, int, int]]) -> list[dict]:
    python = peer_python("medspacy", "medspacy==1.3.1", "numpy<2")
    script = Path(__file__).with_name("support") / "medspacy_peer.py"
    job = json.dumps(findings).encode()
    done = subprocess.run([python, "-P", script], input=job, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="python -m benchmarks assertion")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args(options)
    with gzip.open(data / "clinical" / "context_kit.csv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    sentences = sorted({row["sentence"].lower() for row in rows})
    random.Random(0).shuffle(sentences)
    dev = set(sentences[::2])  # by sentence, as one holds several findings
    findings = [(row["sentence"], int(row["start"]), int(row["end"])) for row in rows]
    answers = {"eigenterm": [assertions(text, [(a, b)])[0].assertion_fields() for text, a, b in findings]}
    if not arguments.no_peer:
        answers["medspacy"] = medspacy(findings)

    gold = {flag: [row[column] == value for row in rows] for flag, (column, value) in GOLD.items()}
    gold["other_person"] = [row["experiencer"] != "patient" for row in rows]
    in_dev = [row["sentence"].lower() in dev for row in rows]
    result = {}
    for split, kept in {"dev": {True}, "test": {False}, "all": {True, False}}.items():
        places = [at for at, flag in enumerate(in_dev) if flag in kept]
        result[split] = {
            flag: {"findings": sum(marked[at] for at in places)}
            | {
                name: f1([own[at][flag] for at in places], [marked[at] for at in places])
                for name, own in answers.items()
            }
            for flag, marked in gold.items()
        }
    return result
