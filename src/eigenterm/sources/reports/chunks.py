"""Dealing entries into chunks of whole reports, each small enough to merge in memory."""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.core.options import option

CHUNK_BYTES = 24 << 20
MAX_ENTRIES_IN_REPORT = 20_000

# Device, patient and problem lines describe a report, but do not make one.
_PLAN = """
CREATE OR REPLACE TABLE plan AS
SELECT *, row_number() OVER so_far AS report, (sum(bytes) OVER so_far // $chunk_bytes)::INTEGER AS chunk
FROM (
    SELECT report_id, count(*) AS entries,
        sum(200 + coalesce(text_bytes, 0) + coalesce(strlen(own_columns::VARCHAR), 0)) AS bytes
    FROM selected GROUP BY report_id HAVING bool_or(part IN ('record', 'master', 'text'))
)
WINDOW so_far AS (ORDER BY length(report_id), report_id ROWS UNBOUNDED PRECEDING)
"""


def deal_chunks(database: duckdb.DuckDBPyConnection, scratch: Path) -> list[Path]:
    """Write the entries of the view `selected` to files. Files and `report` numbers go in order of id."""
    database.execute(_PLAN, {"chunk_bytes": CHUNK_BYTES})
    [(crowded, entry_bytes)] = database.sql(
        "SELECT max(entries), sum(bytes) / sum(entries) FROM plan"
    ).fetchall()
    if crowded is None:
        return []
    if crowded > MAX_ENTRIES_IN_REPORT:
        raise UserError(
            f"{crowded:,} rows share one report id, and the limit is {MAX_ENTRIES_IN_REPORT:,}. "
            f"Name the column of ids with {option('id_column')}."
        )
    # Appending to a file for each chunk is several times faster than a sort that spills.
    files: dict[int, Path] = {}
    planned = database.sql("SELECT selected.*, report, chunk FROM selected JOIN plan USING (report_id)")
    for batch in planned.to_arrow_reader(1 + int(CHUNK_BYTES / 4 / entry_bytes)):
        if (np.diff(batch["chunk"]) < 0).any():
            batch = batch.sort_by("chunk")
        for chunk, start, count in zip(
            *np.unique(batch["chunk"], return_index=True, return_counts=True), strict=True
        ):
            with files.setdefault(chunk, scratch / f"chunk-{chunk}.arrows").open("ab") as file:
                if not file.tell():
                    file.write(batch.schema.serialize())
                file.write(batch.slice(start, count).serialize())
    database.execute("DROP TABLE plan")
    return [files[chunk] for chunk in sorted(files)]


def take_chunk(file: Path) -> pa.RecordBatch:
    """Read one of those files, and delete it."""
    with pa.memory_map(str(file)) as mapped:
        entries = pa.concat_batches(list(pa.ipc.open_stream(mapped)))
    file.unlink()
    return entries
