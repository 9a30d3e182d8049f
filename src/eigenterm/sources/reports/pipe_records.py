"""Splitting FDA's pipe files into records. They have no quoting, and fields hold raw pipes and line breaks.

A block of lines is split with array operations; Python sees only the lines that are broken.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger, Outcome
from eigenterm.files.archives import MAX_LINE_BYTES, SourceFile
from eigenterm.files.cells import without_invisibles
from eigenterm.files.columns import unquoted
from eigenterm.files.decoding import DAMAGED, line_blocks
from eigenterm.sources.reports.fda_layouts import Layout

# A line that goes on with a narrative can start with digits too, so a record needs key, key, type.
_TEXT_START = r"^(?: *\d+(?:\.0)? *\| *\d+(?:\.0)? *\| *\w? *[|\r\n]|[^|]{0,20}\|[^|]{0,20}\|[DEN]\|)"
_HEADER = r"(?i)^\W*mdr.report.key\W*\|"
# FDA quotes nothing. A program that saved the file again quotes a field that has a quote, pipe or line break.
_REQUOTED = r'^"(?:[^"]|"")*(?:""|[|\n])(?:[^"]|"")*"$'
_BARE_PIPES = r"^[\s|]*\|[\s|]*$"
# As a spreadsheet or a database ends its rows: `Total||1,248`, `Total records: 1248`, `(1248 rows affected)`.
_TOTALS = (
    r"(?i)^\W*(?:(?:grand |sub)?totals?(?: (?:rows|records|reports))?\W+\d[\d\W]*"
    r"|\d[\d,]* (?:rows|records)(?: selected| affected)?\W*)$"
)


@dataclass(frozen=True)
class PipeRecords:
    """Whole records, as positions in a block of UTF-8."""

    block: bytes
    pipes: np.ndarray  # where each pipe of the block is
    start: np.ndarray
    end: np.ndarray
    first_pipe: np.ndarray  # an index into `pipes`
    width: np.ndarray  # in fields
    line: np.ndarray
    lines: np.ndarray  # not counting empty ones

    def __len__(self) -> int:
        return len(self.start)

    def where(self, mask: np.ndarray) -> Self:
        names = ("start", "end", "first_pipe", "width", "line", "lines")
        return replace(self, **{name: getattr(self, name)[mask] for name in names})

    def field(self, index: int, to_end: bool = False) -> pa.Array:
        """One field of each record, trimmed. With `to_end` it takes in all that follows, pipes included."""
        start = self.pipes[self.first_pipe + index - 1] + 1 if index else self.start
        next_pipe = self.pipes.take(self.first_pipe + index, mode="clip")
        end = self.end if to_end else np.where(index + 1 < self.width, next_pipe, self.end)
        with_gaps = _strings(self.block, np.append(np.column_stack([start, end]), len(self.block)))
        cells = pc.ascii_trim(with_gaps.take(np.arange(0, 2 * len(self), 2)), " \t\r\n")
        return unquoted(cells, _REQUOTED) if pc.starts_with(cells, '"').true_count else cells

    def account(self, ledger: Ledger, file: str, outcome: Outcome, reason: str) -> None:
        if len(self):
            ledger.add(file, outcome, reason, int(self.lines.sum()), int(self.line[0]))


def read_records(file: SourceFile, layout: Layout, ledger: Ledger) -> Iterator[PipeRecords]:
    """The ledger is told of every line that is in none of the records."""
    splitter = _Splitter(file.label, layout, ledger)
    held = b""
    for block in line_blocks(file):
        if not block.isascii():
            block = block.replace(DAMAGED.encode(), "¿".encode())  # FDA's own mark for a lost character
        records, held = splitter.split(held + without_invisibles(block), is_last=False)
        yield records
        if len(held) > MAX_LINE_BYTES:
            raise UserError(
                f"{file.label} has no whole record within the limit of {MAX_LINE_BYTES >> 20} MB "
                f"after line {splitter.line:,}."
            )
    yield splitter.split(held, is_last=True)[0]


def _strings(block: bytes, offsets: np.ndarray) -> pa.Array:
    return pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(block)
    )


def as_mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def _filler_lines(lines: pa.Array, loose: np.ndarray, header: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """Of the lines that begin no record, those that do not go on with a narrative either.

    A narrative may wrap onto `TOTAL 500`, so totals without a pipe count only at the end of a file. Where
    files were joined, that is above a header.
    """
    texts, filled = lines.take(loose), np.flatnonzero(~empty)
    following = np.append(filled, len(empty))[np.searchsorted(filled, loose, side="right")]
    ends_file = np.append(header, True)[following]
    is_totals, is_bare, has_pipe = (
        as_mask(pc.match_substring_regex(texts, pattern)) for pattern in (_TOTALS, _BARE_PIPES, r"\|")
    )
    return loose[is_bare | (is_totals & (has_pipe | ends_file))]


class _Splitter:
    def __init__(self, label: str, layout: Layout, ledger: Ledger) -> None:
        self._label, self._layout, self._ledger = label, layout, ledger
        self.line = 1

    def split(self, block: bytes, is_last: bool) -> tuple[PipeRecords, bytes]:
        """The block's records, and its last bytes, which the next block may go on with."""
        data = np.frombuffer(block, np.uint8)
        offsets = np.append(0, np.flatnonzero(data == ord("\n")) + 1)
        pipes = np.flatnonzero(data == ord("|"))
        pipes_before = np.searchsorted(pipes, offsets)
        lines = _strings(block, offsets)
        header = as_mask(pc.match_substring_regex(lines, _HEADER))
        empty = as_mask(pc.match_substring_regex(lines, r"^[\s\x1a]*$"))
        is_text = self._layout.part == "text"
        if is_text:
            begins = header | as_mask(pc.match_substring_regex(lines, _TEXT_START))
        else:
            begins = header | np.isin(np.diff(pipes_before) + 1, self._layout.widths)
        count = len(lines) if is_last else int(np.flatnonzero(begins).max(initial=0))
        begins, empty = begins[:count], empty[:count]
        filler = np.zeros(count, bool)
        if is_text:
            filler[_filler_lines(lines, np.flatnonzero(~begins & ~empty), header, empty)] = True
            begins |= filler
        else:
            begins = self._mend(begins, empty, np.diff(pipes_before))
        filled_lines = np.flatnonzero(~empty)
        begins[filled_lines[:1]] = True
        begins[filled_lines[1:][header[filled_lines[:-1]]]] = True  # nothing goes on with a header

        first = np.flatnonzero(begins)
        after = np.append(first, count)[1:]
        filled = np.append(0, np.cumsum(~empty))
        width = pipes_before[after] - pipes_before[first] + 1
        records = PipeRecords(
            block, pipes, offsets[first], offsets[after], pipes_before[first], width,
            line=self.line + first, lines=filled[after] - filled[first],
        )  # fmt: skip
        whole = width >= self._layout.widths[0] if is_text else np.isin(width, self._layout.widths)
        header, filler = header[first], filler[first]
        records.where(filler).account(
            self._ledger, self._label, "filtered_out", "row of totals or bare pipes"
        )
        records.where(header).account(self._ledger, self._label, "filtered_out", "header or title")
        broken = records.where(~whole & ~header & ~filler)
        broken.account(self._ledger, self._label, "set_aside", "wrong number of fields")
        if empty.any():
            first_empty = self.line + int(empty.argmax())
            self._ledger.add(self._label, "filtered_out", "empty row", int(empty.sum()), first_empty)
        self.line += count
        return records.where(whole & ~header & ~filler), block[offsets[count] :]

    def _mend(self, whole: np.ndarray, empty: np.ndarray, pipes: np.ndarray) -> np.ndarray:
        """Which lines begin a record, once short lines are joined where that gives the right width."""
        begins = ~empty
        for line in np.flatnonzero(begins & ~whole).tolist():
            if not begins[line] or not pipes[line]:
                continue
            width = pipes[line] + 1
            for later in range(line + 1, len(whole)):
                width += pipes[later]
                if whole[later] or width > max(self._layout.widths):
                    break
                if width in self._layout.widths:
                    begins[line + 1 : later + 1] = False
                    break
        return begins
