"""Reading and writing mapping projects. No build touches them."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from eigenterm.core.errors import UserError
from eigenterm.store.catalog import Build
from eigenterm.store.database import database_exists, now, open_database
from eigenterm.store.families import find_family
from eigenterm.store.mapping_records import (
    DATABASE,
    MIGRATIONS,
    SETTLED,
    Layout,
    ProjectRecord,
    RowDecision,
    RowLinks,
    SourceRow,
    Step,
    Target,
    parse_targets,
    same_phrase_key,
    target_words,
)

MOST_SEARCH_WORDS = 50
_DECISION = ", ".join(f"d.{name}" for name in RowDecision._fields)
_ROWS = f"""SELECT r.id, code, phrase, context, frequency, cells, number, rank, decision_id, {_DECISION}
    FROM mapping_rows r JOIN mapping_cells ON row_id = r.id
    LEFT JOIN mapping_decisions d ON d.id = decision_id"""
_SEARCHED = "lower(code) || ' ' || phrase_key || ' ' || iif(decision_id, decided_words, suggested_words)"


@dataclass(frozen=True)
class RowFilter:
    state: str | None = None
    status: str | None = None  # of the suggestion, when the row was last shown
    search: str = ""  # every word is in the code, phrase, concepts, comment or a reviewer's name

    def condition(self) -> tuple[str, list[str]]:
        # The `+` keeps SQLite on the index by rank, which reads the rows in the order that they are shown.
        tests = [("+r.state = ?", self.state), ("+suggested_status = ?", self.status)]
        tests += [
            (f"instr({_SEARCHED}, ?)", word) for word in self.search.casefold().split()[:MOST_SEARCH_WORDS]
        ]
        given = [(test, value) for test, value in tests if value]
        return " AND ".join(test for test, _ in given) or "1", [value for _, value in given]


def project_records() -> list[ProjectRecord]:
    if not database_exists(DATABASE):
        return []
    with open_database(DATABASE, MIGRATIONS) as database:
        return list(map(_record, database.execute("SELECT * FROM mapping_projects ORDER BY name")))


def find_project(name: str) -> ProjectRecord:
    records = {record.name: record for record in project_records()}
    if name not in records:
        hint = f"These exist: {', '.join(records)}." if records else "Start one with `eigenterm map new`."
        raise UserError(f"There is no mapping project named {name}. {hint}")
    return records[name]


def _current(build: Build) -> str:
    family = find_family(build.family or build.name)
    return family.current if family else build.name


def _record(row: sqlite3.Row) -> ProjectRecord:
    return ProjectRecord(*row)._replace(layout=Layout(**json.loads(row["layout"])))


@contextmanager
def creating(name: str, build: Build, layout: Layout) -> Iterator["ProjectTables"]:
    """The project exists, whole, once the block ends."""
    with open_database(DATABASE, MIGRATIONS) as database:
        values = name, build.family or build.name, build.name, build.experiment, json.dumps(asdict(layout))
        try:
            added = database.execute(
                "INSERT INTO mapping_projects VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (*values, now(), _current(build)),
            )
        except sqlite3.IntegrityError:
            raise UserError(f"There is already a mapping project named {name}.") from None
        yield ProjectTables(database, added.lastrowid or 0)


@contextmanager
def opened(project_id: int, write: bool = False) -> Iterator["ProjectTables"]:
    """One transaction. A writer has the database to itself, so what it reads still holds when it writes."""
    with open_database(DATABASE, MIGRATIONS) as database:
        database.execute("PRAGMA mmap_size = 1000000000")  # a filter reads every row
        database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield ProjectTables(database, project_id)


class ProjectTables:
    """One project's part of the database, within a transaction."""

    def __init__(self, database: sqlite3.Connection, project_id: int) -> None:
        self._database, self._id = database, project_id
        found = database.execute("SELECT * FROM mapping_projects WHERE id = ?", [project_id]).fetchone()
        if found is None:
            raise UserError("The mapping project has been removed.")
        self.record = _record(found)

    def _run(self, query: str, *values: Any) -> sqlite3.Cursor:
        """The query's first parameter is the project's id."""
        return self._database.execute(query, (self._id, *values))

    def _rows(self, condition: str, *values: Any) -> list[SourceRow]:
        return [
            SourceRow(
                row["code"],
                row["phrase"],
                row["context"],
                row["frequency"],
                json.loads(row["cells"]),
                RowDecision.from_columns(row) if row["decision_id"] else None,
                *(row[name] for name in ("id", "number", "rank", "decision_id")),
            )
            for row in self._run(f"{_ROWS} WHERE {condition}", *values)
        ]

    def rows(self, wanted: RowFilter | None = None) -> list[SourceRow]:
        """The commonest first."""
        condition, values = (wanted or RowFilter()).condition()
        return self._rows(f"r.project_id = ? AND {condition} ORDER BY rank", *values)

    def ranks(self, wanted: RowFilter) -> list[int]:
        """Of every row that passes, in order."""
        condition, values = wanted.condition()
        query = f"SELECT json_group_array(rank) FROM mapping_rows r WHERE project_id = ? AND {condition}"
        return sorted(json.loads(self._run(f"{query} AND rank > 0", *values).fetchone()[0]))

    def rows_where(self, column: str, values: Iterable[str | int]) -> list[SourceRow]:
        """`column` is id, number, rank, code or phrase_key."""
        project = "+r.project_id" if column == "id" else "r.project_id"
        query = f"{project} = ? AND r.{column} IN (SELECT value FROM json_each(?)) ORDER BY +rank"
        return self._rows(query, json.dumps(list(values)))

    def count_with_phrase(self, phrase: str) -> int:
        query = "SELECT count(*) FROM mapping_rows WHERE project_id = ? AND phrase_key = ?"
        return self._run(query, same_phrase_key(phrase)).fetchone()[0]

    def tallies(self) -> list[sqlite3.Row]:
        """Rows and their summed frequency, by state and by the suggestion's status."""
        return self._run(
            "SELECT state, suggested_status, count(*), total(max(frequency, 0)) FROM mapping_rows"
            " WHERE project_id = ? GROUP BY state, suggested_status"
        ).fetchall()

    def save_list(self, rows: Sequence[SourceRow], layout: Layout) -> None:
        """Store the whole list in this order. Rows that have no id are added, and get one."""
        self._run("UPDATE mapping_projects SET layout = ?2 WHERE id = ?1", json.dumps(asdict(layout)))
        keys = [same_phrase_key(row.phrase) for row in rows]
        repeats = Counter(filter(None, keys))
        first_places = {key: place for place, key in reversed(list(enumerate(keys)))}
        commonest_first = sorted(
            range(len(rows)),
            key=lambda at: (-max(rows[at].frequency or 0, 0), -repeats[keys[at]], first_places[keys[at]]),
        )
        for rank, at in enumerate(commonest_first, start=1):
            row = rows[at]
            row.number, row.rank = at + 1, rank
            (row.id,) = self._run(
                """INSERT INTO mapping_rows
                (project_id, id, number, rank, code, phrase, phrase_key, frequency)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
                number = ?3, rank = ?4, code = ?5, phrase = ?6, phrase_key = ?7, frequency = ?8
                RETURNING id""",
                *(row.id or None, row.number, rank, row.code, row.phrase, keys[at], row.frequency),
            ).fetchone()
        cells = ((row.id, row.context, json.dumps(row.cells, ensure_ascii=False)) for row in rows)
        self._database.executemany("REPLACE INTO mapping_cells VALUES (?, ?, ?)", cells)

    def set_edition(self, build: Build) -> None:
        self._run(
            "UPDATE mapping_projects SET (family, edition, experiment, current_when_chosen)"
            " = (?2, ?3, ?4, ?5) WHERE id = ?1",
            *(build.family or build.name, build.name, build.experiment, _current(build)),
        )

    def save_links(self, links: Mapping[int, RowLinks]) -> None:
        """By row id. A row whose links are as they were is not written, so that most views write nothing."""
        columns, values = ", ".join(RowLinks._fields), "?2, ?3, ?4, ?5, ?6"
        self._database.executemany(
            f"UPDATE mapping_rows SET ({columns}) = ({values}) WHERE id = ?1 AND ({columns}) != ({values})",
            ((row_id, *own) for row_id, own in links.items()),
        )

    def add_step(self, action: str, reviewer: str, undoes: int | None = None, **details: Any) -> int:
        query = "INSERT INTO mapping_steps VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        return self._run(query, action, reviewer, now(), undoes, json.dumps(details)).lastrowid or 0

    def decide(self, step_id: int, row: SourceRow, decision: RowDecision) -> None:
        remarks = f"{decision.comment} {decision.assigned_to} {decision.reviewer}".casefold()
        added = self._run(
            "INSERT INTO mapping_decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "|".join(target.concept_id for target in decision.targets),
            f"{target_words(decision.targets)} {remarks}",
            *decision.to_columns(),
        )
        self._point(step_id, row.id, row.decision_id, added.lastrowid or 0)
        row.decision, row.decision_id = decision, added.lastrowid or 0

    def _point(self, step_id: int, row_id: int, old_id: int, new_id: int) -> None:
        self._run("INSERT INTO mapping_log VALUES (NULL, ?, ?, ?, ?, ?)", step_id, row_id, old_id, new_id)
        self._database.execute(
            """UPDATE mapping_rows SET decision_id = ?2,
            state = coalesce((SELECT state FROM mapping_decisions WHERE id = ?2), 'unreviewed'),
            decided_words = coalesce((SELECT words FROM mapping_decisions WHERE id = ?2), '')
            WHERE id = ?1""",
            (row_id, new_id),
        )

    def standing_step(
        self, action: str, reviewer: str | None = None, step_id: int | None = None
    ) -> Step | None:
        """The latest such step that has not been undone."""
        found = self._run(
            f"""SELECT {", ".join(Step._fields)} FROM mapping_steps WHERE project_id = ?1 AND action = ?2
            AND reviewer = coalesce(?3, reviewer) AND id = coalesce(?4, id)
            AND id NOT IN (SELECT undoes FROM mapping_steps WHERE project_id = ?1 AND action = 'undo')
            ORDER BY id DESC LIMIT 1""",
            *(action, reviewer, step_id),
        ).fetchone()
        return found and Step(*found)._replace(details=json.loads(found["details"]))

    def undo(self, step: Step, reviewer: str) -> tuple[list[int], int]:
        """The ids of the rows that got back what stood before, and how many were decided again since."""
        lines = self._database.execute(
            "SELECT row_id, old_decision_id, new_decision_id, decision_id FROM mapping_log"
            " JOIN mapping_rows r ON r.id = row_id WHERE step_id = ?",
            [step.id],
        ).fetchall()
        undoing = self.add_step("undo", reviewer, step.id)
        standing = [(row_id, new, old) for row_id, old, new, current in lines if new == current]
        for move in standing:
            self._point(undoing, *move)
        return [row_id for row_id, _, _ in standing], len(lines) - len(standing)

    def log(self, row_id: int | None = None) -> list[tuple[dict[str, Any], RowDecision | None]]:
        """Each change, oldest first, with the decision that it left standing."""
        found = self._run(
            f"""SELECT step_id AS step, action, s.reviewer AS made_by, made_at, code, phrase,
            new_decision_id, {_DECISION}
            FROM mapping_log l JOIN mapping_steps s ON s.id = step_id JOIN mapping_rows r ON r.id = row_id
            LEFT JOIN mapping_decisions d ON d.id = new_decision_id
            WHERE l.project_id = ?1 {"AND row_id = ?2" if row_id else ""} ORDER BY l.id""",
            *([row_id] if row_id else []),
        )
        lines = map(dict, found)
        return [(line, RowDecision.from_columns(line) if line["new_decision_id"] else None) for line in lines]

    def last_update_id(self) -> int:
        query = "SELECT max(id) FROM mapping_steps WHERE project_id = ? AND action IN ('update', 'extend')"
        return self._run(query).fetchone()[0] or 0

    def changed_since(self, log_id: int) -> tuple[int, list[sqlite3.Row]]:
        """The log's end, and the rows changed after a line of it. Only settled ones have `concept_ids`."""
        end = self._database.execute("SELECT coalesce(max(id), 0) FROM mapping_log").fetchone()[0]
        rows = self._run(
            f"""SELECT r.id, phrase, phrase_key, read_as, linked_ids, linked_status, concept_ids, decision_id
            FROM mapping_log l CROSS JOIN mapping_rows r ON r.id = row_id AND decision_id = new_decision_id
            LEFT JOIN mapping_decisions d ON d.id = decision_id AND d.state IN {SETTLED}
            WHERE l.project_id = ? AND l.id > ? ORDER BY l.id""",
            log_id,
        )
        return end, rows.fetchall()

    def targets_of(self, decision_ids: Iterable[int]) -> dict[int, tuple[Target, ...]]:
        query = "SELECT id, targets FROM mapping_decisions WHERE id IN (SELECT value FROM json_each(?))"
        found = self._database.execute(query, [json.dumps(list(decision_ids))])
        return {id: parse_targets(targets) for id, targets in found}

    def remove(self) -> None:
        self._run(
            "DELETE FROM mapping_cells WHERE row_id IN (SELECT id FROM mapping_rows WHERE project_id = ?)"
        )
        for table in ("mapping_log", "mapping_steps", "mapping_decisions", "mapping_rows"):
            self._run(f"DELETE FROM {table} WHERE project_id = ?")
        self._run("DELETE FROM mapping_projects WHERE id = ?")
