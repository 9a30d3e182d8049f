"""SQLite files for what cannot be rebuilt: labels and curators' decisions."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from eigenterm.core.errors import UserError
from eigenterm.core.home import home, make_home
from eigenterm.core.privacy import set_permissions

BUSY_SECONDS = 60


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def database_exists(name: str) -> bool:
    """A reader asks first, so that it works in a home that it may not write to."""
    return (home() / f"{name}.sqlite").exists()


def database_path(name: str) -> Path:
    return make_home() / f"{name}.sqlite"


@contextmanager
def open_database(name: str, migrations: Sequence[str]) -> Iterator[sqlite3.Connection]:
    """A connection whose changes are on disk when the block ends, and undone if it raises.

    `migrations[n]` holds the `;`-separated statements that take the schema from version n to n + 1.
    Start with `BEGIN IMMEDIATE` to read and then write as one step.
    """
    path = database_path(name)
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as database:
        database.row_factory = sqlite3.Row
        database.execute("PRAGMA synchronous = FULL")
        if _version(database) != len(migrations):
            _migrate(database, path, migrations)
        with database:
            yield database


def _version(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _migrate(database: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    set_permissions(path)
    with database:
        database.execute("BEGIN IMMEDIATE")
        version = _version(database)  # another process may have migrated while we waited
        if version > len(migrations):
            raise UserError(f"{path} was written by a newer eigenterm. Upgrade to read it.")
        for migration in migrations[version:]:
            for statement in migration.split(";"):
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(migrations)}")
