"""Messages and progress bars, on standard error. They carry counts and ids, never users' text."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal while the block runs. Yields a function that advances it."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task(escape(description), total=total)
        yield lambda amount: bars.advance(bar, amount)


def track(items: Iterable[T], description: str, total: float | None = None) -> Iterator[T]:
    """Yield the items under a bar."""
    with task(description, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance(1)
