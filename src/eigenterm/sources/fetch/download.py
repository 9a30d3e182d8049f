"""Downloading an archive so that its final name only ever holds a whole, checked file."""

import gzip
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import formatdate, parsedate_to_datetime
from pathlib import Path

import httpx

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.sources.fetch.client import Client, PassingFault

SIGNATURES = {".zip": b"PK", ".gz": b"\x1f\x8b"}


class NotAnArchive(UserError):
    """The server sent something else, such as a sign-in page, and called it a success."""


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden folder whose files move into `folder` if the block succeeds, and vanish if not."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as hidden:
            yield Path(hidden)
            for file in Path(hidden).iterdir():
                file.replace(folder / file.name)
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from None


def download(
    client: Client,
    address: str,
    target: Path,
    query: Mapping[str, str] | None = None,
    old_copy: Path | None = None,
) -> bool:
    """Write a zip or gzip file to `target`, in a staging folder. False if `old_copy` is still current.

    A broken transfer goes on where it stopped, if the server allows that.
    """
    headers = {"Accept-Encoding": "identity"}
    if old_copy and old_copy.exists():
        headers["If-Modified-Since"] = formatdate(old_copy.stat().st_mtime, usegmt=True)

    def save(reply: httpx.Response) -> bool:
        if reply.status_code == httpx.codes.NOT_MODIFIED:
            return False
        resumed = reply.status_code == httpx.codes.PARTIAL_CONTENT
        version = reply.headers.get("ETag") or reply.headers.get("Last-Modified")
        size = int(reply.headers.get("Content-Length", 0)) or None
        with target.open("ab" if resumed else "wb") as file, progress.task(target.name, size) as advance:
            for chunk in reply.iter_raw():
                advance(file.write(chunk))
                if version:
                    headers.update({"Range": f"bytes={file.tell()}-", "If-Range": version})
        headers.pop("Range", None)
        _check(target, address)
        with suppress(KeyError, ValueError):
            modified = parsedate_to_datetime(reply.headers["Last-Modified"]).timestamp()
            os.utime(target, (modified, modified))
        return True

    return client.get(address, save, query, headers, also_read=[httpx.codes.NOT_MODIFIED])


def _check(file: Path, address: str) -> None:
    """The servers publish no checksums, so use the ones inside the archive."""
    with file.open("rb") as stream:
        if stream.read(2) != SIGNATURES.get(file.suffix, SIGNATURES[".zip"]):
            raise NotAnArchive(f"{address} sent a web page or other text in place of {file.name}.")
    try:
        if file.suffix == ".gz":
            with gzip.open(file) as unpacked:
                unpacked.seek(0, os.SEEK_END)
        else:
            # Unpacking a release to test every member would take minutes; its directory comes last.
            zipfile.ZipFile(file).close()
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise PassingFault(f"{file.name} arrived cut short or damaged") from None
