"""Seals: the size, date and checksum of each file of a folder that must never change, to tell if it has."""

import os
from contextlib import suppress
from pathlib import Path

from eigenterm.files.checksums import checksum

Seals = dict[str, list[int]]  # by relative path: bytes, modification time in nanoseconds, and CRC-32


def seal(folder: Path) -> Seals:
    files = {file: file.stat() for file in sorted(folder.rglob("*")) if file.is_file()}
    return {
        file.relative_to(folder).as_posix(): [status.st_size, status.st_mtime_ns, checksum(file)]
        for file, status in files.items()
    }


def is_intact(folder: Path, seals: Seals) -> bool:
    """A file is read only if its date has changed, as after a copy or an edit."""
    for name, (size, modified, crc) in seals.items():
        file = folder / name
        try:
            status = file.stat()
            if status.st_size != size or (status.st_mtime_ns != modified and checksum(file) != crc):
                return False
        except FileNotFoundError:
            return False
        if status.st_mtime_ns != modified:
            with suppress(OSError):  # in a read-only folder the next check reads it again
                os.utime(file, ns=(status.st_atime_ns, modified))
    return True
