"""Files of an analyst's labels."""

from pathlib import Path
from typing import Literal

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import MISSING, yes_or_no
from eigenterm.files.headers import Column, header_key
from eigenterm.files.tables import read_table

Label = Literal["interesting", "uninteresting", "unsure"]

COLUMNS = {
    "report_id": Column(
        ("report_id", "mdr_report_key|mdr_key|report_key|mdrfoi_id", "id", "report_number"), holds="ids"
    ),
    "label": Column(("label|labels", "interesting|relevant|included|decision")),
}
_SPELLINGS: dict[Label, tuple[str, ...]] = {
    "interesting": ("interesting", "relevant", "positive", "include"),
    "uninteresting": ("uninteresting", "notinteresting", "irrelevant", "notrelevant", "negative", "exclude"),
    "unsure": ("unsure", "notsure", "uncertain", "maybe", "skip", "?"),
}
_LABELS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}


def parse_label(text: str) -> Label | None:
    if (truth := yes_or_no(text)) is not None:
        return "interesting" if truth else "uninteresting"
    return _LABELS.get(header_key(text) or text.strip())


def read_labels(source: Path | SourceFile) -> dict[str, Label]:
    """Each labelled report's label, in the file's order. A blank label means not yet labelled."""
    table = read_table(source, COLUMNS)
    labels: dict[str, Label] = {}
    for line, record in table.records():
        if record["label"].lower() in MISSING:
            continue
        where = f"Line {line:,} of {table.label}"
        report_id, label = record["report_id"], parse_label(record["label"])
        if label is None:
            raise UserError(
                f"{where} has an unknown label. Use interesting/uninteresting, yes/no, 1/0 or unsure."
            )
        if not report_id:
            raise UserError(f"{where} has a label but no report_id.")
        if labels.setdefault(report_id, label) != label:
            raise UserError(f"{where} gives its report a second, different label. Keep one.")
    return labels
