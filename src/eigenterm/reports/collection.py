"""A built collection of reports, with its labels. Ranking and screening build on it."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.reports.features import Features
from eigenterm.reports.folders import GivenLabels
from eigenterm.reports.given_labels import match_ids
from eigenterm.reports.query.names import UNMARKED, Marks, asks_for_marks
from eigenterm.reports.settings import ReportsExperiment
from eigenterm.sources.labels import Label, parse_label, read_labels
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.catalog import Build
from eigenterm.store.label_database import DEFAULT_QUESTION, is_default, questions
from eigenterm.store.labels import LabelLog, Snapshot

if TYPE_CHECKING:
    from eigenterm.reports.query.matching import Matcher

Labels = Mapping[Any, Any] | str | os.PathLike | SourceFile


def as_label(value: Any) -> Label:
    label = parse_label(str(value))
    if label is None:
        raise UserError("A label is interesting or uninteresting (yes/no, true/false, 1/0), or unsure.")
    return label


class Collection:
    """One build of a collection. Threads may share it, and it sees new labels at once."""

    def __init__(self, build: Build) -> None:
        self.build, self.name = build, build.name
        self.settings = build.parameters(ReportsExperiment)

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def features(self) -> Features:
        return Features(self.build)

    @cached_property
    def matcher(self) -> "Matcher":
        from eigenterm.reports.query.matching import Matcher  # it loads numba, which is slow

        return Matcher(self.build, self.name)

    @cached_property
    def _given_labels(self) -> dict[str, str]:
        return self.build.open(GivenLabels).read() if self.build.has(GivenLabels) else {}

    def questions(self) -> list[str]:
        """The default question, and those that have a label or a starting sentence."""
        return [DEFAULT_QUESTION, *(name for name in questions(self.name) if not is_default(name))]

    def labels(self, question: str | None = None, stored: Snapshot | None = None) -> dict[str, str]:
        """The stored labels. For the default question, they are laid over those that the build was given."""
        stored = stored or LabelLog(self.name, question).read()
        given = self._given_labels if is_default(question) else {}
        return given | {report_id: kept.label for report_id, kept in stored.labels.items()}

    def marks(self, question: str | None = None, labels: Mapping[str, str] | None = None) -> Marks:
        """A question's labels, tags and notes. Given labels stand in for its own."""
        stored = LabelLog(self.name, question).read()
        notes = {report_id: stored.remarks.note_on(report_id) or "" for report_id in stored.remarks.notes}
        return Marks(self.labels(question, stored) if labels is None else labels, stored.remarks.tags, notes)

    def matching(
        self, query: str | None, question: str | None = None, labels: Mapping[str, str] | None = None
    ) -> np.ndarray:
        """Whether each report matches a query, by row. It says so if the query may not mean what it seems."""
        mask = self.matcher.mask(query, self.marks(question, labels) if asks_for_marks(query) else UNMARKED)
        for note in self.matcher.notes(query):
            progress.say(note)
        return mask

    def changed(self, question: str | None = None, stored: Snapshot | None = None) -> list[str]:
        """The reports whose text has changed since their stored label was given."""
        labels = (stored or LabelLog(self.name, question).read()).labels
        rows = self.features.rows_of(list(labels))
        now = zip(rows.tolist(), self.features.text_hashes[rows].tolist(), strict=True)
        return [
            report_id
            for (report_id, kept), (row, text_hash) in zip(labels.items(), now, strict=True)
            if row >= 0 and kept.text_hash not in (None, text_hash)
        ]

    def descriptions(self, report_ids: list[str]) -> list[str | None]:
        """Of distinct reports of the collection. A narrative stands in for a missing description."""
        rows = self.features.rows_of(report_ids)
        texts = self.build.open(ReportTable).take(rows, "description", "manufacturer_narrative")
        return [row["description"] or row["manufacturer_narrative"] for row in texts.to_pylist()]

    def read_labels(self, labels: Labels) -> dict[str, str]:
        """Labels from a file or a mapping, under this collection's ids."""
        if isinstance(labels, Mapping):
            given = {str(report_id): as_label(label) for report_id, label in labels.items()}
        else:
            given = read_labels(labels if isinstance(labels, SourceFile) else Path(labels))
        matched, notes = match_ids(given, self.build.open(ReportTable))
        for note in notes:
            progress.say(note)
        return matched
