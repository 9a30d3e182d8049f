"""Dagster's event log, for a process that writes one run and goes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage

from eigenterm.store.database import BUSY_SECONDS

INDEX = "index"  # Dagster's name for the database that all runs share


class ConnectedEventLog(SqliteEventLogStorage):
    """The same files as Dagster's own, which connects and compiles its SQL again for every event."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        super().__init__(*arguments, **keywords)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def index_connection(self) -> AbstractContextManager[sqlalchemy.Connection]:
        return self.run_connection(INDEX)

    @contextmanager
    def run_connection(self, run_id: Any = None) -> Iterator[sqlalchemy.Connection]:
        if run_id not in self._engines:
            with super().run_connection(run_id):  # which creates the tables
                address = self.conn_string_for_shard(run_id)
            self._engines[run_id] = sqlalchemy.create_engine(address, connect_args={"timeout": BUSY_SECONDS})
        with self._engines[run_id].begin() as connection:
            yield connection

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()
