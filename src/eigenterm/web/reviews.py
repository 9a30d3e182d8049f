"""Uploaded sheets of phrases under review. They are held in memory only; the decisions are what lasts."""

import secrets
from collections import Counter
from threading import Lock

from eigenterm.core.errors import UserError
from eigenterm.sources.phrases import Phrases
from eigenterm.store import curation
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.results import LinkResult
from eigenterm.text.normal import phrase_key
from eigenterm.web.limits import SHEET_ROWS

CANDIDATES = 5

PhraseInContext = tuple[str, str]


class Review:
    """A sheet, with an answer for each distinct question. A decision relinks only what it touches."""

    def __init__(self, file_name: str, sheet: Phrases, linker: Linker) -> None:
        if len(sheet.rows) > SHEET_ROWS:
            raise UserError(
                f"{file_name} has {len(sheet.rows):,} rows, over the workbench's limit of {SHEET_ROWS:,}. "
                "`eigenterm link --file` takes any number."
            )
        self.id = secrets.token_hex(8)
        self.file_name, self.sheet, self.build = file_name, sheet, linker.build
        self.questions = list(zip(sheet.phrases, sheet.contexts or [""] * len(sheet.rows), strict=True))
        self._row_counts = Counter(self.questions)
        self._answers: dict[PhraseInContext, LinkResult] = {}
        self._decisions: set[curation.PhraseDecision] = set()
        self._lock = Lock()
        self.refresh(linker)

    def refresh(self, linker: Linker) -> None:
        with self._lock:
            decisions = set(curation.decisions(linker.build.family))
            if linker.build != self.build or not self._answers:
                stale = list(self._row_counts)
            else:
                stale = self._touched_by(decisions ^ self._decisions)
            found = linker.link(
                [phrase for phrase, _ in stale], [context for _, context in stale], CANDIDATES
            )
            self._answers = self._answers | dict(zip(stale, found, strict=True))
            self.build, self._decisions = linker.build, decisions

    def _touched_by(self, decisions: set[curation.PhraseDecision]) -> list[PhraseInContext]:
        keys = {phrase_key(decision.phrase) for decision in decisions}
        renamed = {decision.concept_id for decision in decisions if decision.action == "prefer"}
        return [
            question
            for question, answer in (self._answers.items() if decisions else ())
            for part in (answer, *answer.parts)
            if phrase_key(part.phrase) in keys
            or phrase_key(part.read_as) in keys
            or any(match.concept_id in renamed for match in part.matches)
        ]

    def status_counts(self) -> Counter[str]:
        """In rows. A blank row needs no review, so it counts apart."""
        counts: Counter[str] = Counter()
        for question, rows in self._row_counts.items():
            counts[self._answers[question].status if question[0] else "blank"] += rows
        return counts

    def with_status(self, statuses: tuple[str, ...]) -> list[tuple[PhraseInContext, int, LinkResult]]:
        """Each question with its number of rows and its answer, the commonest first."""
        return [
            (question, rows, answer)
            for question, rows in self._row_counts.most_common()
            if question[0] and (answer := self._answers[question]).status in statuses
        ]
