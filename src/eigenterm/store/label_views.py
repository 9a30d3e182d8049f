"""The labels, tags and notes that stand, as tables for SQL."""

from collections.abc import Callable, Iterator, Mapping

import pyarrow as pa

from eigenterm.store.label_database import DEFAULT_QUESTION, all_questions
from eigenterm.store.labels import LabelLog, Snapshot

TEXT = pa.string()


def _labels(stored: Snapshot) -> Iterator[tuple]:
    for report_id, vote in stored.labels.items():
        yield report_id, vote.label, vote.reviewer, vote.read_on, report_id in stored.disputed, vote.decision


def _tags(stored: Snapshot) -> Iterator[tuple]:
    return ((report_id, tag) for report_id, tags in stored.remarks.tags.items() for tag in tags)


def _notes(stored: Snapshot) -> Iterator[tuple]:
    notes = (note for written in stored.remarks.notes.values() for note in written.values())
    return ((note.report_id, note.text, note.reviewer) for note in notes)


_LABEL_COLUMNS = {"label": TEXT, "reviewer": TEXT, "duplicate_of": TEXT, "disputed": pa.bool_()}
VIEWS: dict[str, tuple[dict[str, pa.DataType], Callable[[Snapshot], Iterator[tuple]]]] = {
    "labels": (_LABEL_COLUMNS | {"decision": pa.int64()}, _labels),
    "tags": ({"tag": TEXT}, _tags),
    "notes": ({"note": TEXT, "reviewer": TEXT}, _notes),
}


def label_view(name: str, given: Mapping[str, pa.Table]) -> pa.Table:
    """`given` has, by collection, the labels that it was built with. Stored labels lie over them."""
    columns, rows_of = VIEWS[name]
    schema = pa.schema(dict.fromkeys(("collection", "question", "report_id"), TEXT) | columns)
    rows = [(*key, *row) for key in all_questions() for row in rows_of(LabelLog(*key).read())]
    for collection, table in given.items() if name == "labels" else ():
        stored = LabelLog(collection).read().labels
        unreplaced = (row for row in table.to_pylist() if row["report_id"] not in stored)
        rows += [(collection, DEFAULT_QUESTION, *row.values(), None, None, False, None) for row in unreplaced]
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)
