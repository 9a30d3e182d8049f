"""Replacing some reports' rows in a large table, without merging the others again."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

BATCH_ROWS = 16_384


def spliced(file: Path, replaced_ids: pa.ChunkedArray, patches: Sequence[pa.Table]) -> Iterator[pa.Table]:
    """The file's rows but for those of `replaced_ids`, with the patches' among them, in the order of ids."""
    source = pq.ParquetFile(file, pre_buffer=False)
    patch = _in_order(pa.concat_tables([source.schema_arrow.empty_table(), *patches]))
    patch_keys = [(len(report_id), report_id) for report_id in patch["report_id"].to_pylist()]
    done = 0
    for batch in source.iter_batches(BATCH_ROWS):
        last = batch["report_id"][-1].as_py()
        until = max(done, bisect_right(patch_keys, (len(last), last)))
        rows, is_replaced = pa.table(batch), pc.is_in(batch["report_id"], replaced_ids)
        if is_replaced.true_count:
            rows = rows.filter(pc.invert(is_replaced))
        yield _in_order(pa.concat_tables([rows, patch[done:until]])) if until > done else rows
        done = until
    yield patch[done:]


def _in_order(rows: pa.Table) -> pa.Table:
    """Shorter ids first, as `merge` gives them."""
    keys = pa.table({"length": pc.utf8_length(rows["report_id"]), "id": rows["report_id"]})
    return rows.take(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]))
