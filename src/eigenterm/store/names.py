"""The two kinds of thing that users name, and the folder of each."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

from eigenterm.core.home import home
from eigenterm.files.json_files import valid_name
from eigenterm.store.database import BUSY_SECONDS

Kind = Literal["edition", "collection"]
KINDS: tuple[Kind, ...] = ("edition", "collection")

_TABLES_BY_COLLECTION = """
SELECT tables.name FROM sqlite_master tables, pragma_table_info(tables.name) columns
WHERE tables.type = 'table' AND columns.name = 'collection'
"""


def folder_of(kind: Kind, name: str) -> Path:
    return home() / f"{kind}s" / valid_name(name, "an edition" if kind == "edition" else "a collection")


def has_stored_rows(collection: str) -> bool:
    """Whether labels or the like are stored under this name. They outlive a collection's removal."""
    return any(
        database.execute(f'SELECT 1 FROM "{table}" WHERE collection = ?', [collection]).fetchone()
        for database, table in _tables_by_collection()
    )


def move_stored_rows(old: str, new: str) -> None:
    for database, table in _tables_by_collection():
        database.execute(f'UPDATE OR IGNORE "{table}" SET collection = ? WHERE collection = ?', [new, old])


def _tables_by_collection() -> Iterator[tuple[sqlite3.Connection, str]]:
    """Each table of the home folder's databases that has a column `collection`."""
    for file in home().glob("*.sqlite"):
        with closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as database, database:
            for (table,) in database.execute(_TABLES_BY_COLLECTION).fetchall():
                yield database, table
