"""Timing the `eigenterm` command, as a user runs it."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.support.measure import Measured, measure


def eigenterm(
    *arguments: object, repeats: int = 1, quiet: bool = False, program: Path | None = None
) -> Measured[str]:
    """What the command printed, its wall time from a cold process, and its peak memory.

    `program` is another release's command.
    """
    command = [*([program] if program else [sys.executable, "-m", "eigenterm"]), *map(str, arguments)]
    environment = os.environ | ({"PYTHONPATH": ""} if program else {})  # it must not import this checkout

    def run() -> str:
        errors = subprocess.PIPE if quiet else None
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=errors,
            stdin=subprocess.DEVNULL,
            text=True,
            env=environment,
        )
        if done.returncode:
            raise SystemExit(f"eigenterm {arguments[0]} failed. {done.stderr or ''}")
        return done.stdout

    return measure(run, repeats)


def figures(measured: Measured) -> dict:
    return {"seconds": round(measured.seconds, 2), "peak_mb": measured.peak_mb}
