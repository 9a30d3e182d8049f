"""Rich Release Format: one record a line, a pipe after every field, and no quoting."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger, Outcome
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import without_invisibles
from eigenterm.files.columns import trimmed
from eigenterm.files.decoding import DAMAGED, line_blocks
from eigenterm.sources.vocabularies.draft import Origin

_FILE_NAME = re.compile(r"([A-Z]+)(?: \(\d+\))?\.RRF(?:\.([A-Z]{2}))?(?:\.TXT)?")
_PARSING = pyarrow.csv.ParseOptions(delimiter="|", quote_char=False, ignore_empty_lines=False)
# A published name may be in quotes. A program that saved the file again also quotes ids, or doubles quotes.
_MAY_BE_REQUOTED = re.compile(rb'"(?:"|(?<![^\n]"))')
_REQUOTED = re.compile(r'^"|\|"(?:[^"|]*"")+[^"|]*"\|')


@dataclass
class RowBatch:
    """Some of a file's records, with their line numbers in the column `line`."""

    table: pa.Table
    origin: Origin
    ledger: Ledger

    def __getitem__(self, column: str) -> pa.ChunkedArray:
        return self.table[column]

    def drop(self, unwanted: pa.ChunkedArray, outcome: Outcome, reason: str) -> None:
        if count := pc.sum(unwanted).as_py():
            first_line = self["line"][pc.index(unwanted, True).as_py()].as_py()
            self.ledger.add(self.origin.file, outcome, reason, count, first_line)
            self.table = self.table.filter(pc.invert(unwanted))

    def require(self, *columns: str) -> None:
        for column in columns:
            self.drop(pc.equal(pc.binary_length(self[column]), 0), "set_aside", f"{column} is empty")


def rrf_files(files: Iterable[SourceFile]) -> dict[str, list[SourceFile]]:
    """The RRF files by name, such as MRCONSO."""
    found = defaultdict(list)
    for file in files:
        if match := _FILE_NAME.fullmatch(file.name.upper()):
            found[match[1]].append(file)
    # A full release also carries small copies of some files, as settings for its installer.
    return {
        name: [file for file in copies if "/META/" in file.label.upper()] or copies
        for name, copies in found.items()
    }


def ordered_parts(files: Sequence[SourceFile]) -> list[SourceFile]:
    """One whole file, or the parts `.aa`, `.ab`, ... of one, which may sit in different archives."""
    parts = sorted(files, key=_part)
    suffixes = list(map(_part, parts))
    if len(parts) > 1 and ("" in suffixes or len(set(suffixes)) < len(parts)):
        labels = " and ".join(file.label for file in parts[:4])
        raise UserError(
            f"Found the same file more than once: {labels}. Name one edition's folder or archive."
        )
    for number, suffix in enumerate(suffixes):
        expected = "".join(chr(ord("a") + letter) for letter in divmod(number, 26))
        if suffix not in ("", expected):
            raise UserError(f"{parts[number].label} is one part of a file, and part .{expected} is missing.")
    return parts


def _part(file: SourceFile) -> str:
    match = _FILE_NAME.fullmatch(file.name.upper())
    return (match[2] or "").lower() if match else ""


def _whole_label(files: Sequence[SourceFile]) -> str:
    first = ordered_parts(files)[0]
    return re.sub(r"\.aa\b(?!.*/)", ".*", first.label, flags=re.IGNORECASE) if _part(first) else first.label


def read_rrf(files: Sequence[SourceFile], columns: str, wanted: str, ledger: Ledger) -> Iterator[RowBatch]:
    """The wanted columns, as text. Lines that are not yielded are accounted for here.

    A first line that starts with `#`, as in MedGen, names the columns in place of `columns`.
    """
    label = _whole_label(files)
    blocks = map(without_invisibles, line_blocks(*ordered_parts(files), end_last_line=False))
    first, names, line = next(blocks, b""), columns.split(), 1
    if first.startswith(b"#"):
        header, _, first = first.partition(b"\n")
        given = header.decode().strip("#|\r ").upper().split("|")
        names = given if set(wanted.split()) <= set(given) else names
        ledger.add(label, "filtered_out", "header or title", first_line=1)
        line += 1
    parser = _Parser(label, names, wanted.split(), ledger)
    for block in filter(None, chain([first], blocks)):
        records, lines = parser.parse(block, line)
        yield from records
        line += lines
        parser.refuse_if_mostly_malformed(line - 1)


class _Parser:
    def __init__(self, label: str, names: list[str], wanted: list[str], ledger: Ledger) -> None:
        self.label, self.names, self.wanted, self.ledger = label, names, wanted, ledger
        self.wrong_widths: Counter[int] = Counter()

    def parse(self, block: bytes, first_line: int) -> tuple[list[RowBatch], int]:
        """The block's records, and how many lines it has."""
        try:
            table = self._table(block)
        except pa.ArrowInvalid:
            table = None
        # Arrow reads an empty line as a record of empty fields, and a bare CR as the end of a line.
        if (
            table is None
            or not pc.min(pc.binary_length(table[0])).as_py()
            or (b"\r" in block and block.count(b"\n") != len(table))
            or (b'"' in block and _MAY_BE_REQUOTED.search(block))
            or (not block.isascii() and DAMAGED.encode() in block)
        ):
            lines = block.decode().removesuffix("\n").split("\n")
            return self._line_by_line(lines, first_line, ended=block.endswith(b"\n")), len(lines)
        return [self._records(table, np.arange(first_line, first_line + len(table)), "")], len(table)

    def _table(self, block: bytes) -> pa.Table:
        reading = pyarrow.csv.ReadOptions(
            column_names=[*self.names, ""], use_threads=False, block_size=len(block) + 1
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(self.wanted, pa.string()), include_columns=self.wanted
        )
        return trimmed(pyarrow.csv.read_csv(pa.BufferReader(block), reading, _PARSING, converting))

    def _records(self, table: pa.Table, lines: np.ndarray, repair: str) -> RowBatch:
        return RowBatch(table.append_column("line", pa.array(lines)), Origin(self.label, repair), self.ledger)

    def _line_by_line(self, lines: list[str], first_line: int, ended: bool) -> list[RowBatch]:
        by_repair: dict[str, dict[int, str]] = defaultdict(dict)
        for number, line in enumerate(lines, start=first_line):
            text, repair = _repaired(line, self.names)
            width = text.count("|") + (not text.endswith("|"))
            if not text.strip("\x1a \t"):
                self.ledger.add(self.label, "filtered_out", "empty row", first_line=number)
            elif width == len(self.names) and text.endswith("|"):
                by_repair[repair][number] = text
            elif width <= len(self.names) and not ended and number > 1:
                raise UserError(f"{self.label} is cut short at line {number:,}. Download or copy it again.")
            else:
                self.wrong_widths[width] += 1
                self.ledger.add(self.label, "set_aside", f"not {len(self.names)} fields", first_line=number)
        return [
            self._records(
                self._table("\n".join([*texts.values(), ""]).encode()), np.array(list(texts)), repair
            )
            for repair, texts in by_repair.items()
        ]

    def refuse_if_mostly_malformed(self, lines: int) -> None:
        if 2 * self.wrong_widths.total() > lines:
            [(width, count)] = self.wrong_widths.most_common(1)
            raise UserError(
                f"{self.label} is malformed: {count:,} of its first {lines:,} lines have {width} fields, "
                f"where Rich Release Format has {len(self.names)}. Use the file as it was published."
            )


def _repaired(line: str, names: list[str]) -> tuple[str, str]:
    """The line as a record if a safe repair makes it one, and the repair."""
    text, repair = line.rstrip("\r \t"), ""
    if DAMAGED in text:
        repair = "bytes that are not UTF-8 were replaced"
    if "\r" in text:
        text, repair = text.replace("\r", " "), "a carriage return in a field became a space"
    if _REQUOTED.search(text):
        with suppress(csv.Error):
            text = "|".join(next(csv.reader([text], delimiter="|", strict=True)))
            repair = "quotes that another program added were removed"
    if _lacks_only_final_pipe(text.split("|"), names):
        text, repair = text + "|", "the final pipe was missing"
    return text, repair


def _lacks_only_final_pipe(fields: list[str], names: list[str]) -> bool:
    """A line that lacks a whole field has as many pipes, but its later fields have moved left."""
    if len(fields) != len(names):
        return False
    return (
        fields[names.index("SUPPRESS")] in ("N", "O", "Y", "E") if "SUPPRESS" in names else fields[-1] != ""
    )
