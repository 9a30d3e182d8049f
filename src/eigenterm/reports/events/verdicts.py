"""An analyst's verdicts on whether two reports tell of one event. They are an append-only log."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from scipy.cluster.hierarchy import DisjointSet

from eigenterm.core.errors import UserError
from eigenterm.files.json_files import now, read_json, write_json
from eigenterm.files.writing import locked
from eigenterm.store.catalog import folder_of

State = Literal["suggested", "confirmed", "rejected"]
Pair = tuple[str, str]  # two report ids, in sorted order


@dataclass(frozen=True)
class Verdict:
    first: str
    second: str
    state: State  # `suggested` withdraws an earlier verdict
    reviewer: str
    given_at: str


def pair_of(one: str, other: str) -> Pair:
    return min(one, other), max(one, other)


class VerdictLog:
    def __init__(self, collection: str) -> None:
        self._path = folder_of("collection", collection) / "same_event.json"

    def standing(self) -> dict[Pair, Verdict]:
        return _standing(self._entries())

    def events(self) -> list[set[str]]:
        """The ids of each event that has several reports. Links are transitive."""
        return _joined(self.standing().values()).subsets()

    def add(self, pair: Pair, state: State, reviewer: str) -> None:
        with locked(self._path.with_suffix(".lock")):
            entries = [*self._entries(), Verdict(*pair, state, reviewer, now())]
            _refuse_contradiction(list(_standing(entries).values()))
            write_json(self._path, {"verdicts": [asdict(entry) for entry in entries]})

    def _entries(self) -> list[Verdict]:
        stored = read_json(self._path)["verdicts"] if self._path.exists() else []
        return [Verdict(**entry) for entry in stored]


def _standing(entries: list[Verdict]) -> dict[Pair, Verdict]:
    latest = {(entry.first, entry.second): entry for entry in entries}
    return {pair: verdict for pair, verdict in latest.items() if verdict.state != "suggested"}


def _joined(verdicts: Iterable[Verdict]) -> DisjointSet:
    events = DisjointSet()
    for verdict in verdicts:
        if verdict.state == "confirmed":
            events.add(verdict.first)
            events.add(verdict.second)
            events.merge(verdict.first, verdict.second)
    return events


def _refuse_contradiction(verdicts: list[Verdict]) -> None:
    events = _joined(verdicts)
    for verdict in verdicts:
        one, other = verdict.first, verdict.second
        if verdict.state == "rejected" and one in events and other in events and events.connected(one, other):
            raise UserError(
                f"Reports {one} and {other} would be both two events and, through confirmed links, one. "
                "Withdraw one of those verdicts first."
            )
