"""The editable lists that keep everyday words and stray acronyms out of the mentions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenterm.core.home import conf_layers
from eigenterm.text.normal import words
from eigenterm.text.word_lists import listed_lines, listed_words

LISTS = ("common_words", "modifier_words", "device_words", "shorthand")


def list_files() -> list[list[Path]]:
    """For each list, the shipped file and the user's."""
    return [conf_layers(f"words/{name}.txt") for name in LISTS]


@dataclass(frozen=True)
class KnownWords:
    common: frozenset[str]  # in normal form, as are the next two
    modifiers: frozenset[str]
    devices: frozenset[str]
    shorthand: dict[str, str]  # each with what it stands for

    @classmethod
    def read(cls, files: Sequence[Sequence[Path]]) -> "KnownWords":
        common, modifiers, devices = (listed_words(layers, words) for layers in files[:-1])
        meanings = {line.entries[0]: line.entries[1:] for line in listed_lines(files[-1]) if line.entries}
        return cls(common, modifiers, devices, {short: long[0] for short, long in meanings.items() if long})
