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
    def read(
        cls,
        common: Sequence[Path],
        modifiers: Sequence[Path],
        devices: Sequence[Path],
        shorthand: Sequence[Path],
    ) -> "KnownWords":
        meanings = {
            short: rest for short, *rest in (line.entries for line in listed_lines(shorthand) if line.entries)
        }
        in_force = {short: rest[0] for short, rest in meanings.items() if rest}
        return cls(
            listed_words(common, words),
            listed_words(modifiers, words),
            listed_words(devices, words),
            in_force,
        )
