"""Users' text files as lines of text."""

import io
from collections.abc import Iterator
from functools import partial

from eigenterm.core.errors import UserError
from eigenterm.files.archives import MAX_LINE_BYTES, SourceFile, line_too_long

# What English-language tools save. Offered every code page, the detector reads "Ménière" as Czech.
_NARROW = ["utf_8", "cp1252", "latin_1"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_MESS = 3.0  # the detector's default takes a line of Greek letters and units for binary data
_SAMPLE_BYTES = 1 << 18


def encoding_of(file: SourceFile) -> str:
    """The encoding, judged on the first stretch of the file that is not plain ASCII."""
    sample = _telling_sample(file)
    if not sample:
        return "utf_8"
    from charset_normalizer import from_bytes

    encodings = _WIDE if _is_wide(sample) else _NARROW
    matches = from_bytes(sample, cp_isolation=encodings, threshold=_MESS, preemptive_behaviour=False)
    if not matches:
        raise _not_text(file)
    # Bytes that are valid UTF-8 are UTF-8, however plausible "38Â°" looks to the detector.
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding


def _is_wide(sample: bytes) -> bool:
    return sample.startswith((b"\xff\xfe", b"\xfe\xff")) or 4 * sample[:256].count(0) > len(sample[:256])


def _telling_sample(file: SourceFile) -> bytes:
    with file.open() as stream:
        while sample := stream.read(_SAMPLE_BYTES):
            if _is_wide(sample):  # its lines do not end at the byte LF
                return sample
            sample += stream.readline(MAX_LINE_BYTES)
            if len(sample) > MAX_LINE_BYTES and b"\r" not in sample:
                raise line_too_long(file)
            if not sample.isascii():
                return sample
    return b""


def text_lines(file: SourceFile, encoding: str) -> Iterator[str]:
    """Each line with its end, which is LF, CRLF or CR."""
    with file.open() as stream:
        text = io.TextIOWrapper(stream, encoding, newline="")
        try:
            for line in iter(partial(text.readline, MAX_LINE_BYTES), ""):
                if len(line) == MAX_LINE_BYTES:
                    raise line_too_long(file)
                yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise _not_text(file) from None


def _not_text(file: SourceFile) -> UserError:
    return UserError(f"{file.label} is not text in one encoding that we know. Save it as UTF-8.")
