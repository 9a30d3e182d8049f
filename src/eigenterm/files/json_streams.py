"""Users' JSON of any length, read a value at a time."""

from collections.abc import Iterator
from typing import Any

import ijson
import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import utf8_blocks

MAX_DEPTH = 1000  # the parser's memory grows with the square of the depth
_MARKS = b'[]{}"'
_OTHER_BYTES = bytes(set(range(256)) - set(_MARKS))
_DEPTH_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


def json_items(file: SourceFile, path: str, most_bytes: int | None = None) -> Iterator[Any]:
    """The values at a path in ijson's notation, such as `results.item`, in one document or several."""
    unused = 0  # bytes read since the last value

    def blocks() -> Iterator[bytes]:
        nonlocal unused
        for block in _shallow_blocks(file):
            unused += len(block)
            if most_bytes and unused > most_bytes:
                raise UserError(f"{file.label} has a record longer than the limit of {most_bytes >> 20} MB.")
            yield block

    try:
        for item in ijson.items(ijson.from_iter(blocks()), path, multiple_values=True):
            unused = 0
            yield item
    except (ijson.JSONError, UnicodeError, ArithmeticError):
        raise UserError(f"{file.label} is cut short, or is not valid JSON. Download it again.") from None


def json_events(file: SourceFile) -> Iterator[tuple[str, str, Any]]:
    """Each token's path, kind and value, for as long as the file is JSON."""
    try:
        yield from ijson.parse(ijson.from_iter(_shallow_blocks(file)))
    except (ijson.JSONError, UnicodeError, ArithmeticError):
        return


def _shallow_blocks(file: SourceFile) -> Iterator[bytes]:
    depth, quotes, escape = 0, 0, b""
    for block in utf8_blocks(file):
        unescaped = escape + block
        if b"\\" in unescaped:
            unescaped = unescaped.replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if unescaped.endswith(b"\\") else b""
        marks = np.frombuffer(unescaped.translate(None, _OTHER_BYTES), np.uint8)
        if len(marks):
            quotes_so_far = quotes + np.cumsum(marks == ord('"'))
            depths = depth + np.cumsum(_DEPTH_STEPS[marks] * (quotes_so_far % 2 == 0))  # outside strings
            if depths.max() > MAX_DEPTH:
                raise UserError(f"{file.label} is nested deeper than the limit of {MAX_DEPTH:,} levels.")
            depth, quotes = depths[-1], quotes_so_far[-1]
        yield block
