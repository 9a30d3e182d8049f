"""The real `asreview` package as a peer. A replay takes it a while, so each answer is kept in `.peers/`."""

import hashlib
import json
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.support.peers import PEERS, peer_python
from benchmarks.support.report_tasks import Task

REQUIREMENT = "asreview>=3,<4"
REPLAY = Path(__file__).with_name("asreview_replay.py")


def starting_pair(task: Task, seed: int) -> list[int]:
    """One interesting and one uninteresting report, the same for every method."""
    random = np.random.default_rng(seed)
    return [int(random.choice(np.flatnonzero(task.labels == label))) for label in (True, False)]


def asreview_reads(task: Task, seeds: range, growth: float, recall: float = 0.95) -> list[int]:
    """Reads to reach the recall from each starting pair. It refits after `growth` times the reads so far."""
    job = json.dumps(
        {
            "texts": task.descriptions,
            "labels": task.labels.tolist(),
            "starts": [starting_pair(task, seed) for seed in seeds],
            "recall": recall,
            "growth": growth,
        }
    )
    python = peer_python("asreview", REQUIREMENT)
    answer = PEERS / "asreview" / "answers" / hashlib.sha256(job.encode()).hexdigest()
    if not answer.exists():
        answer.parent.mkdir(exist_ok=True)
        # Importing asreview leaves a cache file in the working folder.
        answer.write_text(subprocess.check_output([python, REPLAY], input=job, text=True, cwd=answer.parent))
    return json.loads(answer.read_text())
