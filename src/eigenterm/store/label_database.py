"""The tables of `labels.sqlite`, and the names that its rows carry."""

import sqlite3
from contextlib import AbstractContextManager

from eigenterm.core.errors import UserError
from eigenterm.store.database import database_exists, open_database
from eigenterm.store.votes import name_key

DEFAULT_QUESTION = "default"
UNNAMED = "unnamed"  # the reviewer of a label that was given without a name
MAX_NAME_CHARACTERS = 200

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
    """,
    # A decision's reviewer made it. A label's reviewer holds that view: an import may bring a colleague's.
    # A remark is a tag, a note or a marked word. One that came with an import is undone with it.
    """
    ALTER TABLE decisions RENAME TO label_decisions;
    ALTER TABLE label_decisions ADD reviewer TEXT NOT NULL DEFAULT 'unnamed';
    CREATE TABLE label_log (
        decision INTEGER NOT NULL REFERENCES label_decisions, report_id TEXT NOT NULL, label TEXT NOT NULL,
        text_hash INTEGER, reviewer TEXT NOT NULL, PRIMARY KEY (decision, report_id, reviewer)) WITHOUT ROWID;
    INSERT INTO label_log SELECT *, 'unnamed' FROM labels;
    DROP TABLE labels;
    CREATE TABLE remark_log (
        id INTEGER PRIMARY KEY, question INTEGER NOT NULL REFERENCES questions,
        decision INTEGER REFERENCES label_decisions, made_at TEXT NOT NULL, kind TEXT NOT NULL,
        report_id TEXT, text TEXT NOT NULL, value INTEGER NOT NULL, reviewer TEXT NOT NULL);
    CREATE INDEX remarks_by_question ON remark_log (question);
    CREATE TABLE samples (
        id INTEGER PRIMARY KEY, question INTEGER NOT NULL REFERENCES questions, drawn_at TEXT NOT NULL,
        sample TEXT NOT NULL);
    CREATE TABLE dealt_cards (
        collection TEXT NOT NULL, question TEXT NOT NULL, reviewer TEXT NOT NULL, report_id TEXT NOT NULL,
        expires REAL NOT NULL)
    """,
]


def open_labels() -> AbstractContextManager[sqlite3.Connection]:
    return open_database("labels", MIGRATIONS)


def has_labels() -> bool:
    return database_exists("labels")


def tidy_name(name: str | None, of: str) -> str:
    name = " ".join((name or "").split())
    if len(name) > MAX_NAME_CHARACTERS:
        raise UserError(f"The name of {of} may have at most {MAX_NAME_CHARACTERS} characters.")
    return name


def question_name(name: str | None) -> str:
    return tidy_name(name, "a question") or DEFAULT_QUESTION


def reviewer_name(name: str | None) -> str:
    return tidy_name(name, "a reviewer") or UNNAMED


def is_default(question: str | None) -> bool:
    return name_key(question_name(question)) == DEFAULT_QUESTION


def all_questions() -> list[tuple[str, str]]:
    """The collection and name of each stored question, oldest first."""
    if not has_labels():
        return []
    with open_labels() as database:
        return [tuple(row) for row in database.execute("SELECT collection, name FROM questions ORDER BY id")]


def questions(collection: str) -> list[str]:
    return [name for owner, name in all_questions() if owner == collection]
