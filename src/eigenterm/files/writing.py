"""Writing a file or a folder without ever leaving half of one."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from eigenterm.core.errors import UserError
from eigenterm.core.privacy import set_permissions


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all, even when two workers race to write it."""
    require_folder(path)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        set_permissions(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty draft, which replaces `folder` once it is whole and on disk. Call it under `locked`."""
    draft, replaced = (folder.with_name(f".{folder.name}.{ending}") for ending in ("draft", "replaced"))
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        yield draft
        for file in filter(Path.is_file, draft.rglob("*")):
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
        for path in (draft, *draft.rglob("*")):
            set_permissions(path)
        if folder.exists():
            shutil.rmtree(replaced, ignore_errors=True)
            folder.rename(replaced)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(replaced, ignore_errors=True)


@contextmanager
def locked(path: Path, if_busy: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a lock file. If another process has it, call `if_busy`, and wait unless that raises."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if_busy()
        held = lock.acquire()
    with held:
        yield


def require_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: its folder does not exist.")
