"""Fingerprints of code, files and parameters. Equal fingerprints mean that a stage's output can be reused."""

import ast
import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.files.archives import files_under
from eigenterm.files.json_files import read_json, write_json
from eigenterm.store.outputs import is_stage

PACKAGE = Path(__file__).parent.parent
REMEMBER_FROM_BYTES = 1 << 20  # smaller files are hashed faster than they are looked up


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def describe(value: Any) -> Any:
    """A stage's argument as JSON, with each upstream folder and user's file replaced by its fingerprint."""
    match value:
        case Path():
            return value.name if is_stage(value) else path_hash(value)
        case BaseModel():
            return describe(dict(value))
        case Mapping():
            return {str(key): describe(item) for key, item in value.items()}
        case list() | tuple():
            return [describe(item) for item in value]
        case set() | frozenset():
            return sorted(describe(item) for item in value)
    return value


def path_hash(path: Path) -> str:
    """A hash of a file, or of a folder's files. Names count, as readers go by them; the location does not."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    root = path if path.is_dir() else path.parent
    return digest([(file.relative_to(root).as_posix(), _file_hash(file)) for file in files_under(path)])


def _file_hash(file: Path) -> str:
    status = file.stat()
    if status.st_size < REMEMBER_FROM_BYTES:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    memo = home() / "hashes" / f"{digest(file.resolve())}.json"
    if memo.exists() and (known := read_json(memo))["stamp"] == stamp:
        return known["hash"]
    with progress.task(f"Fingerprinting {file.name}"), file.open("rb") as stream:
        found = hashlib.file_digest(stream, "sha256").hexdigest()
    write_json(memo, {"stamp": stamp, "hash": found})
    return found


@cache
def code_version(module: str) -> str:
    """A hash of a module of ours and of every module of ours that it imports, however indirectly."""
    hashes: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in hashes and (found := _read_module(name)):
            hashes[name], imports = found
            waiting.extend(imports)
    return digest(hashes)


@cache
def _read_module(name: str) -> tuple[str, list[str]] | None:
    # Packages are left out: their `__init__` holds a docstring, or the top-level API that imports everything.
    top, _, rest = name.partition(".")
    file = PACKAGE / f"{rest.replace('.', '/')}.py"
    if top != "eigenterm" or not file.is_file():
        return None
    source = file.read_bytes()
    return hashlib.sha256(source).hexdigest(), list(_imports(ast.parse(source).body))


def _imports(statements: list[Any]) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            yield statement.module
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)
        for block in ("body", "orelse", "cases"):
            yield from _imports(getattr(statement, block, []))
