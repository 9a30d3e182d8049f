"""Where sharded work runs."""

from concurrent.futures import Executor
from contextlib import AbstractContextManager

import dagster as dg

from eigenterm.core.parallel import open_executor
from eigenterm.core.site_settings import site_settings


class Compute(dg.ConfigurableResource):
    """Local threads, or a dask.distributed cluster when a scheduler's address is set."""

    scheduler: str | None = None

    def open_executor(self) -> AbstractContextManager[Executor]:
        return open_executor(self.scheduler or site_settings().scheduler)
