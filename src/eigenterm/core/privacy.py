"""Keeping what we write from other accounts, and what our dependencies would send home."""

import os
from contextlib import suppress
from pathlib import Path

from eigenterm.core.home import home

TELEMETRY_OFF = {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}

_users_umask: int | None = None


def keep_files_private() -> None:
    """From now on this process and its children, Dagster and MLflow too, write for the owner alone."""
    global _users_umask
    _users_umask = os.umask(0o077)


def permit_as_usual(path: Path) -> None:
    """A result that the user asked for outside the home folder gets the permissions of their other files."""
    if _users_umask is not None and not path.resolve().is_relative_to(home()):
        with suppress(OSError):  # some file systems have no permissions
            path.chmod((0o777 if path.is_dir() else 0o666) & ~_users_umask)


def switch_off_telemetry() -> None:
    """Call before importing MLflow or starting Dagster. Child processes inherit it."""
    os.environ.update(TELEMETRY_OFF)
