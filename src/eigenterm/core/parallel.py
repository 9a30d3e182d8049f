"""Sharded work: one code path for local threads and for a Dask cluster over shared storage."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

from eigenterm.core.errors import UserError

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a shard in memory, so more cores must not mean unbounded memory.
MAX_THREADS = 8
CONNECT_SECONDS = 10


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


@contextmanager
def open_executor(scheduler: str | None = None) -> Iterator[Executor]:
    """Local threads, or the workers of the Dask scheduler at an address such as tcp://127.0.0.1:8786."""
    if scheduler is None:
        with ThreadPoolExecutor(thread_count()) as threads:
            yield threads
        return
    try:
        from distributed import Client
    except ImportError:
        raise UserError("A scheduler needs Dask: install eigenterm with its `cluster` extra.") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {scheduler}.") from None
    with client:
        if not (threads_of := client.nthreads()):
            raise UserError(f"The Dask scheduler at {scheduler} has no workers.")
        with client.get_executor(pure=False) as workers:
            workers.capacity = sum(threads_of.values())  # for `run_in_order` to keep them all busy
            yield workers


def run_in_order(
    executor: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int | None = None
) -> Iterator[R]:
    """Like `executor.map`, but at most `ahead` items are taken before their results are consumed."""
    ahead = ahead or 2 * getattr(executor, "capacity", thread_count())
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def run_in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """An ordered map over data in this process's memory. A single item starts no thread."""
    items = iter(items)
    if len(first := list(islice(items, 2))) < 2:
        yield from map(function, first)
        return
    with open_executor() as threads:
        yield from run_in_order(threads, function, chain(first, items))
