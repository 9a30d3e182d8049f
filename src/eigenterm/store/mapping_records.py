"""What a mapping project stores, and the tables that hold it.

Decisions, steps and the log are only ever added to. A row points at the decision that stands, and each move
of that pointer is a line of the log, so undoing a step is moving the pointers back.
"""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

State = Literal["unreviewed", "approved", "flagged", "no_concept"]
Relation = Literal["equivalent", "broader", "narrower", "related"]  # the concept is ... than the phrase
STATES: tuple[State, ...] = get_args(State)
RELATIONS: tuple[Relation, ...] = get_args(Relation)
SETTLED: tuple[State, ...] = ("approved", "no_concept")

DATABASE = "mapping"
MIGRATIONS = (
    """CREATE TABLE mapping_projects (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, family TEXT NOT NULL,
        edition TEXT NOT NULL, experiment TEXT NOT NULL, layout TEXT NOT NULL, created_at TEXT NOT NULL,
        current_when_chosen TEXT NOT NULL);
    CREATE TABLE mapping_rows (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project_id INTEGER NOT NULL, number INTEGER NOT NULL,
        rank INTEGER NOT NULL, code TEXT NOT NULL, phrase TEXT NOT NULL, phrase_key TEXT NOT NULL,
        frequency INTEGER, read_as TEXT NOT NULL DEFAULT '', linked_ids TEXT NOT NULL DEFAULT '',
        linked_status TEXT NOT NULL DEFAULT '', suggested_status TEXT NOT NULL DEFAULT '',
        suggested_words TEXT NOT NULL DEFAULT '', decision_id INTEGER NOT NULL DEFAULT 0,
        state TEXT NOT NULL DEFAULT 'unreviewed', decided_words TEXT NOT NULL DEFAULT '');
    CREATE INDEX mapping_rows_by_rank ON mapping_rows (project_id, rank);
    CREATE INDEX mapping_rows_by_code ON mapping_rows (project_id, code);
    CREATE INDEX mapping_rows_by_phrase ON mapping_rows (project_id, phrase_key);
    CREATE INDEX mapping_rows_by_state ON mapping_rows (project_id, state, suggested_status, frequency);
    CREATE TABLE mapping_cells (row_id INTEGER PRIMARY KEY, context TEXT NOT NULL, cells TEXT NOT NULL);
    CREATE TABLE mapping_decisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project_id INTEGER NOT NULL,
        concept_ids TEXT NOT NULL, words TEXT NOT NULL,
        state TEXT NOT NULL, targets TEXT NOT NULL, comment TEXT NOT NULL, assigned_to TEXT NOT NULL,
        reviewer TEXT NOT NULL, decided_at TEXT NOT NULL, edition TEXT NOT NULL, file_lines TEXT NOT NULL);
    CREATE TABLE mapping_steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project_id INTEGER NOT NULL, action TEXT NOT NULL,
        reviewer TEXT NOT NULL, made_at TEXT NOT NULL, undoes INTEGER, details TEXT NOT NULL);
    CREATE INDEX mapping_steps_by_action ON mapping_steps (project_id, action);
    CREATE TABLE mapping_log (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project_id INTEGER NOT NULL, step_id INTEGER NOT NULL,
        row_id INTEGER NOT NULL, old_decision_id INTEGER NOT NULL, new_decision_id INTEGER NOT NULL);
    CREATE INDEX mapping_log_by_step ON mapping_log (step_id);
    CREATE INDEX mapping_log_by_row ON mapping_log (row_id);
    CREATE VIEW mappings AS
        SELECT p.name AS project, p.edition, r.code, r.phrase, r.frequency, r.state,
            json_extract(t.value, '$.concept_id') AS concept_id, json_extract(t.value, '$.name') AS name,
            json_extract(t.value, '$.relation') AS relation,
            json_extract(t.value, '$.assertions') AS assertions, d.comment, d.reviewer, d.decided_at
        FROM mapping_rows r JOIN mapping_projects p ON p.id = r.project_id
        LEFT JOIN mapping_decisions d ON d.id = r.decision_id
        LEFT JOIN json_each(iif(r.state = 'approved', d.targets, '[]')) t
        ORDER BY p.name, r.number""",
)


class Target(NamedTuple):
    """One of the concepts that a row maps to."""

    concept_id: str
    name: str = ""
    relation: Relation = "equivalent"
    assertions: tuple[str, ...] = ()  # such as negated or historical
    role: str = ""  # Usagi's mapping type, such as MAPS_TO_VALUE, where it is not the plain MAPS_TO


class RowDecision(NamedTuple):
    """The targets of a flagged or unreviewed row are only proposed."""

    state: State
    targets: tuple[Target, ...] = ()
    comment: str = ""
    assigned_to: str = ""
    reviewer: str = ""
    decided_at: str = ""
    edition: str = ""
    # The lines of the Usagi or SSSOM file that it came from, to write back as they were.
    file_lines: tuple[dict[str, str], ...] = ()

    def to_columns(self) -> tuple[str, ...]:
        targets = json.dumps([target._asdict() for target in self.targets], ensure_ascii=False)
        return self.state, targets, *self[2:-1], json.dumps(self.file_lines, ensure_ascii=False)

    @classmethod
    def from_columns(cls, columns: "Mapping[str, Any] | sqlite3.Row") -> "RowDecision":
        texts = [columns[name] for name in cls._fields[2:-1]]
        lines = tuple(json.loads(columns["file_lines"]))
        return cls._make((columns["state"], parse_targets(columns["targets"]), *texts, lines))


@dataclass(slots=True)
class SourceRow:
    """A row of the user's list. It has an id once it is stored."""

    code: str
    phrase: str
    context: str = ""
    frequency: int | None = None
    cells: dict[str, str] = field(default_factory=dict)  # all of the user's columns
    decision: RowDecision | None = None
    id: int = 0
    number: int = 0  # its place in the list, from 1
    rank: int = 0  # its place with the commonest first
    decision_id: int = 0  # what a reviewer saw, to tell whether a colleague has decided since

    @property
    def state(self) -> State:
        return self.decision.state if self.decision else "unreviewed"


@dataclass(frozen=True)
class Layout:
    """How the user's file was laid out, to read a longer list alike and to write it back."""

    columns: list[str]
    phrase_column: str
    code_column: str | None = None
    frequency_column: str | None = None
    context_column: str | None = None
    format: str = "table"  # or usagi, or sssom
    metadata: dict[str, Any] = field(default_factory=dict)  # an SSSOM file's header


class ProjectRecord(NamedTuple):
    id: int
    name: str
    family: str
    edition: str
    experiment: str
    layout: Layout
    created_at: str
    current_when_chosen: str  # the family's current edition when the project was put on its own


class Step(NamedTuple):
    """What one command or key did, to any number of rows."""

    id: int
    action: str  # import, decide, undo, extend (to a longer list) or update (to another edition)
    reviewer: str
    made_at: str
    undoes: int | None
    details: dict[str, Any]


class RowLinks(NamedTuple):
    """What the linker last made of a row: kept to filter rows by, and to learn from corrections."""

    read_as: str
    linked_ids: str  # the linker's own answer, `|`-joined
    linked_status: str
    suggested_status: str  # with what the project has taught it
    suggested_words: str


def same_phrase_key(phrase: str) -> str:
    """Rows have one phrase if they differ only in case and spacing."""
    return " ".join(phrase.casefold().split())


def parse_targets(stored: str) -> tuple[Target, ...]:
    return tuple(Target(**each | {"assertions": tuple(each["assertions"])}) for each in json.loads(stored))


def target_words(targets: tuple[Target, ...]) -> str:
    return " ".join(f"{target.concept_id} {target.name}" for target in targets).casefold()
