"""Analysts' labels, tags and notes. They cannot be rebuilt, so they are a log, apart from any build."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from eigenterm.core.errors import UserError
from eigenterm.store.database import now
from eigenterm.store.label_database import UNNAMED, has_labels, open_labels, question_name
from eigenterm.store.remarks import Remark, Remarks
from eigenterm.store.votes import Vote, is_disputed, name_key, standing

SETTLED = "settled"  # the `how` of a decision that ends a disagreement


class LabelDecision(NamedTuple):
    """One act of a reviewer's: a label on a card and its duplicates, or the import of a file."""

    id: int
    report_id: str | None  # the report that was shown; None for an import
    label: str | None  # of an import, `interesting` if any of its labels is
    how: str  # why the report was shown
    model: str
    contents: str  # a digest of the collection's reports at the time
    unread: int  # cards left before this one was read
    reports: int  # how many it labelled
    decided_at: str
    undone_at: str | None
    reviewer: str


class NewLabel(NamedTuple):
    report_id: str
    label: str
    text_hash: int | None
    reviewer: str


@dataclass(frozen=True)
class Snapshot:
    revision: int = 0
    sentence: str = ""
    decisions: list[LabelDecision] = field(default_factory=list)  # oldest first, the undone ones too
    votes: dict[str, tuple[Vote, ...]] = field(default_factory=dict)  # by report, oldest first
    labels: dict[str, Vote] = field(default_factory=dict)  # the vote that stands on each report
    disputed: frozenset[str] = frozenset()
    remarks: Remarks = field(default_factory=Remarks)
    sample: str | None = None  # the latest one drawn for an estimate, as JSON


_DECISIONS = f"SELECT {', '.join(LabelDecision._fields)} FROM label_decisions WHERE question = ?"
_VOTES = f"""
    SELECT log.report_id, log.label, text_hash, id, log.reviewer,
           nullif(made.report_id, log.report_id), how = '{SETTLED}'
    FROM label_decisions AS made JOIN label_log AS log ON decision = id
    WHERE question = ? AND id > ? AND undone_at IS NULL ORDER BY id"""
_REMARKS = """
    SELECT log.id, kind, log.report_id, text, value, log.reviewer
    FROM remark_log AS log LEFT JOIN label_decisions AS made ON decision = made.id
    WHERE log.question = ? AND log.id > ? AND undone_at IS NULL ORDER BY log.id"""
_SAMPLE = "SELECT sample, max(id) FROM samples WHERE question = ?"


class LabelLog:
    """The decisions on one question about one collection. Any number of threads and processes may use it."""

    def __init__(self, collection: str, question: str | None = None) -> None:
        self.collection, self.question = collection, question_name(question)

    def read(self, known: Snapshot | None = None) -> Snapshot:
        """The present state, which is `known` itself if nothing has changed since."""
        known = known or Snapshot()
        if not has_labels():
            return known
        with open_labels() as database:
            database.row_factory = None
            database.execute("BEGIN")
            question, revision, sentence = self._find(database) or (None, 0, "")
            if known.revision == revision:
                return known
            made = database.execute(f"{_DECISIONS} ORDER BY id", [question])
            decisions = list(map(LabelDecision._make, made))
            # Unless something was undone, what was read before still stands.
            before = known if known.decisions == decisions[: len(known.decisions)] else Snapshot()
            last_decision = before.decisions[-1].id if before.decisions else 0
            cast: dict[str, tuple[Vote, ...]] = {}
            for report_id, *vote in database.execute(_VOTES, [question, last_decision]):
                cast[report_id] = (*(cast.get(report_id) or before.votes.get(report_id, ())), Vote(*vote))
            remarks = database.execute(_REMARKS, [question, before.remarks.last_id]).fetchall()
            sample = database.execute(_SAMPLE, [question]).fetchone()[0]
        return Snapshot(
            revision,
            sentence,
            decisions,
            votes=before.votes | cast,
            labels=before.labels | {report_id: standing(votes) for report_id, votes in cast.items()},
            disputed=before.disputed.difference(cast) | {id for id in cast if is_disputed(cast[id])},
            remarks=before.remarks.after((number, Remark(*fields)) for number, *fields in remarks),
            sample=sample,
        )

    def record(
        self,
        labels: Sequence[NewLabel],
        *,
        shown: str | None,
        how: str,
        reviewer: str = UNNAMED,
        remarks: Iterable[Remark] = (),
        model: str = "",
        contents: str = "",
        unread: int = 0,
    ) -> LabelDecision:
        """Store labels as one decision. It is on disk when this returns."""
        said = min((new.label for new in labels), default=None)  # `interesting` sorts first
        fields = (shown, said, how, model, contents, unread, len(labels), now(), None, reviewer)
        with self._change() as (database, question):
            marks = ", ".join("?" * len(fields))
            number = database.execute(
                f"INSERT INTO label_decisions VALUES (NULL, ?, {marks}) RETURNING id", (question, *fields)
            ).fetchone()[0]
            rows = ((number, *new) for new in labels)
            database.executemany("INSERT INTO label_log VALUES (?, ?, ?, ?, ?)", rows)
            _insert_remarks(database, question, number, remarks)
        return LabelDecision(number, *fields)

    def undo(self, decision_id: int, reviewer: str = UNNAMED) -> LabelDecision | None:
        """Take back a decision of the reviewer's own, or of nobody's. What it replaced stands again."""
        with self._change() as (database, question):
            row = database.execute(
                f"{_DECISIONS} AND undone_at IS NULL AND id = ?", [question, decision_id]
            ).fetchone()
            if row is None:
                return None
            undone = LabelDecision._make(row)._replace(undone_at=now())
            if not may_undo(undone, reviewer):
                raise UserError("That decision is another reviewer's, and only they can take it back.")
            database.execute(
                "UPDATE label_decisions SET undone_at = ? WHERE id = ?", [undone.undone_at, undone.id]
            )
        return undone

    def remark(self, remarks: Sequence[Remark]) -> None:
        if remarks:
            with self._change() as (database, question):
                _insert_remarks(database, question, None, remarks)

    def set_sentence(self, sentence: str) -> None:
        with self._change() as (database, question):
            database.execute("UPDATE questions SET sentence = ? WHERE id = ?", [sentence, question])

    def set_sample(self, sample: str) -> None:
        with self._change() as (database, question):
            database.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?)", [question, now(), sample])

    def _find(self, database: sqlite3.Connection) -> tuple[int, int, str] | None:
        """The question's id, revision and sentence. Of two stored spellings, the exact one wins."""
        rows = database.execute(
            "SELECT name, id, revision, sentence FROM questions WHERE collection = ? ORDER BY name != ?, id",
            [self.collection, self.question],
        )
        return next((tuple(row)[1:] for row in rows if name_key(row[0]) == name_key(self.question)), None)

    @contextmanager
    def _change(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        with open_labels() as database:
            database.execute("BEGIN IMMEDIATE")
            if found := self._find(database):
                question = found[0]
            else:
                insert = "INSERT INTO questions (collection, name) VALUES (?, ?) RETURNING id"
                question = database.execute(insert, [self.collection, self.question]).fetchone()[0]
            database.execute("UPDATE questions SET revision = revision + 1 WHERE id = ?", [question])
            yield database, question


def may_undo(decision: LabelDecision, reviewer: str) -> bool:
    return name_key(decision.reviewer) in (name_key(reviewer), UNNAMED)


def _insert_remarks(
    database: sqlite3.Connection, question: int, decision: int | None, remarks: Iterable[Remark]
) -> None:
    origin = (question, decision, now())
    rows = ((*origin, *remark) for remark in remarks)
    database.executemany("INSERT INTO remark_log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
