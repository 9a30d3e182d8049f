"""Curators' decisions. They belong to a family of editions, and no build touches them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

from eigenterm.store.database import database_exists, now, open_database
from eigenterm.text.same_phrase import PhraseMap, are_same_phrase

Action = Literal["alias", "prefer", "veto"]
ACTIONS: tuple[Action, ...] = ("alias", "prefer", "veto")
COLUMNS = ("action", "phrase", "concept_id", "note", "decided_at", "state", "current_id", "name")  # as listed
MIGRATIONS = (
    """CREATE TABLE decisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, family TEXT NOT NULL, action TEXT NOT NULL,
        phrase TEXT NOT NULL, concept_id TEXT NOT NULL, note TEXT NOT NULL, decided_at TEXT NOT NULL,
        withdrawn_at TEXT);
    CREATE INDEX decisions_by_family ON decisions (family)""",
    # `sql` shows every stored table under its own name, and labels have decisions too.
    """ALTER TABLE decisions RENAME TO phrase_decisions;
    ALTER TABLE phrase_decisions ADD COLUMN replaced_by INTEGER""",
)
_INSERT = "INSERT INTO phrase_decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, NULL) RETURNING id"


class PhraseDecision(NamedTuple):
    """alias: the phrase means the concept. prefer: it is the concept's name. veto: it does not mean it."""

    action: Action
    phrase: str
    concept_id: str
    note: str = ""
    decided_at: str = ""

    def __str__(self) -> str:
        verb = {"alias": "means", "prefer": "is the name of", "veto": "never means"}[self.action]
        return f"“{self.phrase}” {verb} {self.concept_id}"


class Recorded(NamedTuple):
    id: int
    is_new: bool  # False if the very same decision stood already
    replaced: list[PhraseDecision]


class _Standing:
    """The decisions in force, by what they settle."""

    def __init__(self, decisions: dict[int, PhraseDecision]) -> None:
        self.by_id: dict[int, PhraseDecision] = {}
        self._by_phrase: PhraseMap[int] = PhraseMap()
        self._names: dict[str, list[int]] = defaultdict(list)
        for id, decision in decisions.items():
            self.add(id, decision)

    def add(self, id: int, decision: PhraseDecision) -> None:
        self.by_id[id] = decision
        if decision.action == "prefer":
            self._names[decision.concept_id].append(id)
        else:
            self._by_phrase.add(decision.phrase, id)

    def rivals(self, new: PhraseDecision) -> list[int]:
        """A concept has one name, a phrase has one alias, and a phrase and a concept have one verdict."""
        if new.action == "prefer":
            return [id for id in self._names[new.concept_id] if id in self.by_id]
        return [
            id
            for id in self._by_phrase.find(new.phrase)
            if (old := self.by_id.get(id))
            and (old.concept_id == new.concept_id or old.action == new.action == "alias")
        ]


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return open_database("curation", MIGRATIONS)


def _select(
    database: sqlite3.Connection, family: str, condition: str = "withdrawn_at IS NULL"
) -> dict[int, PhraseDecision]:
    rows = database.execute(
        f"SELECT id, {', '.join(PhraseDecision._fields)} FROM phrase_decisions"
        f" WHERE family = ? AND {condition} ORDER BY id",
        [family],
    )
    return {row[0]: PhraseDecision(*row[1:]) for row in rows}


def _withdraw(database: sqlite3.Connection, ids: Iterable[int], replaced_by: int | None = None) -> None:
    query = "UPDATE phrase_decisions SET withdrawn_at = ?, replaced_by = ? WHERE id = ?"
    database.executemany(query, [(now(), replaced_by, id) for id in ids])


def decisions_by_id(family: str) -> dict[int, PhraseDecision]:
    """The decisions in force, oldest first."""
    if not database_exists("curation"):
        return {}
    with _open() as database:
        return _select(database, family)


def decisions(family: str) -> list[PhraseDecision]:
    return list(decisions_by_id(family).values())


def revision(family: str) -> tuple[int, ...]:
    """A value that changes whenever the family's decisions do."""
    if not database_exists("curation"):
        return (0, 0)
    with _open() as database:
        query = "SELECT count(*), total(id) FROM phrase_decisions WHERE family = ? AND withdrawn_at IS NULL"
        return tuple(database.execute(query, [family]).fetchone())


def record(family: str, new: Sequence[PhraseDecision]) -> list[Recorded]:
    """Store all of the decisions or none. Those that they replace are kept, marked as withdrawn."""
    recorded = []
    with _open() as database:
        database.execute("BEGIN IMMEDIATE")
        standing = _Standing(_select(database, family))
        for decision in new:
            rivals = standing.rivals(decision)
            if same := [id for id in rivals if standing.by_id[id][:4] == decision[:4]]:
                recorded.append(Recorded(same[0], False, []))
                continue
            id = database.execute(_INSERT, [family, *decision[:4], decision.decided_at or now()]).fetchone()[
                0
            ]
            _withdraw(database, rivals, replaced_by=id)
            recorded.append(Recorded(id, True, [standing.by_id.pop(rival) for rival in rivals]))
            standing.add(id, decision)
    return recorded


def withdraw(family: str, phrase: str, concept_id: str | None = None, action: Action | None = None) -> int:
    """Withdraw the decisions on a phrase, or only those on one concept or of one kind. Returns how many."""
    with _open() as database:
        database.execute("BEGIN IMMEDIATE")
        ids = [
            id
            for id, decision in _select(database, family).items()
            if concept_id in (None, decision.concept_id)
            and action in (None, decision.action)
            and are_same_phrase(decision.phrase, phrase)
        ]
        _withdraw(database, ids)
    return len(ids)


def take_back(family: str, id: int) -> tuple[PhraseDecision | None, list[PhraseDecision]]:
    """Withdraw one decision and restore those that it replaced. Returns both; None if it no longer stood."""
    with _open() as database:
        database.execute("BEGIN IMMEDIATE")
        in_force = _select(database, family)
        if (taken := in_force.pop(id, None)) is None:
            return None, []
        _withdraw(database, [id])
        standing = _Standing(in_force)
        replaced = _select(database, family, f"replaced_by = {id:d}")
        restored = {old: decision for old, decision in replaced.items() if not standing.rivals(decision)}
        query = "UPDATE phrase_decisions SET withdrawn_at = NULL, replaced_by = NULL WHERE id = ?"
        database.executemany(query, [(old,) for old in restored])
    return taken, list(restored.values())
