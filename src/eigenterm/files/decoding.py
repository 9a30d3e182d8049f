"""The one place where the bytes of users' files become text."""

import io
from collections.abc import Iterator

from eigenterm.core.errors import UserError
from eigenterm.files.archives import BLOCK_BYTES, MAX_LINE_BYTES, SourceFile, line_too_long

MAX_UTF_16_BYTES = 1 << 29
# What English-language tools save. Offered every code page, the detector reads "Ménière" as Czech.
_ENCODINGS = ("ascii", "utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def decode(content: bytes, file: SourceFile) -> str:
    """The text of some of a file's bytes."""
    import chardet

    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)["encoding"]
    try:  # it names none for text with many control characters
        return content.decode(encoding, "replace") if encoding else content.decode()
    except UnicodeError:
        raise UserError(f"{file.label} is not text in an encoding that we know. Save it as UTF-8.") from None


def text_blocks(file: SourceFile, size: int = BLOCK_BYTES) -> Iterator[str]:
    """A file of any length, in blocks of whole lines. Each block ends in LF."""
    if 10 * (head := file.head()).count(0) > len(head):  # in UTF-16, the byte LF need not end a line
        yield _ended(decode(file.read(MAX_UTF_16_BYTES), file))
        return
    with file.open() as stream:
        while block := stream.read(size):
            block += stream.readline(MAX_LINE_BYTES)
            if len(block) - block.rfind(b"\n", 0, -1) > MAX_LINE_BYTES:
                raise line_too_long(file)
            yield _ended(decode(block, file))


def _ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def text_lines(file: SourceFile) -> Iterator[str]:
    """Each line with its end, which is LF, CRLF or CR."""
    for block in text_blocks(file, size=1 << 18):  # small, as callers often want only the first lines
        yield from io.StringIO(block, newline="")
