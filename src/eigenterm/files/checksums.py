"""Telling whether a file still holds what was written."""

import zlib
from pathlib import Path

BLOCK_BYTES = 1 << 20


def checksum(file: Path) -> int:
    """The CRC-32 of its bytes."""
    total = 0
    with file.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            total = zlib.crc32(block, total)
    return total
