"""Fingerprints of code, files and parameters. Equal fingerprints mean that a stage's output can be reused."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import CONF, conf_layers, home
from eigenterm.files.archives import files_under
from eigenterm.files.json_files import Damaged, read_json, write_json
from eigenterm.files.stage_folder import MANIFEST
from eigenterm.files.writing import whole_file

PACKAGE = Path(__file__).parent.parent
# Text is put in normal form by these both when an index is built and when it is asked.
TEXT_RULES = ("eigenterm.text.", "simplemma")
REMEMBER_FROM_BYTES = 1 << 20  # smaller files are hashed faster than they are looked up


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def is_sealed(path: Path) -> bool:
    """Whether it is a stage's output or a record, whose name is already a hash of what it was made from."""
    is_users_own = path.parent.parent.name == "files"  # a kept copy of a folder may hold anything
    return path.is_relative_to(home()) and not is_users_own and (path / MANIFEST).is_file()


def conf_name(path: Path) -> str | None:
    """Such as words/nouns.txt, for the shipped copy of a file and for the user's alike."""
    roots = (root for root in (CONF, home() / "conf") if path.is_relative_to(root))
    return next((path.relative_to(root).as_posix() for root in roots), None)


def conf_hash(name: str) -> str:
    return digest([path_hash(layer) for layer in conf_layers(name)])


def describe(value: Any) -> Any:
    """A stage's argument as JSON, with each upstream folder and user's file replaced by its fingerprint."""
    match value:
        case Path():
            return value.name if is_sealed(value) else path_hash(value)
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
    with suppress(FileNotFoundError, Damaged):
        if (known := read_json(memo))["stamp"] == stamp:
            return known["hash"]
    with progress.task(f"Fingerprinting {file.name}"), file.open("rb") as stream:
        found = hashlib.file_digest(stream, "sha256").hexdigest()
    write_json(memo, {"stamp": stamp, "hash": found})
    return found


def code_version(module: str) -> str:
    """A hash of a module of ours and of every module of ours that it imports, however indirectly."""
    return digest(_imported_versions(module))


def text_rules(module: str) -> dict[str, str]:
    """The version of each module of `TEXT_RULES` that a module uses."""
    return {name: found for name, found in _imported_versions(module).items() if name.startswith(TEXT_RULES)}


def module_version(name: str) -> str | None:
    found = _read_module(name)
    return found[0] if found else None


@cache
def _imported_versions(module: str) -> dict[str, str]:
    versions: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in versions and (found := _read_module(name)):
            versions[name], imports = found
            waiting.extend(imports)
    return versions


@cache
def _read_module(name: str) -> tuple[str, list[str]] | None:
    """A module's version, which comments, docstrings and layout do not change, and its imports."""
    if name in TEXT_RULES:
        from importlib.metadata import version

        return version(name), []
    # Packages are left out: their `__init__` holds a docstring, or the top-level API that imports everything.
    top, _, rest = name.partition(".")
    file = PACKAGE / f"{rest.replace('.', '/')}.py"
    if top != "eigenterm" or not file.is_file():
        return None
    return _parse_once(file)


def _parse_once(file: Path) -> tuple[str, list[str]]:
    """The answer is kept beside Python's compiled code, if it can be. A build asks of a hundred modules."""
    source = file.read_bytes()
    stamp = hashlib.sha256(source + Path(__file__).read_bytes() + sys.version.encode()).hexdigest()
    memo = file.parent / "__pycache__" / f"{file.stem}.version.json"
    with suppress(OSError, ValueError, KeyError):
        version, imports = json.loads(memo.read_bytes())[stamp]
        return version, imports
    tree = ast.parse(source)
    _drop_docstrings(tree)
    parsed = digest(ast.dump(tree)), list(_imports(tree.body))
    with suppress(OSError):
        memo.parent.mkdir(exist_ok=True)
        with whole_file(memo) as stream:
            stream.write(json.dumps({stamp: parsed}).encode())
    return parsed


def _drop_docstrings(node: ast.AST) -> None:
    if isinstance(body := getattr(node, "body", None), list):
        body[:] = [
            part for part in body if not (isinstance(part, ast.Expr) and type(part.value) is ast.Constant)
        ]
        for part in body:
            _drop_docstrings(part)


def _imports(statements: list[Any]) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            yield statement.module
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)
        for block in ("body", "orelse", "cases"):
            yield from _imports(getattr(statement, block, []))
