"""How far each project has come. It needs no edition, so any page can show it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from eigenterm.store import mapping_store
from eigenterm.store.mapping_records import SETTLED, STATES, ProjectRecord

COLUMNS = ("name", "edition", "rows", *STATES, "done_by_rows", "done_by_frequency")


@dataclass(frozen=True)
class ProjectProgress:
    record: ProjectRecord
    states: Counter[str]  # rows
    statuses: Counter[str]  # of the unreviewed rows' suggestions
    done_by_frequency: float | None  # None for a list with no frequencies
    last_move: dict[str, Any] | None  # to the present edition: `old_edition`, and the counts of an `Update`

    @property
    def rows(self) -> int:
        return self.states.total()

    @property
    def done(self) -> int:
        return sum(self.states[state] for state in SETTLED)

    def as_dict(self) -> dict[str, Any]:
        shares = self.done / self.rows, self.done_by_frequency
        values = (
            self.record.name,
            self.record.edition,
            self.rows,
            *(self.states[state] for state in STATES),
            *shares,
        )
        return dict(zip(COLUMNS, values, strict=True))


def progress_of(project_id: int) -> ProjectProgress:
    states: Counter[str] = Counter()
    statuses: Counter[str] = Counter()
    frequencies: Counter[str] = Counter()
    with mapping_store.opened(project_id) as tables:
        for state, status, rows, frequency in tables.tallies():
            states[state] += rows
            statuses[status] += rows * (state == "unreviewed")
            frequencies[state] += frequency
        move = tables.standing_step("update")
    share = (
        sum(frequencies[state] for state in SETTLED) / frequencies.total() if frequencies.total() else None
    )
    return ProjectProgress(tables.record, states, statuses, share, move.details if move else None)


def list_projects() -> list[ProjectProgress]:
    return [progress_of(record.id) for record in mapping_store.project_records()]
