"""A month's brief, and what an analyst can do with its findings."""

from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Condition
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from eigenterm.core.errors import UserError
from eigenterm.files.json_files import read_json, write_json
from eigenterm.files.writing import locked
from eigenterm.reports.brief.folder import MOST_FINDINGS, Analysis, BriefFolder, Death, Finding
from eigenterm.reports.brief.months import Calendar
from eigenterm.reports.brief.passages import passage
from eigenterm.reports.brief.stage import analyse, inputs_digest
from eigenterm.reports.brief.terms import term_files
from eigenterm.reports.folders import ReportGroups
from eigenterm.reports.query.names import UNMARKED
from eigenterm.reports.screening.opening import ScreenedCollection, load_collection
from eigenterm.reports.search.counts import count_by, count_events
from eigenterm.store.catalog import folder_of
from eigenterm.store.label_database import MAX_NAME_CHARACTERS

CAUTION = (
    "These are counts of reports, not risks to patients. "
    "Reports are unverified, and their number also follows sales, publicity and makers' habits of filing."
)
GENERATED = "These reports are generated examples, not real ones."
LIKELIEST = 5
DISMISSED_VERSION = 1


@dataclass
class Arrivals:
    event_type: str
    reports: int
    events: int
    revised_reports: int
    revised_events: int


@dataclass
class LikelyReport:
    report_id: str
    event_type: str | None
    brand: str | None
    passage: str


@dataclass
class Brief:
    collection: str
    month: str
    months: list[str]  # those of each finding's `by_month`
    notes: list[str]
    arrivals: list[Arrivals]  # by type, and last "All"
    findings: list[Finding]  # strongest first
    dismissed: list[Finding]
    boilerplate: list[Finding]
    deaths: list[Death]
    questions: dict[str, list[LikelyReport]]  # the month's likeliest unlabelled reports

    def rows(self) -> list[dict[str, Any]]:
        """One for each finding."""
        return [
            {"rank": rank, "month": self.month, **asdict(finding)}
            | {"by_month": dict(zip(self.months, finding.by_month, strict=True))}
            for rank, finding in enumerate(self.findings, start=1)
        ]


def load_briefs(collection: str | ScreenedCollection, experiment: str | None = None) -> "Briefs":
    return Briefs(load_collection(collection, experiment) if isinstance(collection, str) else collection)


def brief(collection: str | ScreenedCollection, month: str | None = None) -> Brief:
    """What is new in a month, written as YYYY-MM, against the earlier ones. By default, the newest month."""
    return load_briefs(collection).of(month)


class Briefs:
    """A collection's briefs. A finding is named by its id, and a month as YYYY-MM or None for the newest."""

    def __init__(self, collection: ScreenedCollection) -> None:
        self.collection = collection
        self.calendar = Calendar(collection.matcher.reports)
        self._dismissed_file: Path = folder_of("collection", collection.name) / "dismissed_findings.json"

    def of(self, month: str | None = None) -> Brief:
        month = self.calendar.chosen(month)
        analysis, dismissed = self._analysis(month), self._dismissed()
        generated = [GENERATED] if self.collection.matcher.reports.facts.generated else []
        likeliest = {question: self._likeliest(question, month) for question in self.collection.questions()}
        return Brief(
            collection=self.collection.name,
            month=month,
            months=analysis.months,
            notes=[CAUTION, *generated, *analysis.notes],
            arrivals=self._arrivals(month),
            findings=[each for each in analysis.findings if each.id not in dismissed][:MOST_FINDINGS],
            dismissed=[each for each in analysis.findings if each.id in dismissed],
            boilerplate=analysis.boilerplate,
            deaths=analysis.deaths,
            questions={question: reports for question, reports in likeliest.items() if reports is not None},
        )

    def finding(self, id: str, month: str | None = None) -> Finding:
        analysis = self._analysis(self.calendar.chosen(month))
        for finding in (*analysis.findings, *analysis.boilerplate):
            if finding.id == id.strip().lower():
                return finding
        raise UserError(f"The brief for {analysis.months[-1]} has no finding with that id.")

    def dismiss(self, id: str, month: str | None = None, *, restore: bool = False) -> None:
        """Hide a finding from its month's brief, or show it again. If it rises later, that is news again."""
        ids = {self.finding(id, month).id}
        with locked(self._dismissed_file.with_suffix(".lock")):
            kept = self._dismissed() - ids if restore else self._dismissed() | ids
            write_json(self._dismissed_file, {"ids": sorted(kept)}, DISMISSED_VERSION)

    def ask(self, id: str, month: str | None = None) -> str:
        """Start a question from a finding's terms, and return its name. No report is labelled."""
        finding = self.finding(id, month)
        name = ", ".join(finding.terms[:2])[:MAX_NAME_CHARACTERS]
        screening = self.collection.screen(name)
        if not screening.sentence:
            # A problem code or a device's name may be in no text, so the example speaks for it.
            has_words = finding.kind in ("harm", "failure", "word")
            screening.start_from(" ".join(finding.terms if has_words else [*finding.terms, finding.example]))
        return screening.question

    def _dismissed(self) -> set[str]:
        file = self._dismissed_file
        return set(read_json(file, DISMISSED_VERSION)["ids"]) if file.exists() else set()

    def _analysis(self, month: str) -> Analysis:
        stored = self.collection.build.open(BriefFolder)
        inputs = inputs_digest(self.collection.matcher.fields.makers.read(), term_files())
        if (stored.facts.month, stored.facts.inputs) == (month, inputs):
            return stored.read()
        return self._computed(stored.folder, month, inputs)

    @cached(LRUCache(16), key=lambda self, *key: key, condition=Condition())
    def _computed(self, stage: Path, month: str, inputs: str) -> Analysis:
        """`stage` and `inputs` only tell when a remembered analysis is out of date."""
        matcher, groups = self.collection.matcher, self.collection.build.open(ReportGroups).column("group")
        return analyse(
            matcher.reports, groups, self.calendar.window(month), matcher.fields.makers.read(), term_files()
        )

    def _arrivals(self, month: str) -> list[Arrivals]:
        collection = self.collection
        revised = collection.features.rows_of(collection.build.open(BriefFolder).revised_in(month))
        new, changed = (
            self._by_type(rows) for rows in (self.calendar.rows(month), np.sort(revised[revised >= 0]))
        )
        types = sorted({*new, *changed}, key=lambda name: (name == "All", name))
        return [Arrivals(name, *new.get(name, (0, 0)), *changed.get(name, (0, 0))) for name in types]

    def _by_type(self, rows: np.ndarray) -> dict[str, tuple[int, int]]:
        counted = count_by(self.collection, rows, ["event"], UNMARKED).to_pylist() if len(rows) else []
        by_type = {row["event"] or "Unknown": (row["reports"], row["events"]) for row in counted}
        return by_type | {"All": (len(rows), count_events(self.collection, rows))}

    def _likeliest(self, question: str, month: str) -> list[LikelyReport] | None:
        """One report for each wording. None if the question has nothing to learn from yet."""
        collection = self.collection
        try:
            ranked = collection.rank(question=question, subset=f"month:{month}", top=40 * LIKELIEST)
        except UserError:
            return None
        rows = collection.features.rows_of(ranked["report_id"].to_pylist())
        firsts = np.sort(np.unique(collection.features.groups[rows], return_index=True)[1])
        shown = collection.matcher.reports.take(
            rows[firsts[:LIKELIEST]], "report_id", "event_type", "brand", "description"
        )
        return [
            LikelyReport(id, event_type, brand, passage(text or "", 0, 90))
            for id, event_type, brand, text in zip(*shown.to_pydict().values(), strict=True)
        ]
