"""The lines of an editable word list, in whatever encoding the user's editor saved it."""

from collections.abc import Iterator
from pathlib import Path

from eigenterm.files.archives import source_file
from eigenterm.files.decoding import encoding_of, text_lines


def listed_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The number and content of each line that holds more than a comment, which begins at #."""
    file = source_file(path)
    for number, line in enumerate(text_lines(file, encoding_of(file)), start=1):
        if content := line.partition("#")[0].strip():
            yield number, content
