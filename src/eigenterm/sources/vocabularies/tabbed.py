"""The large tables of Athena and RF2: a header, then one record a line, with tabs between the fields."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import without_invisibles
from eigenterm.files.columns import trimmed, unquoted
from eigenterm.files.decoding import line_blocks
from eigenterm.files.headers import header_key
from eigenterm.sources.vocabularies.draft import Origin
from eigenterm.sources.vocabularies.rrf import RowBatch

_HEAD_LINES = 10
_LINE_END = r"\r\n?|\n"


class Header(NamedTuple):
    line: int
    keys: list[str]  # each column's `header_key`
    separator: str  # a copy that was saved again may have another than the tab


def find_header(start: str, wanted: str) -> Header:
    """Of a file's first lines, the one that names most of the wanted columns."""
    headers, keys = [], set(map(header_key, wanted.split()))
    for number, line in enumerate(re.split(_LINE_END, start, maxsplit=_HEAD_LINES)[:_HEAD_LINES], start=1):
        separator = max("\t,;|", key=line.count)
        headers.append(Header(number, list(map(header_key, line[:1024].split(separator))), separator))
    return max(headers, key=lambda header: len(keys.intersection(header.keys)))


def read_tabbed(file: SourceFile, wanted: str, ledger: Ledger) -> Iterator[RowBatch]:
    """The wanted columns, as text. Lines that are not yielded are accounted for here."""
    blocks = map(without_invisibles, line_blocks(file))
    start, columns = next(blocks, b"\n"), wanted.split()
    line, names, separator = find_header(start.decode(), wanted)
    if missing := [column for column in columns if header_key(column) not in names]:
        raise UserError(f"{file.label} has no column {missing[0]}. Use the file as it was published.")
    ledger.add(file.label, "filtered_out", "header or title", line, first_line=1)
    first = re.split(_LINE_END.encode(), start, maxsplit=line)[-1]
    line += 1
    for block in filter(None, chain([first], blocks)):
        table, malformed = _parse(block, names, list(map(header_key, columns)), separator)
        lines = np.delete(np.arange(line, line + len(table) + len(malformed)), malformed)
        if malformed:
            reason = f"not {len(names)} fields"
            ledger.add(file.label, "set_aside", reason, len(malformed), line + malformed[0])
        line += len(table) + len(malformed)
        table = table.rename_columns(columns).append_column("line", pa.array(lines))
        rows = RowBatch(table, Origin(file.label), ledger)
        rows.drop(pc.equal(rows[columns[0]], ""), "filtered_out", "empty row")
        yield rows


def _parse(block: bytes, names: list[str], columns: list[str], separator: str) -> tuple[pa.Table, list[int]]:
    """The block's records, and the places of its lines with another number of fields."""
    malformed = []

    def skip(row: pyarrow.csv.InvalidRow) -> str:
        malformed.append(row.number - 1)
        return "skip"

    # As published nothing is quoted, and a name may open with a quote mark that it never closes.
    is_tabbed = separator == "\t"
    table = pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char=False if is_tabbed else '"',
            ignore_empty_lines=False,
            invalid_row_handler=skip,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string()), include_columns=columns),
    )
    if is_tabbed and b'"' in block:
        table = pa.table(list(map(unquoted, table.columns)), columns)
    return trimmed(table), malformed
