"""Naming an option in a message, in the words of the interface that the user has in front of them."""

from collections.abc import Callable


def as_argument(name: str) -> str:
    return f"`{name}`"


def as_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_field(name: str) -> str:
    return f"“{name.replace('_', ' ').capitalize()}”"


_spelling: Callable[[str], str] = as_argument


def spell_options(spelling: Callable[[str], str]) -> None:
    """Each entry point calls this once. It holds for the process, so that worker threads follow it too."""
    global _spelling
    _spelling = spelling


def option(name: str) -> str:
    """`option("id_column")` is --id-column in a terminal, “Id column” on a page and `id_column` in Python."""
    return _spelling(name)
