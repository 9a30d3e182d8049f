"""Files, folders and archives as streams. No member is ever written to disk under its own name."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from eigenterm.core.errors import UserError
from eigenterm.core.home import scratch_folder

MAX_LINE_BYTES = 16 << 20
MAX_NESTING = 4
MAX_MEMBERS = 1_000_000
MAX_NESTED_EXPANSION = 100  # an archive is already compressed, so a real one barely shrinks in another
BLOCK_BYTES = 4 << 20

_ARCHIVES = (".zip", ".nlm")
_OTHER_ARCHIVES = (".tar", ".tgz", ".7z", ".rar", ".zst")
_COMPRESSED = (".gz", ".bz2", ".xz")
# By signature, because browsers unpack a download and keep its name.
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


@dataclass(frozen=True)
class SourceFile:
    """A file on disk or in an archive. It can be opened any number of times, from any thread."""

    label: str  # for messages and accounting, such as `umls.zip/META/MRSTY.RRF.gz`
    size: int  # in bytes, before any gz, bz2 or xz is undone
    open_stored: Callable[[], IO[bytes]]
    most_rows: int | None = None  # a limit on it as a table, which holds while it is read

    @property
    def name(self) -> str:
        """The base name, without a compression ending."""
        path = PurePosixPath(self.label)
        return path.stem if path.suffix.lower() in _COMPRESSED else path.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes. Damage met is a `UserError`."""
        with _naming_damage(self.label), ExitStack() as stack:
            stream = stack.enter_context(self.open_stored())
            signature = stream.read(10)
            stream.seek(0)
            for start, decompress in _DECOMPRESSORS.items():
                if signature.startswith(start):
                    stream = stack.enter_context(decompress(stream))
            yield stream

    def head(self, size: int = 4096) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def read(self, most_bytes: int) -> bytes:
        """All of a file that has to be held in memory."""
        content = self.head(most_bytes + 1)
        if len(content) > most_bytes:
            raise self.too_large(most_bytes)
        return content

    def too_large(self, most_bytes: int) -> UserError:
        return UserError(f"{self.label} is over the limit of {most_bytes >> 20:,} MB for its kind of file.")


@contextmanager
def _naming_damage(label: str) -> Iterator[None]:
    damaged = UserError(f"{label} is cut short or damaged. Download or copy it again.")
    try:
        yield
    except (EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise damaged from error
    except PermissionError as error:
        raise UserError(f"Cannot read {label}: permission denied.") from error
    except OSError as error:
        if error.errno is None:  # how gzip and bz2 report bad data
            raise damaged from error
        raise


def source_file(path: Path) -> SourceFile:
    """One file. A pipe, or `-` for standard input, is read into memory so that it can be read twice."""
    if str(path) == "-":
        return bytes_file("standard input", sys.stdin.buffer.read())
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_dir():
        raise UserError(f"{path} is a folder; name a file in it.")
    if not path.is_file():
        return bytes_file(path.name, path.read_bytes())
    return _on_disk(path, path.name)


def bytes_file(name: str, content: bytes, most_rows: int | None = None) -> SourceFile:
    """A file held in memory, such as an upload."""
    return SourceFile(name, len(content), partial(io.BytesIO, content), most_rows)


def _on_disk(path: Path, label: str) -> SourceFile:
    return SourceFile(label, path.stat().st_size, lambda: path.open("rb"))


def walk(sources: Iterable[Path], nested: bool = True) -> Iterator[SourceFile]:
    """Every file under the sources, in name order, with archives replaced by their members.

    Hidden files and office lock files are left out. With `nested` off, an archive in an archive stays shut.
    """
    for source in sources:
        if source.is_dir():
            for path in files_under(source):
                label = f"{source.resolve().name}/{path.relative_to(source).as_posix()}"
                yield from expand(_on_disk(path, label), nested)
        else:
            file = source_file(source)
            if file.suffix in _OTHER_ARCHIVES:
                raise UserError(f"Cannot read {file.suffix} archives. Unpack {source} and name its folder.")
            yield from expand(file, nested)


def files_under(path: Path) -> list[Path]:
    """The files on disk that `walk` reads: the file itself, or all of a folder's."""
    return list(_files_under(path, set())) if path.is_dir() else [path] if path.is_file() else []


def _files_under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:  # a link back to a folder above
        return
    seen.add(folder.resolve())
    with _naming_damage(str(folder)):
        paths = sorted(path for path in folder.iterdir() if not _is_litter(path.name))
    for path in paths:
        if path.is_dir():
            yield from _files_under(path, seen)
        elif path.is_file():
            yield path


def _is_litter(name: str) -> bool:
    hidden = name.startswith((".", "~$")) and name not in (".", "..")
    return hidden or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def expand(file: SourceFile, nested: bool = True) -> Iterator[SourceFile]:
    """The members of an archive, or else the file itself."""
    for count, member in enumerate(_expand(file, nested, depth=0)):
        if count == MAX_MEMBERS:
            raise UserError(f"{file.label} holds more than the limit of {MAX_MEMBERS:,} files.")
        yield member


def _expand(file: SourceFile, nested: bool, depth: int) -> Iterator[SourceFile]:
    if file.suffix not in _ARCHIVES or (depth and not nested):
        yield file
        return
    if depth == MAX_NESTING:
        raise UserError(f"{file.label} is nested deeper than the limit of {MAX_NESTING} archives.")
    archive = _open_archive(file, copy=depth > 0)
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        name = member.filename.replace("\\", "/")
        if name.endswith("/") or any(map(_is_litter, name.split("/"))):
            continue
        label = f"{file.label}/{name}"
        inner = SourceFile(label, member.file_size, partial(_open_member, archive, member, label))
        if inner.suffix in _ARCHIVES and member.file_size > MAX_NESTED_EXPANSION * member.compress_size + 1e8:
            raise UserError(f"{label} expands more than the limit of {MAX_NESTED_EXPANSION} times.")
        yield from _expand(inner, nested, depth + 1)


def _open_archive(file: SourceFile, copy: bool) -> zipfile.ZipFile:
    if not file.head(2).startswith(b"PK"):
        raise UserError(f"{file.label} is not a zip archive. The download may have saved an error page.")
    with _naming_damage(file.label):
        stream = _seekable_copy(file) if copy else file.open_stored()
        try:
            archive = zipfile.ZipFile(stream)
        except BaseException as error:
            stream.close()
            if isinstance(error, ValueError | NotImplementedError):  # an impossible name or version
                raise zipfile.BadZipFile from error
            raise
    weakref.finalize(archive, stream.close)
    return archive


def _seekable_copy(file: SourceFile) -> IO[bytes]:
    """A nameless temporary copy: each backward seek in a zip's member would decompress it again."""
    copy = tempfile.TemporaryFile(dir=scratch_folder())  # noqa: SIM115 (closed with its archive)
    with file.open_stored() as stream:
        shutil.copyfileobj(stream, copy, BLOCK_BYTES)
    return copy


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, label: str) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError as error:
        raise UserError(f"{label} is encrypted or packed in an unusual way. Unpack it first.") from error
    except ValueError as error:
        raise zipfile.BadZipFile from error
