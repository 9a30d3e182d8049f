"""How the store has a build computed again. It knows no pipeline, so the package gives it the function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from eigenterm.core import progress
from eigenterm.core.errors import UserError

_repair: Callable[[Any, str, str], None]
_allowed = ContextVar("repairs_allowed", default=True)


def repair_with(function: Callable[[Any, str, str], None]) -> None:
    """`function(kind, name, experiment)` computes what a build lacks, and publishes it."""
    global _repair
    _repair = function


def repair(kind: str, name: str, experiment: str, fault: str) -> None:
    if not _allowed.get():
        raise UserError(f"The {kind} {name} has to be computed again, as {fault}.")
    progress.say(f"Computing the {kind} {name} ({experiment}) again from its records, as {fault}.")
    _repair(kind, name, experiment)


@contextmanager
def without_repairs() -> Iterator[None]:
    """For code that only looks: to open a build that needs repair is then a `UserError`."""
    before = _allowed.set(False)
    try:
        yield
    finally:
        _allowed.reset(before)
