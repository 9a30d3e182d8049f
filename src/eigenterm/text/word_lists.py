"""The parser of the editable word lists in `conf/words/`. In all of them, # begins a comment."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from eigenterm.files.archives import source_file
from eigenterm.files.cells import clean
from eigenterm.files.decoding import text_lines


class ListLine(NamedTuple):
    path: Path
    number: int
    text: str

    @property
    def entries(self) -> list[str]:
        """What stands between `|`, which joins synonyms, and `~`, which joins words that are only alike."""
        return [entry.strip() for entry in re.split("[|~]", self.text) if entry.strip()]

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.number}"


def listed_lines(paths: Iterable[Path]) -> Iterator[ListLine]:
    """The lines that hold more than a comment."""
    for path in paths:
        for number, line in enumerate(text_lines(source_file(path)), start=1):
            if text := clean(line.partition("#")[0]):
                yield ListLine(path, number, text)


def listed_words(paths: Iterable[Path], spell: Callable[[str], list[str]]) -> frozenset[str]:
    """The words of lists that are parted by white space, as the tokeniser `spell` writes them."""
    return frozenset(
        word for line in listed_lines(paths) for each in line.text.split() for word in spell(each)
    )


def adjectives_and_nouns(paths: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """The rows of WordNet's pertainyms, such as ("renal", "kidney")."""
    for line in listed_lines(paths):
        if line.number > 1:  # the header
            adjective, _, noun = line.text.partition("\t")
            yield adjective, noun
