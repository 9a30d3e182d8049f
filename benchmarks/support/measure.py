"""Timing, and the checks that make a timing count."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from threadpoolctl import threadpool_limits

from eigenterm.core.memory import PeakMemory

T = TypeVar("T")


@dataclass(frozen=True)
class Measured(Generic[T]):
    value: T
    seconds: float
    peak_mb: int


def measure(work: Callable[[], T], repeats: int = 1) -> Measured[T]:
    """The best wall time of `repeats` runs, and the peak memory of this process and its children."""
    times = []
    with PeakMemory(children=True) as memory:
        for _ in range(repeats):
            start = time.perf_counter()
            value = work()
            times.append(time.perf_counter() - start)
    return Measured(value, min(times), memory.megabytes)


@contextmanager
def one_core() -> Iterator[None]:
    """One core for this thread and the threads and processes that it starts, and one thread for BLAS."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)


def gain_of_all_cores(work: Callable[[], object]) -> dict[str, float]:
    """The same job on one core and on all, with the start of its helper processes. The answers must agree."""
    with one_core():
        serial = measure(work)
    shared = measure(work)
    require(serial.value == shared.value, "one core and all cores differ")
    return {
        "cores": len(os.sched_getaffinity(0)),
        "gain": round(serial.seconds / shared.seconds, 2),
        "one_core_seconds": round(serial.seconds, 1),
        "all_cores_seconds": round(shared.seconds, 1),
        "one_core_peak_mb": serial.peak_mb,
        "all_cores_peak_mb": shared.peak_mb,
    }


def require(agrees: bool, what: str) -> None:
    if not agrees:
        raise SystemExit(f"The answers disagree: {what}")


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Point EIGENTERM_HOME at a temporary folder, so that a benchmark never touches the user's data."""
    with tempfile.TemporaryDirectory(prefix="eigenterm-benchmark-") as folder:
        os.environ["EIGENTERM_HOME"] = folder
        yield Path(folder)
