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
PRIVATE = 0o077  # a umask

_users_umask: int | None = None


def keep_files_private() -> None:
    """From now on this process and its children, Dagster and MLflow too, write for the owner alone."""
    global _users_umask
    _users_umask = os.umask(PRIVATE)


def set_permissions(path: Path) -> None:
    """In the home folder, for the owner alone, even in a Python program whose umask is not ours to change.

    A result that the user asked for elsewhere gets the permissions of their other files.
    """
    umask = PRIVATE if path.resolve().is_relative_to(home()) else _users_umask
    if umask is not None:
        with suppress(OSError):  # some file systems have no permissions
            path.chmod((0o777 if path.is_dir() else 0o666) & ~umask)


def switch_off_telemetry() -> None:
    """Call before importing MLflow or starting Dagster. Child processes inherit it."""
    os.environ.update(TELEMETRY_OFF)
