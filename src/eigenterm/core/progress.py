"""Messages and progress bars, on standard error. They carry counts and ids, never users' text."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


# Escape codes in a file's name or text would otherwise drive the terminal. Tabs and line ends stay.
INERT = {code: " " for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n\r"}

_listener: ContextVar[list[str] | None] = ContextVar("listener", default=None)


def say(message: str) -> None:
    if (messages := _listener.get()) is not None:
        messages.append(message)
    else:
        print(message.translate(INERT), file=sys.stderr, flush=True)


@contextmanager
def listening() -> Iterator[list[str]]:
    """Gather what this thread or task says while the block runs, so that a page can show it."""
    messages: list[str] = []
    reset = _listener.set(messages)
    try:
        yield messages
    finally:
        _listener.reset(reset)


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
