"""Small vocabularies, and the command line as a user runs it."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, product

import httpx
from typer.testing import CliRunner

from eigenterm.cli.main import app

ORGANS = ["heart", "lung", "kidney", "liver", "skin"]
TROUBLES = ["failure", "abscess", "injury", "cancer"]
CONCEPTS = {f"C{number}": " ".join(words) for number, words in enumerate(product(ORGANS, TROUBLES), 1)}
# Each process has a range of its own, below those that the system hands out while a server is starting.
PORTS = count(20_000 + os.getpid() % 500 * 20)


def write_vocabulary(folder, concepts=CONCEPTS):
    folder.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"{concept_id}\t{name}\t1\n" for concept_id, name in concepts.items())
    (folder / "concepts.tsv").write_text(f"id\tname\tis_preferred\n{rows}")
    return folder


def command(*arguments):
    return [sys.executable, "-m", "eigenterm", *map(str, arguments)]


def run(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, **options)


def invoke(*arguments):
    """A command that must succeed, in this process, which spares the imports."""
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done


def jsonl(*arguments):
    return [json.loads(line) for line in invoke(*arguments, "--format", "jsonl").stdout.splitlines()]


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(PORTS))):
            return port


def wait_for(condition, what, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.05)
    return found


def wait_until_served(address, server):
    def answers():
        assert server.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(address, trust_env=False).status_code == 200

    wait_for(answers, address)
