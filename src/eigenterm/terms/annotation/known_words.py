"""The editable lists that keep everyday words and stray acronyms out of the mentions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenterm.core.home import conf_layers
from eigenterm.text.normal import words
from eigenterm.text.shorthand import Shorthand
from eigenterm.text.word_lists import listed_words

LISTS = ("common_words", "modifier_words", "device_words", "shorthand")


def list_files() -> list[list[Path]]:
    """For each list, the shipped file and the user's."""
    return [conf_layers(f"words/{name}.txt") for name in LISTS]


@dataclass(frozen=True)
class KnownWords:
    common: frozenset[str]  # in normal form, as are the next two
    modifiers: frozenset[str]
    devices: frozenset[str]
    shorthand: Shorthand

    @classmethod
    def read(cls, files: Sequence[Sequence[Path]]) -> "KnownWords":
        common, modifiers, devices = (listed_words(layers, words) for layers in files[:-1])
        return cls(common, modifiers, devices, Shorthand.read(files[-1]))
