"""Seals: the size, date and checksum of each file of a folder that must never change, to tell if it has."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

Seals = dict[str, list[int]]  # by relative path: bytes, modification time in nanoseconds, and CRC-32
BLOCK_BYTES = 1 << 20


def seal(folder: Path) -> Seals:
    files = {file: file.stat() for file in sorted(folder.rglob("*")) if file.is_file()}
    return {
        file.relative_to(folder).as_posix(): [status.st_size, status.st_mtime_ns, _checksum(file)]
        for file, status in files.items()
    }


def is_intact(folder: Path, seals: Seals) -> bool:
    """A file is read only if its date has changed, as after a copy or an edit."""
    for name, (size, modified, checksum) in seals.items():
        file = folder / name
        try:
            status = file.stat()
            if status.st_size != size or (status.st_mtime_ns != modified and _checksum(file) != checksum):
                return False
        except FileNotFoundError:
            return False
        if status.st_mtime_ns != modified:
            with suppress(OSError):  # in a read-only folder the next check reads it again
                os.utime(file, ns=(status.st_atime_ns, modified))
    return True


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
