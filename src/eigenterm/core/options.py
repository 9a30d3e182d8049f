"""Naming an option in a message, in the words of the interface that the user has in front of them."""

import os
from collections.abc import Callable

SPELLING = "EIGENTERM_OPTION_SPELLING"
# The options that the workbench has a field for, under the label that `as_field` gives.
FIELDS = {"sheet", "column", "date_order", "source_vocabulary"} | {
    f"{name}_column" for name in ("code", "context", "frequency", "id", "narrative", "text")
}
CHOICES = {"add": "Add to them", "revise": "Revise, however unlike", "replace": "Replace them"}  # of uploads


def as_argument(name: str) -> str:
    return f"`{name}`"


def as_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_field(name: str) -> str:
    if name in CHOICES:
        return f"“{CHOICES[name]}”"
    return f"“{name.replace('_', ' ').capitalize()}”" if name in FIELDS else as_flag(name)


_SPELLINGS = {spelling.__name__: spelling for spelling in (as_flag, as_field)}


def spell_options(spelling: Callable[[str], str]) -> None:
    """The choice is kept in the environment, so that builds and daemons that we start follow it too."""
    os.environ[SPELLING] = spelling.__name__


def option(name: str) -> str:
    """`option("id_column")` is --id-column in a terminal, “Id column” on a page and `id_column` in Python."""
    return _SPELLINGS.get(os.environ.get(SPELLING, ""), as_argument)(name)
