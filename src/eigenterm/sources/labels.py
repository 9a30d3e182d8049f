"""Files of an analyst's labels."""

import re
from pathlib import Path
from typing import Literal

from eigenterm.errors import UserError
from eigenterm.sources.files import SourceFile
from eigenterm.sources.tables import Column, header_key, read_table

Label = Literal["interesting", "uninteresting", "unsure"]

COLUMNS = {
    "report_id": Column(("report_id", "mdr_report_key|mdr_key|report_key|mdrfoi_id", "id", "report_number")),
    "label": Column(("label|labels", "interesting|relevant|included|decision")),
}
_SPELLINGS: dict[Label, tuple[str, ...]] = {
    "interesting": ("interesting", "yes", "y", "true", "t", "1", "relevant", "positive", "include"),
    "uninteresting": (
        *("uninteresting", "no", "n", "false", "f", "0", "irrelevant", "negative", "exclude"),
        *("notinteresting", "notrelevant"),
    ),
    "unsure": ("unsure", "notsure", "uncertain", "maybe", "skip", "?"),
}
_LABELS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}


def whole_number(text: str) -> str:
    """`123.0`, as a data frame saves a whole number, as `123`. Any other text is unchanged."""
    return re.sub(r"^(\d+)[.,]0$", r"\1", text)


def parse_label(text: str) -> Label | None:
    text = whole_number(text.strip())
    return _LABELS.get(text) if re.search(r"[\d?]", text) else _LABELS.get(header_key(text))


def read_labels(source: Path | SourceFile) -> dict[str, Label]:
    """Each labelled report's label, in the file's order. A blank label means not yet labelled."""
    table = read_table(source, COLUMNS)
    labels: dict[str, Label] = {}
    for line, record in table.records():
        if not record["label"]:
            continue
        where = f"Line {line:,} of {table.label}"
        report_id, label = whole_number(record["report_id"]), parse_label(record["label"])
        if label is None:
            raise UserError(
                f"{where} has an unknown label. Use interesting/uninteresting, yes/no, 1/0 or unsure."
            )
        if not report_id:
            raise UserError(f"{where} has a label but no report_id.")
        if labels.setdefault(report_id, label) != label:
            raise UserError(f"{where} gives report {report_id} a second, different label. Keep one.")
    return labels
