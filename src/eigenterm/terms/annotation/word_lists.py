"""The editable lists that keep everyday words and stray acronyms out of the mentions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenterm.home import conf_layers
from eigenterm.terms.hybrid.background import listed_groups
from eigenterm.text.normal import words


def list_files() -> tuple[list[Path], list[Path]]:
    """The shipped and the user's files of common words, and of acronyms."""
    return conf_layers("words/common_words.txt"), conf_layers("words/acronyms.txt")


@dataclass(frozen=True)
class WordLists:
    common: frozenset[str]  # in normal form
    acronyms: dict[str, str]  # each with what it stands for

    @classmethod
    def read(cls, common: Sequence[Path], acronyms: Sequence[Path]) -> "WordLists":
        listed = (token for _, group in listed_groups(common) for entry in group for token in entry.split())
        return cls(
            frozenset(word for token in listed for word in words(token)),
            {
                short.upper(): long
                for _, (short, *rest) in listed_groups(acronyms)
                for long in rest[:1] or [""]
            },
        )
