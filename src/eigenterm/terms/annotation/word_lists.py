"""The editable lists that keep everyday words and stray acronyms out of the mentions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenterm.core.home import conf_layers
from eigenterm.terms.index.background import listed_groups
from eigenterm.text.normal import words

LISTS = ("common_words", "modifier_words", "device_words", "shorthand")


def list_files() -> list[list[Path]]:
    """For each list, the shipped file and the user's."""
    return [conf_layers(f"words/{name}.txt") for name in LISTS]


@dataclass(frozen=True)
class WordLists:
    common: frozenset[str]  # in normal form, as are the next two
    modifiers: frozenset[str]
    devices: frozenset[str]
    shorthand: dict[str, str]  # each with what it stands for

    @classmethod
    def read(
        cls,
        common: Sequence[Path],
        modifiers: Sequence[Path],
        devices: Sequence[Path],
        shorthand: Sequence[Path],
    ) -> "WordLists":
        meanings = {short: rest[0] if rest else "" for _, (short, *rest) in listed_groups(shorthand)}
        return cls(
            _words(common),
            _words(modifiers),
            _words(devices),
            {short: long for short, long in meanings.items() if long},
        )


def _words(files: Sequence[Path]) -> frozenset[str]:
    listed = (token for _, entries in listed_groups(files) for entry in entries for token in entry.split())
    return frozenset(word for token in listed for word in words(token))
