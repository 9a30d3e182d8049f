"""Which of a report's entries count, and which of them each of its fields comes from.

A version is what one table says of a report, or one master line, or all of FDA's lines of one kind. Each
field comes from the latest version that has it. The work is done on row numbers, so that no text is copied
until it is known to be wanted.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.sources.reports.pipe_records import as_mask

# A claim is one integer that orders entries: by priority, then by file, then by line.
_FILE_SHIFT, _PRIORITY_SHIFT = 40, 60
_NO_ITEM = np.iinfo(np.int64).max


class Versions:
    """Each public array has a value for each entry, and each method gives rows by report, then by item.

    An entry is `superseded` if a later line of FDA's has the same key, or a later file has the same record.
    A line with no text supersedes none that has some. A corrected device gets a new sequence number, so a
    report's devices all come from the latest file that has any. Rows of one table are `joined`.
    """

    def __init__(self, entries: pa.RecordBatch) -> None:
        self.report = entries["report"].to_numpy() - pc.min(entries["report"]).as_py()
        self.report_count = int(self.report.max()) + 1
        parts = entries["part"].dictionary_encode()
        part = parts.indices.to_numpy()
        self.is_record, self.is_master, is_device = (
            as_mask(pc.equal(parts.dictionary, name))[part] for name in ("record", "master", "device")
        )
        is_whole = self.is_record | self.is_master
        file = entries["file"].to_numpy().astype(np.int64)
        rank = (file << _FILE_SHIFT) + entries["line"].to_numpy()
        item = entries["item"].fill_null(_NO_ITEM).to_numpy()
        order = np.lexsort((rank, item, part, self.report))

        same_part = _Runs(order, self.report, part)
        same_key = _Runs(order, self.report, part, np.where(~is_whole & (item == _NO_ITEM), -rank, item))
        has_text = is_filled(entries["description"]) | is_filled(entries["manufacturer_narrative"])
        claim = _with_priority(np.where(self.is_record, file, rank), has_text)  # rows of one table tie
        self.superseded = (claim < same_key.largest(claim)) | (is_device & (file < same_part.largest(file)))
        earliest = -same_key.largest(-rank)
        self.joined = self.is_record & (rank > earliest) & (file == earliest >> _FILE_SHIFT)

        self.rows = order[(is_whole | ~self.superseded)[order]]  # those that count
        same_version = _Runs(self.rows, self.report, part, self.is_record * file + self.is_master * rank)
        self._version_rank = same_version.largest(rank)
        self.shares_version = -same_version.largest(-rank) < self._version_rank

    def latest(self, filled: np.ndarray, priority: np.ndarray | None = None) -> np.ndarray:
        """The filled rows of each report's latest version that has any. Priority outranks lateness."""
        rows = self.rows[filled[self.rows]]
        claim = self._version_rank if priority is None else _with_priority(self._version_rank, priority)
        return rows[claim[rows] == _Runs(rows, self.report).largest(claim)[rows]]

    def whole_versions(self, rows: np.ndarray) -> np.ndarray:
        """Every row of the versions that these rows are in, which must be one for each report at most."""
        chosen = np.full(self.report_count, -1)
        chosen[self.report[rows]] = self._version_rank[rows]
        return self.rows[chosen[self.report[self.rows]] == self._version_rank[self.rows]]

    def first(self, rows: np.ndarray) -> pa.Array:
        """For each report, the first of its rows among these, or null."""
        firsts = rows[_Runs(rows, self.report).starts]
        found = np.full(self.report_count, -1)
        found[self.report[firsts]] = firsts
        return pa.array(found, mask=found < 0)


class _Runs:
    """The stretches of `rows` over which no key changes."""

    def __init__(self, rows: np.ndarray, *keys: np.ndarray) -> None:
        changes = np.zeros(len(rows), bool)
        changes[:1] = True
        for key in keys:
            changes[1:] |= np.diff(key[rows]) != 0
        self._rows, self.starts = rows, np.flatnonzero(changes)

    def largest(self, values: np.ndarray) -> np.ndarray:
        """The values, with that at each of the rows replaced by the largest of its stretch."""
        spread = values.copy()
        if len(self.starts) < len(self._rows):
            largest = np.maximum.reduceat(values[self._rows], self.starts)
            spread[self._rows] = np.repeat(largest, np.diff(self.starts, append=len(self._rows)))
        return spread


def is_filled(column: pa.Array) -> np.ndarray:
    return as_mask(column.is_valid())


def _with_priority(claims: np.ndarray, priority: np.ndarray) -> np.ndarray:
    return claims + (priority.astype(np.int64) << _PRIORITY_SHIFT)
