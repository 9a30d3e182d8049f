"""Builds that the workbench starts. Each is the CLI in a process of its own, so none can stall the server.

A job is stored from the moment it is accepted. One that a restart cut short is run again, which is harmless.
"""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import Literal

from eigenterm.core.errors import UserError
from eigenterm.core.home import home, make_home
from eigenterm.files.json_files import read_json, write_json

LINES_KEPT = 200
MOST_ATTEMPTS = 3


@dataclass(eq=False)
class Job:
    title: str
    arguments: list[str]  # it runs in the home folder, so that paths outlast a move
    next_page: str
    upload: str | None = None  # a folder that is of no use once the build is over
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    lines: list[str] = field(default_factory=list)
    number: int = field(default_factory=time.time_ns)
    attempts: int = 0

    @property
    def is_over(self) -> bool:
        return self.state in ("done", "failed")

    @property
    def file(self) -> Path:
        return home() / "jobs" / f"{self.number}.json"

    def save(self) -> None:
        """Of its output only our own error is stored, as the rest may quote a user's file."""
        make_home()
        write_json(
            self.file, asdict(self) | {"lines": [it for it in self.lines[-1:] if it.startswith("Error: ")]}
        )


class Jobs:
    """One at a time, in order, as each stage uses every core."""

    def __init__(self) -> None:
        self.all: dict[int, Job] = {}  # by number, oldest first
        self._queue = ThreadPoolExecutor(1)
        self._lock = Lock()
        self._process: subprocess.Popen[str] | None = None
        self._stopping = False

    def resume(self) -> None:
        for file in sorted((home() / "jobs").glob("*.json")):
            with suppress(UserError, OSError):
                job = Job(**read_json(file))
                self.all[job.number] = job
                if not job.is_over:
                    job.state = "waiting"
                    self._queue.submit(self._run, job)

    def start(self, job: Job) -> Job:
        """Returns the job, or the same one if that is under way already, as after a double click."""
        with self._lock:
            for other in list(self.all.values()):
                if other.arguments == job.arguments and not other.is_over:
                    return other
                if other.state == "done":
                    other.file.unlink(missing_ok=True)
            job.save()
            self.all[job.number] = job
        self._queue.submit(self._run, job)
        return job

    def dismiss(self, number: int) -> None:
        with self._lock:
            if number in self.all and self.all[number].is_over:
                self.all.pop(number).file.unlink(missing_ok=True)

    def dismiss_done(self) -> None:
        for job in list(self.all.values()):
            if job.state == "done":
                self.dismiss(job.number)

    def shown(self) -> list[Job]:
        """Newest first: the last one, and any that has not ended well."""
        newest_first = list(self.all.values())[::-1]
        return [job for at, job in enumerate(newest_first) if at == 0 or job.state != "done"]

    def stop(self) -> None:
        """An interrupted build leaves the last good one in place."""
        self._stopping = True
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.terminate()

    def _run(self, job: Job) -> None:
        job.state, job.attempts, status = "running", job.attempts + 1, 1
        try:
            if job.attempts > MOST_ATTEMPTS:
                job.lines.append(f"Error: the workbench stopped during this build {MOST_ATTEMPTS} times.")
            else:
                job.save()
                status = self._follow(job)
        except OSError as error:
            job.lines.append(f"Error: the build could not start ({error.strerror}).")
        if status and self._stopping:
            return
        if status < 0:
            job.lines.append(f"Error: the system stopped the build (signal {-status}), perhaps for memory.")
        ended: Literal["done", "failed"] = "failed" if status else "done"
        with suppress(OSError):
            replace(job, state=ended).save()
        if job.upload:
            shutil.rmtree(home() / job.upload, ignore_errors=True)
        job.state = ended

    def _follow(self, job: Job) -> int:
        internal = f"{home() / job.upload}{os.sep}" if job.upload else ""
        with subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "eigenterm", *job.arguments],
            cwd=home(),
            env=os.environ | {"EIGENTERM_HOME": str(home())},
            start_new_session=True,  # Ctrl-C comes to the server alone, which then knows why the build ended
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as self._process:
            for line in self._process.stdout or ():
                job.lines = [*job.lines[-LINES_KEPT:], line.rstrip().replace(internal, "")]
        return self._process.returncode
