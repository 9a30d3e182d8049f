"""Writing a file without ever leaving half of one, or losing the input."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from eigenterm.core.errors import UserError


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all, even when two workers race to write it."""
    require_folder(path)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def require_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: its folder does not exist.")


def refuse_to_replace(source: Path | None, option: str, output: Path | None) -> None:
    """`source` is the file that the user gave `option`."""
    if source and output and source.exists() and output.exists() and output.samefile(source):
        raise UserError(f"--output would replace {option}. Choose another name.")
