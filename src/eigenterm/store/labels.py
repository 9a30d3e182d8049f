"""Analysts' labels. They cannot be rebuilt, so they are a log in SQLite, apart from any build."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from eigenterm.core.errors import UserError
from eigenterm.store.database import open_database

DEFAULT_QUESTION = "default"
MAX_QUESTION_CHARACTERS = 200

MIGRATIONS = [
    """
    CREATE TABLE questions (
        id INTEGER PRIMARY KEY, collection TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE,
        sentence TEXT NOT NULL DEFAULT '', revision INTEGER NOT NULL DEFAULT 0, UNIQUE (collection, name));
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, question INTEGER NOT NULL REFERENCES questions, report_id TEXT,
        label TEXT, how TEXT NOT NULL, model TEXT NOT NULL, contents TEXT NOT NULL, unread INTEGER NOT NULL,
        reports INTEGER NOT NULL, decided_at TEXT NOT NULL, undone_at TEXT);
    CREATE INDEX decisions_by_question ON decisions (question);
    CREATE TABLE labels (
        decision INTEGER NOT NULL REFERENCES decisions, report_id TEXT NOT NULL, label TEXT NOT NULL,
        text_hash INTEGER, PRIMARY KEY (decision, report_id)) WITHOUT ROWID
    """
]


class LabelDecision(NamedTuple):
    """One act of an analyst's: a label on a card and its duplicates, or the import of a file."""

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


class StoredLabel(NamedTuple):
    label: str
    text_hash: int | None  # None if the collection lacked the report
    decision: int


@dataclass(frozen=True)
class Snapshot:
    revision: int
    sentence: str
    decisions: list[LabelDecision]  # oldest first, the undone ones too
    labels: dict[str, StoredLabel]  # each report's latest label that stands


_DECISIONS = f"SELECT {', '.join(LabelDecision._fields)} FROM decisions WHERE question = ?"


def question_name(name: str | None) -> str:
    name = " ".join((name or "").split()) or DEFAULT_QUESTION
    if len(name) > MAX_QUESTION_CHARACTERS:
        raise UserError(f"A question's name may have at most {MAX_QUESTION_CHARACTERS} characters.")
    return name


def is_default(question: str | None) -> bool:
    return question_name(question).lower() == DEFAULT_QUESTION


def questions(collection: str) -> list[str]:
    with open_database("labels", MIGRATIONS) as database:
        found = database.execute("SELECT name FROM questions WHERE collection = ? ORDER BY id", [collection])
        return [name for (name,) in found]


class LabelLog:
    """The decisions on one question about one collection. Any number of threads and processes may use it."""

    def __init__(self, collection: str, question: str | None = None) -> None:
        self._key = (collection, question_name(question))

    def read(self, known: Snapshot | None = None) -> Snapshot:
        """The present state, which is `known` itself if nothing has changed since."""
        with open_database("labels", MIGRATIONS) as database:
            database.row_factory = None
            database.execute("BEGIN")
            question, revision, sentence = database.execute(
                "SELECT id, revision, sentence FROM questions WHERE collection = ? AND name = ?", self._key
            ).fetchone() or (None, 0, "")
            if known and known.revision == revision:
                return known
            made = database.execute(f"{_DECISIONS} ORDER BY id", [question])
            decisions = list(map(LabelDecision._make, made))
            # Unless something was undone, the labels read before still stand.
            before = known.decisions if known and known.decisions == decisions[: len(known.decisions)] else []
            rows = database.execute(
                """SELECT labels.report_id, labels.label, text_hash, id
                   FROM decisions JOIN labels ON decision = id
                   WHERE question = ? AND id > ? AND undone_at IS NULL ORDER BY id""",
                [question, before[-1].id if before else 0],
            )
            labels = {row[0]: StoredLabel._make(row[1:]) for row in rows}
        return Snapshot(revision, sentence, decisions, known.labels | labels if known and before else labels)

    def record(
        self,
        labels: Sequence[tuple[str, str, int | None]],
        *,
        shown: str | None,
        how: str,
        model: str = "",
        contents: str = "",
        unread: int = 0,
    ) -> LabelDecision:
        """Store (report id, label, text hash) rows as one decision. It is on disk when this returns."""
        said = min((label for _, label, _ in labels), default=None)  # `interesting` sorts first
        fields = (shown, said, how, model, contents, unread, len(labels), _now(), None)
        with self._change() as (database, question):
            marks = ", ".join("?" * len(fields))
            number = database.execute(
                f"INSERT INTO decisions VALUES (NULL, ?, {marks}) RETURNING id", (question, *fields)
            ).fetchone()[0]
            database.executemany("INSERT INTO labels VALUES (?, ?, ?, ?)", ((number, *row) for row in labels))
        return LabelDecision(number, *fields)

    def undo(self, decision_id: int | None = None) -> LabelDecision | None:
        """Take back a decision, or the latest. Any label that it replaced stands again."""
        with self._change() as (database, question):
            row = database.execute(
                f"{_DECISIONS} AND undone_at IS NULL AND id = coalesce(?, id) ORDER BY id DESC LIMIT 1",
                [question, decision_id],
            ).fetchone()
            if row is None:
                return None
            undone = LabelDecision._make(row)._replace(undone_at=_now())
            database.execute("UPDATE decisions SET undone_at = ? WHERE id = ?", [undone.undone_at, undone.id])
        return undone

    def set_sentence(self, sentence: str) -> None:
        with self._change() as (database, question):
            database.execute("UPDATE questions SET sentence = ? WHERE id = ?", [sentence, question])

    @contextmanager
    def _change(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        with open_database("labels", MIGRATIONS) as database:
            database.execute("BEGIN IMMEDIATE")
            question = database.execute(
                """INSERT INTO questions (collection, name, revision) VALUES (?, ?, 1)
                   ON CONFLICT DO UPDATE SET revision = revision + 1 RETURNING id""",
                self._key,
            ).fetchone()[0]
            yield database, question


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
