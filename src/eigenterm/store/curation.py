"""Curators' decisions. They belong to a family of editions, and no build touches them."""

import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

from eigenterm.store.database import database_exists, now, open_database
from eigenterm.text.normal import phrase_key

Action = Literal["alias", "prefer", "veto"]
ACTIONS: tuple[Action, ...] = ("alias", "prefer", "veto")
COLUMNS = ("action", "phrase", "concept_id", "note", "decided_at", "state", "current_id", "name")  # as listed
MIGRATIONS = (
    """CREATE TABLE decisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, family TEXT NOT NULL, action TEXT NOT NULL,
        phrase TEXT NOT NULL, concept_id TEXT NOT NULL, note TEXT NOT NULL, decided_at TEXT NOT NULL,
        withdrawn_at TEXT);
    CREATE INDEX decisions_by_family ON decisions (family)""",
)
_INSERT = "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL) RETURNING id"


class PhraseDecision(NamedTuple):
    """alias: the phrase means the concept. prefer: it is the concept's name. veto: it does not mean it."""

    action: Action
    phrase: str
    concept_id: str
    note: str = ""
    decided_at: str = ""


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return open_database("curation", MIGRATIONS)


def _standing(database: sqlite3.Connection, family: str) -> dict[int, PhraseDecision]:
    rows = database.execute(
        f"SELECT id, {', '.join(PhraseDecision._fields)} FROM decisions"
        " WHERE family = ? AND withdrawn_at IS NULL ORDER BY id",
        [family],
    )
    return {row[0]: PhraseDecision(*row[1:]) for row in rows}


def _subjects(decision: PhraseDecision) -> list[tuple[str, ...]]:
    """What a decision settles. A later decision on any of these replaces it."""
    key = phrase_key(decision.phrase)
    if decision.action == "prefer":
        return [("name of", decision.concept_id)]
    pair = ("link", key, decision.concept_id)
    return [pair, ("meaning of", key)] if decision.action == "alias" else [pair]


def _withdraw(database: sqlite3.Connection, ids: Sequence[int]) -> None:
    database.executemany("UPDATE decisions SET withdrawn_at = ? WHERE id = ?", [(now(), id) for id in ids])


def decisions(family: str) -> list[PhraseDecision]:
    """The decisions in force, oldest first."""
    if not database_exists("curation"):
        return []
    with _open() as database:
        return list(_standing(database, family).values())


def revision(family: str) -> tuple[int, ...]:
    """A value that changes whenever the family's decisions do."""
    if not database_exists("curation"):
        return (0, 0)
    with _open() as database:
        query = "SELECT count(*), count(withdrawn_at) FROM decisions WHERE family = ?"
        return tuple(database.execute(query, [family]).fetchone())


def record(family: str, new: Sequence[PhraseDecision]) -> None:
    """Store all of the decisions or none. Those that they replace are kept, marked as withdrawn."""
    with _open() as database:
        database.execute("BEGIN IMMEDIATE")
        standing = _standing(database, family)
        settled = {subject: id for id, decision in standing.items() for subject in _subjects(decision)}
        for decision in new:
            subjects = _subjects(decision)
            replaced = {settled[subject] for subject in subjects if settled.get(subject) in standing}
            if any(standing[id][:4] == decision[:4] for id in replaced):
                continue
            _withdraw(database, sorted(replaced))
            for id in replaced:
                del standing[id]
            row = [family, *decision[:4], decision.decided_at or now()]
            id = database.execute(_INSERT, row).fetchone()[0]
            standing[id] = decision
            settled.update(dict.fromkeys(subjects, id))


def withdraw(family: str, phrase: str, concept_id: str | None = None, action: Action | None = None) -> int:
    """Withdraw the decisions on a phrase, or only those on one concept or of one kind. Returns how many."""
    key = phrase_key(phrase)
    with _open() as database:
        database.execute("BEGIN IMMEDIATE")
        ids = [
            id
            for id, decision in _standing(database, family).items()
            if phrase_key(decision.phrase) == key
            and concept_id in (None, decision.concept_id)
            and action in (None, decision.action)
        ]
        _withdraw(database, ids)
    return len(ids)
