"""The locks that keep builds from one another, and from whatever removes files."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, ReadWriteLock, Timeout

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import make_home
from eigenterm.files.writing import locked


def lock_file(name: str) -> Path:
    folder = make_home() / "locks"
    folder.mkdir(exist_ok=True)
    return folder / f"{name}.lock"


def _store_lock() -> closing[ReadWriteLock]:
    return closing(ReadWriteLock(make_home() / "store.lock", is_singleton=False))


@contextmanager
def using_store() -> Iterator[None]:
    """Nothing is cleaned, renamed or removed while the block runs."""
    with _store_lock() as lock, lock.read_lock():
        yield


@contextmanager
def building(kind: str, name: str) -> Iterator[None]:
    """Builds of one name take turns, so that each starts from all that the last one stored."""
    waiting = partial(progress.say, f"Waiting for another build of {name}.")
    with using_store(), locked(lock_file(f"{kind}-{name}"), waiting):
        yield


def is_building(kind: str, name: str) -> bool:
    try:
        with FileLock(lock_file(f"{kind}-{name}"), blocking=False):
            return False
    except Timeout:
        return True


@contextmanager
def no_build_running(patience_seconds: float = 2) -> Iterator[None]:
    """Keep builds out while the block runs, or refuse if one is running. A sensor's glance is outwaited."""
    with _store_lock() as lock:
        try:
            lock.acquire_write(timeout=patience_seconds)
        except Timeout:
            raise UserError(
                "A build is running, and may need any stored file. Try again when it ends."
            ) from None
        yield
