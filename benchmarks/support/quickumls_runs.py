"""Running QuickUMLS on a vocabulary and some texts."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.support.peers import peer_python

DEFAULT_THRESHOLD = 0.7


class PeerRun(NamedTuple):
    threshold: float
    seconds: float
    spans: list[list[tuple[int, int, list[str]]]]  # for each text: start, end, and concept ids best first


def run_quickumls(
    names: Sequence[tuple[str, str, bool]],
    texts: Sequence[str],
    thresholds: Sequence[float] = (DEFAULT_THRESHOLD,),
    ignore_syntax: bool = False,
) -> list[PeerRun]:
    """One run for each threshold. A name is a concept id, a text, and whether it is preferred."""
    python = peer_python("quickumls", "quickumls==1.4.2", "setuptools<80")
    job = {"names": names, "texts": texts, "thresholds": thresholds, "ignore_syntax": ignore_syntax}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job))
        script = Path(__file__).with_name("quickumls_peer.py")
        done = subprocess.run([python, "-P", script, folder], check=True, stdout=subprocess.PIPE)
    return [PeerRun(**run) for run in json.loads(done.stdout.splitlines()[-1])]
