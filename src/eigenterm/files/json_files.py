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


class Damaged(UserError):
    """A stored file is not as we wrote it."""


def read_json(path: Path, version: int = FORMAT_VERSION) -> dict[str, Any]:
    """`version` is the newest that the caller can read."""
    try:
        content = json.loads(path.read_bytes())
        is_newer = content.pop("format_version") > version
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Damaged(f"{path} is damaged. Restore it from a backup.") from None
    if is_newer:
        raise UserError(f"{path} was written by a newer eigenterm. Upgrade to read it.")
    return content


def write_json(path: Path, content: dict[str, Any], version: int = FORMAT_VERSION) -> None:
    """A reader sees the old content or the new one, whatever happens to the writer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as stream:
        stream.write(json.dumps({"format_version": version, **content}, indent=1, default=str).encode())
        stream.flush()
        os.fsync(stream.fileno())


def now() -> str:
    """A timestamp that sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")
