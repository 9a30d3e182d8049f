"""The large tables of Athena and RF2: a header, then one record a line, with tabs between the fields."""

import csv
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import without_invisibles
from eigenterm.files.decoding import line_blocks
from eigenterm.sources.vocabularies.draft import Origin
from eigenterm.sources.vocabularies.rrf import RowBatch

_QUOTED = r'^"(?:[^"]|"")*"$'


def header_of(line: str) -> tuple[list[str], str]:
    """The columns in lower case, and their separator. A copy that was saved again may have another."""
    separator = max("\t,;|", key=line.count)
    return [name.strip().lower() for name in next(csv.reader([line], delimiter=separator), [])], separator


def read_tabbed(file: SourceFile, wanted: str, ledger: Ledger) -> Iterator[RowBatch]:
    """The wanted columns, as text. Lines that are not yielded are accounted for here."""
    blocks = map(without_invisibles, line_blocks(file))
    header, first = re.split(rb"\r\n?|\n", next(blocks, b"\n"), maxsplit=1)
    (names, separator), columns = header_of(header.decode()), wanted.split()
    if missing := [column for column in columns if column.lower() not in names]:
        raise UserError(f"{file.label} has no column {missing[0]}. Use the file as it was published.")
    ledger.add(file.label, "filtered_out", "header or title", first_line=1)
    line = 2
    for block in filter(None, chain([first], blocks)):
        table, malformed = _parse(block, names, [column.lower() for column in columns], separator)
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
        table = pa.table(list(map(_unquoted, table.columns)), columns)
    return table, malformed


def _unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    inside = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    return pc.if_else(pc.match_substring_regex(cells, _QUOTED), inside, cells)
