"""Using every core for work that holds the interpreter's lock.

The helper processes are loky's. They start afresh and never import the caller's script, so they are safe
beside threads, without a main guard, and where there is no fork.
"""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from eigenterm.core.collector import collect_rarely
from eigenterm.core.parallel import run_in_order, thread_count

T = TypeVar("T")
R = TypeVar("R")
Opener = Callable[[], Callable[[T], R]]

ITEMS_BEFORE_HELP = 2  # they are done before a helper could start
ITEMS_PER_HELPER = 2  # one in hand and one waiting
ITEMS_AHEAD_PER_CORE = 4
# Results come through a small pipe, and the thread that reads it waits this long for the lock at each piece.
SWITCH_SECONDS = 0.0002
IDLE_SECONDS = 600  # after which a helper ends by itself, should its parent have been killed


def run_on_cores(work: Callable[[T], R], items: Iterable[T], open_work: Opener[T, R]) -> Iterator[R]:
    """`map(work, items)`, with helper processes if there are many. `open_work()` gives a helper its `work`.

    This process takes every item for which no helper is ready, so it never waits for one to start.
    """
    items, cores = iter(items), thread_count()
    first = list(islice(items, ITEMS_BEFORE_HELP + cores - 1))
    count = 0 if multiprocessing.current_process().daemon else len(first) - ITEMS_BEFORE_HELP
    if count <= 0:
        yield from map(work, chain(first, items))
        return
    with ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_SECONDS)
        helpers = [_Helper(open_work, stack) for _ in range(count)]
        pending: deque[Future[R]] = deque()
        upcoming = deque(first)
        while upcoming:
            item = upcoming.popleft()
            upcoming.extend(islice(items, 1))
            # Towards the end, nothing waits in a helper that this process would finish sooner.
            most = min(ITEMS_PER_HELPER, len(upcoming))
            if helper := next((each for each in helpers if each.has_fewer_than(most)), None):
                pending.append(helper.submit(item))
            else:
                pending.append(Future())
                pending[-1].set_result(work(item))
            while pending and (pending[0].done() or len(pending) >= ITEMS_AHEAD_PER_CORE * cores):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def run_reopening(executor: Executor, open_work: Opener[T, R], items: Iterable[T]) -> Iterator[R]:
    """The same on the workers of an executor. They serve others too, so they keep nothing open."""
    return run_in_order(executor, partial(_open_and_run, open_work), items)


def _open_and_run(open_work: Opener[T, R], item: T) -> R:
    return open_work()(item)


class _Helper:
    """One process, which lives until `stack` closes."""

    def __init__(self, open_work: Opener, stack: ExitStack) -> None:
        from loky import ProcessPoolExecutor

        self._process = ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_start_helper)
        stack.callback(self._process.shutdown, kill_workers=True)
        self._open_work = open_work
        self._started = self._process.submit(_open, open_work)
        self._tasks: list[Future] = []

    def has_fewer_than(self, items: int) -> bool:
        self._tasks = [task for task in self._tasks if not task.done()]
        is_ready = self._started.done() and not self._started.exception()
        return is_ready and len(self._tasks) < items

    def submit(self, item: object) -> Future:
        self._tasks.append(self._process.submit(_run, self._open_work, item))
        return self._tasks[-1]


_work: Callable | None = None  # in a helper, which serves one call of `run_on_cores`


def _start_helper() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    collect_rarely()


def _open(open_work: Opener) -> None:
    global _work
    _work = _work or open_work()


def _run(open_work: Opener, item: object) -> Any:
    _open(open_work)  # a helper that ended while idle has been replaced by a new one
    assert _work
    return _work(item)
