"""Small vocabularies, and the command line as a user runs it."""

import json
import socket
import subprocess
import sys
import time
from itertools import product

ORGANS = ["heart", "lung", "kidney", "liver", "skin"]
TROUBLES = ["failure", "abscess", "injury", "cancer"]
CONCEPTS = {f"C{number}": " ".join(words) for number, words in enumerate(product(ORGANS, TROUBLES), 1)}


def write_vocabulary(folder, concepts=CONCEPTS):
    folder.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"{concept_id}\t{name}\t1\n" for concept_id, name in concepts.items())
    (folder / "concepts.tsv").write_text(f"id\tname\tis_preferred\n{rows}")
    return folder


def command(*arguments):
    return [sys.executable, "-m", "eigenterm", *map(str, arguments)]


def run(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, **options)


def jsonl(*arguments):
    done = run(*arguments, "--format", "jsonl")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.05)
    return found
