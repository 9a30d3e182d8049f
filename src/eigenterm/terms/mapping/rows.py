"""A project's row as people and programs see it: the user's row, with its decision or else its suggestion."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from eigenterm.store.mapping_records import SETTLED, RowDecision, SourceRow, State, Target
from eigenterm.terms.mapping.suggestions import Suggestion
from eigenterm.terms.results import Status
from eigenterm.text.assertion.flags import FLAGS

COLUMNS = (
    "code",
    "phrase",
    "frequency",
    "state",
    "concept_ids",
    "names",
    "assertion",
    "status",
    "reviewer",
    "comment",
)
LOG_COLUMNS = ("step", "made_at", "made_by", "action", "code", "phrase", "state", "concept_ids", "comment")
UNDECIDED = RowDecision("unreviewed")


@dataclass(frozen=True)
class MappedRow:
    source: SourceRow
    suggestion: Suggestion | None = None  # a row that has a decision may go without

    @property
    def decision(self) -> RowDecision:
        return self.source.decision or UNDECIDED

    @property
    def state(self) -> State:
        return self.source.state

    @property
    def is_settled(self) -> bool:
        return self.state in SETTLED

    @property
    def shown_suggestion(self) -> Suggestion | None:
        """The suggestion, unless something that a person or a file gave stands in its place."""
        return self.suggestion if needs_suggestion(self.source) else None

    @property
    def status(self) -> Status | None:
        return self.shown_suggestion.status if self.shown_suggestion else None

    @property
    def targets(self) -> tuple[Target, ...]:
        """Only an approved row's are its mapping. Any other row's are proposed."""
        return (self.shown_suggestion or self.decision).targets

    @property
    def target_dicts(self) -> list[dict[str, Any]]:
        return [target._asdict() | {"assertions": list(target.assertions)} for target in self.targets]

    @property
    def score(self) -> float:
        best = self.shown_suggestion.result.best if self.shown_suggestion else None
        return best.score if best and self.targets and best.concept_id == self.targets[0].concept_id else 0.0

    def file_lines(self, telling_column: str) -> tuple[dict[str, str], ...]:
        """The lines that the row's decision came from, if they are of the format that has this column."""
        lines = self.decision.file_lines
        return lines if lines and telling_column in lines[0] else ()

    def as_dict(self) -> dict[str, Any]:
        """The object that `map list --format jsonl` prints."""
        source, decision, suggestion, targets = (
            self.source,
            self.decision,
            self.shown_suggestion,
            self.targets,
        )
        relations = {target.relation for target in targets}
        return {
            "code": source.code,
            "phrase": source.phrase,
            "frequency": source.frequency,
            "state": self.state,
            "concept_ids": [target.concept_id for target in targets],
            "names": [target.name for target in targets],
            "relation": relations.pop() if len(relations) == 1 else None,
            **{name: bool(targets) and all(name in each.assertions for each in targets) for name in FLAGS},
            "assertion": ", ".join(
                name for name in FLAGS if any(name in each.assertions for each in targets)
            ),
            "targets": self.target_dicts,
            "status": self.status,
            "reason": suggestion and suggestion.reason,
            **{
                name: getattr(decision, name) for name in ("comment", "assigned_to", "reviewer", "decided_at")
            },
            "row": source.number,
            "revision": source.decision_id,
            "context": source.context,
            "cells": source.cells,
        }


class Page(NamedTuple):
    rows: list[MappedRow]
    start: int  # how many rows that pass the filter come before these
    total: int
    # The rank after which each neighbouring page begins, if there is one.
    earlier: int | None
    later: int | None


def log_line(change: Mapping[str, Any], decision: RowDecision | None) -> dict[str, Any]:
    """A change to a row, with what it left standing."""
    left = decision or UNDECIDED
    return {name: change[name] for name in LOG_COLUMNS[:6]} | {
        "state": left.state,
        "concept_ids": [target.concept_id for target in left.targets],
        "names": [target.name for target in left.targets],
        "comment": left.comment,
    }


def needs_suggestion(row: SourceRow) -> bool:
    return row.decision is None or (row.state not in SETTLED and not row.decision.targets)
