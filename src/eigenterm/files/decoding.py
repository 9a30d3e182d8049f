"""The one place where the bytes of users' files become text. chardet names a file's encoding, once."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from eigenterm.core.errors import UserError
from eigenterm.files.archives import BLOCK_BYTES, MAX_LINE_BYTES, SourceFile

DAMAGED = "\N{REPLACEMENT CHARACTER}"  # what a byte becomes that the file's encoding does not allow
SMALL_BLOCK_BYTES = 1 << 16
# Offered other code pages too, chardet misreads Windows files, and "5 µg" becomes "5 Ág".
_ENCODINGS = ("utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_FIRST_ACCENTED_LINE = re.compile(rb"[\0-\x7f]*+.*\n?")


class NotText(UserError):
    def __init__(self, file: SourceFile) -> None:
        super().__init__(f"{file.label} is not text in an encoding that we know. Save it as UTF-8.")


def encoding_of(block: bytes, file: SourceFile) -> str:
    """By the first line that is not ASCII, so that damage further on spoils only its own character."""
    import chardet

    evidence = _FIRST_ACCENTED_LINE.match(block).end()  # type: ignore[union-attr]
    found = chardet.detect(block, include_encodings=_ENCODINGS, max_bytes=evidence, compat_names=False)
    if found["encoding"] is None:
        raise NotText(file)
    return found["encoding"]


def utf8_blocks(*parts: SourceFile, size: int = SMALL_BLOCK_BYTES) -> Iterator[bytes]:
    """The text of a file, or of the parts of one, as valid UTF-8 with no byte-order mark."""
    blocks = _stored_blocks(parts, size)
    for block in blocks:
        if block.isascii():
            yield block
        else:
            texts = codecs.iterdecode(chain([block], blocks), encoding_of(block, parts[0]), "replace")
            yield from map(str.encode, texts)


def _stored_blocks(parts: Sequence[SourceFile], size: int) -> Iterator[bytes]:
    """Each ends with a line, or else between characters. A file's parts may be cut anywhere."""
    block = b""
    for part in parts:
        with part.open() as stream:
            while more := stream.read(size):
                block += more + stream.readline(size)
                longest = 2 * size if block[-1:].isascii() else MAX_LINE_BYTES
                if block.endswith(b"\n") or len(block) >= longest:
                    yield block
                    block = b""
    yield block


def line_blocks(*parts: SourceFile, size: int = BLOCK_BYTES, end_last_line: bool = True) -> Iterator[bytes]:
    """As `utf8_blocks`, but each block is whole lines and ends in LF."""
    rest = b""
    for block in utf8_blocks(*parts, size=size):
        end = block.rfind(b"\n") + 1
        if len(rest) + (block.find(b"\n") if end else len(block)) > MAX_LINE_BYTES:
            raise UserError(
                f"{parts[0].label} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB."
            )
        if end:
            yield rest + block[:end]
        rest = block[end:] if end else rest + block
    if rest:
        yield rest + b"\n" if end_last_line else rest


def text_lines(file: SourceFile) -> Iterator[str]:
    """Each line with its end, which is LF, CRLF or CR."""
    for block in line_blocks(file, size=SMALL_BLOCK_BYTES):  # as callers often want only the first lines
        yield from io.StringIO(block.decode(), newline="")


def read_text(file: SourceFile, most_bytes: int) -> str:
    """All of a file that has to be held in memory."""
    content = bytearray()
    for block in utf8_blocks(file):
        content += block
        if len(content) > most_bytes:
            raise file.too_large(most_bytes)
    return content.decode()


def opening(file: SourceFile) -> str:
    """A file's first text, to tell its format by. Of a file that is not text it is empty."""
    try:
        return next(utf8_blocks(file), b"").decode().lstrip()
    except NotText:
        return ""
