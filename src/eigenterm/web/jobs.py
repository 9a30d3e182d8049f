"""Builds that the workbench starts. Each is the CLI in a process of its own, so none can stall the server."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

LINES_KEPT = 200


@dataclass(eq=False)
class Job:
    title: str
    arguments: Sequence[str]
    next_page: str
    upload: Path | None = None  # a folder that is of no use once the build is over
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    lines: list[str] = field(default_factory=list)

    @property
    def is_over(self) -> bool:
        return self.state in ("done", "failed")


class Jobs:
    """One at a time, in order, as two uploads to one collection each extend what the last one built."""

    def __init__(self) -> None:
        self.all: list[Job] = []
        self._queue = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[str] | None = None

    def start(self, job: Job) -> int:
        """Returns the job's place in `all`."""
        self.all.append(job)
        self._queue.submit(self._run, job)
        return self.all.index(job)

    def stop(self) -> None:
        """An interrupted build leaves the last good one in place."""
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.terminate()

    def _run(self, job: Job) -> None:
        job.state = "running"
        try:
            status = self._follow(job)
        except OSError as error:
            status = 1
            job.lines.append(f"Error: the build could not start ({error.strerror}).")
        if status < 0:
            job.lines.append(f"Error: the system stopped the build (signal {-status}), perhaps for memory.")
        try:
            if job.upload:
                shutil.rmtree(job.upload)
        finally:
            job.state = "failed" if status else "done"

    def _follow(self, job: Job) -> int:
        with subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "eigenterm", *job.arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as self._process:
            for line in self._process.stdout or ():
                job.lines = [*job.lines[-LINES_KEPT:], line.rstrip()]
        return self._process.returncode
