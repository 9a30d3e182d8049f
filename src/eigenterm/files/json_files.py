"""Small versioned JSON files, replaced atomically. Every pointer, recipe and manifest is one."""

import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from eigenterm.core.errors import UserError
from eigenterm.files.writing import whole_file

FORMAT_VERSION = 1
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def valid_name(name: str, what: str) -> str:
    """Names become paths and Dagster partition keys."""
    if not NAME.fullmatch(name):
        raise UserError(
            f"{name[:120]!r} cannot name {what}: use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit."
        )
    return name


def name_from(text: str) -> str:
    """The nearest valid name to a file's name."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("._-")[:100] or "unnamed"


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        raise UserError(
            f"{path} is damaged. Restore it from a backup, or delete it and build again."
        ) from None
    if content.pop("format_version") > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer eigenterm. Upgrade to read it.")
    return content


def write_json(path: Path, content: dict[str, Any]) -> None:
    """A reader sees the old content or the new one, whatever happens to the writer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as stream:
        stream.write(
            json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1, default=str).encode()
        )
        stream.flush()
        os.fsync(stream.fileno())


def now() -> str:
    """A timestamp that sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")
