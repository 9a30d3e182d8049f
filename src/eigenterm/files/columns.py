"""Tidying whole columns of text, for the published files that are too large to take cell by cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def trimmed(table: pa.Table) -> pa.Table:
    """Without spaces around its cells. Most columns hold ids, and a glance at their bytes clears them."""

    def has_spaces(cells: pa.ChunkedArray) -> bool:
        contents = (np.frombuffer(chunk.buffers()[2], np.uint8) for chunk in cells.chunks)
        return any(content.min(initial=255) <= ord(" ") for content in contents)

    columns = [pc.ascii_trim_whitespace(cells) if has_spaces(cells) else cells for cells in table.columns]
    return pa.table(columns, table.column_names)


def unquoted(cells: pa.Array, pattern: str = r'^"(?:[^"]|"")*"$') -> pa.Array:
    """With CSV's quoting undone in the cells that match."""
    inside = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    return pc.if_else(pc.match_substring_regex(cells, pattern), inside, cells)
