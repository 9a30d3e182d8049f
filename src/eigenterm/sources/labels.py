"""Files of an analyst's labels."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import MISSING, yes_or_no
from eigenterm.files.headers import Column, header_key
from eigenterm.files.tables import NoSuchColumns, Table, read_table

Label = Literal["interesting", "uninteresting", "unsure"]

COLUMNS = {
    "report_id": Column(
        ("report_id", "mdr_report_key|mdr_key|report_key|mdrfoi_id", "id", "report_number"), holds="ids"
    ),
    "label": Column(("label|labels", "interesting|relevant|included|decision")),
}
MORE_COLUMNS = {
    "tags": Column(("tags|tag", "categories|category"), required=False),
    "note": Column(("note|notes", "comment|comments"), required=False),
    "reviewer": Column(("reviewer",), required=False),
}
_SPELLINGS: dict[Label, tuple[str, ...]] = {
    "interesting": ("interesting", "relevant", "positive", "include"),
    "uninteresting": ("uninteresting", "notinteresting", "irrelevant", "notrelevant", "negative", "exclude"),
    "unsure": ("unsure", "notsure", "uncertain", "maybe", "skip", "?"),
}
_LABELS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}


class LabelRow(NamedTuple):
    report_id: str
    label: Label | None
    tags: tuple[str, ...] = ()
    note: str = ""
    reviewer: str = ""


def split_tags(text: str) -> tuple[str, ...]:
    return tuple(tag for part in re.split("[|,;]", text) if (tag := part.strip()))


def parse_label(text: str) -> Label | None:
    if (truth := yes_or_no(text)) is not None:
        return "interesting" if truth else "uninteresting"
    return _LABELS.get(header_key(text) or text.strip())


def read_labels(source: Path | SourceFile) -> dict[str, Label]:
    """Each labelled report's label, in the file's order. A blank label means not yet labelled."""
    table = read_table(source, COLUMNS)
    labels: dict[str, Label] = {}
    for line, (report_id, label, *_) in _rows(table, table.records()):
        if label and labels.setdefault(report_id, label) != label:
            raise UserError(
                f"Line {line:,} of {table.label} gives its report a second, different label. Keep one."
            )
    return labels


def read_label_rows(source: Path | SourceFile) -> list[LabelRow]:
    """The rows that give a report a label, a tag or a note. The table needs a column for one of those."""
    table = _table_of_labels_or_remarks(source)
    records = list(table.records())
    said = {record.get("label", "").lower() for _, record in records} - MISSING
    if len(said) > 1 and not any(map(parse_label, said)):
        progress.say("The label column holds categories, so they are read as tags, and label no report.")
        for _, record in records:
            record["tags"] = f"{record.pop('label')}|{record.get('tags', '')}"
    return [row for _, row in _rows(table, records)]


def _table_of_labels_or_remarks(source: Path | SourceFile) -> Table:
    columns = COLUMNS | MORE_COLUMNS
    for needed in ("label", "tags", "note"):
        required = ("report_id", needed)
        with suppress(NoSuchColumns):
            return read_table(
                source, {key: replace(each, required=key in required) for key, each in columns.items()}
            )
    return read_table(source, COLUMNS)  # which says what is missing


def _rows(table: Table, records: Iterable[tuple[int, dict[str, str]]]) -> Iterator[tuple[int, LabelRow]]:
    for line, record in records:
        said, tags, note, reviewer = (_filled(record.get(name, "")) for name in ("label", *MORE_COLUMNS))
        listed = tuple(filter(_filled, split_tags(tags)))
        if not (said or listed or note):
            continue
        where, label = f"Line {line:,} of {table.label}", parse_label(said) if said else None
        if said and label is None:
            raise UserError(
                f"{where} has an unknown label. Use interesting/uninteresting, yes/no, 1/0 or unsure, "
                "and put categories in a column named tags."
            )
        if not record["report_id"]:
            raise UserError(f"{where} has a label but no report_id.")
        yield line, LabelRow(record["report_id"], label, listed, note, reviewer)


def _filled(cell: str) -> str:
    return "" if cell.lower() in MISSING else cell
