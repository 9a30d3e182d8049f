"""What became of each input line."""

import threading
from collections import Counter
from pathlib import Path
from typing import Any, Literal, get_args

import pyarrow as pa
import pyarrow.parquet as pq

ACCOUNTING = pa.schema(
    [
        ("file", pa.string()),
        ("outcome", pa.string()),  # kept, repaired, filtered_out or set_aside
        ("reason", pa.string()),
        ("lines", pa.int64()),
        ("first_line", pa.int64()),
    ]
)

Outcome = Literal["kept", "repaired", "filtered_out", "set_aside"]

_NOTES = 10


class Ledger:
    """Counts lines by file, outcome and reason. A reason is a fixed phrase, never the line's text.

    `filtered_out` is a sound line that we have no use for; `set_aside` is one that we could not use.
    """

    def __init__(self) -> None:
        self._lines: Counter[tuple[str, str, str]] = Counter()
        self._first: dict[tuple[str, str, str], int] = {}
        self._lock = threading.Lock()
        self.notes: list[str] = []  # which sheet and columns of each table were read

    def add(
        self, file: str, outcome: Outcome, reason: str = "", lines: int = 1, first_line: int | None = None
    ) -> None:
        if not lines:
            return
        key = (file, outcome, reason)
        with self._lock:
            self._lines[key] += lines
            if first_line is not None:
                self._first[key] = min(first_line, self._first.get(key, first_line))

    def total(self, *outcomes: Outcome, file: str | None = None) -> int:
        """The lines with these outcomes (by default, any), in one file or in all."""
        with self._lock:
            return sum(
                lines
                for (name, outcome, _), lines in self._lines.items()
                if file in (None, name) and (not outcomes or outcome in outcomes)
            )

    def rows(self) -> list[dict[str, Any]]:
        with self._lock:
            return [
                dict(zip(ACCOUNTING.names, (*key, lines, self._first.get(key)), strict=True))
                for key, lines in sorted(self._lines.items())
                if lines
            ]

    def write(self, out: Path) -> dict[str, Any]:
        """Write `accounting.parquet`, and return the facts `lines_*`, `set_aside_share` and `notes`."""
        rows = self.rows()
        pq.write_table(pa.Table.from_pylist(rows, ACCOUNTING), out / "accounting.parquet")
        totals = {outcome: self.total(outcome) for outcome in get_args(Outcome)}
        lines = sum(totals.values())
        most_first = sorted(rows, key=lambda row: (row["outcome"] != "set_aside", -row["lines"]))
        mishaps = [_note(row) for row in most_first if row["outcome"] in ("set_aside", "repaired")]
        return {
            "lines": lines,
            **{f"lines_{outcome}": count for outcome, count in totals.items()},
            "set_aside_share": totals["set_aside"] / max(lines, 1),
            "notes": [*_first_of(self.notes), *_first_of(mishaps)],
        }


def _first_of(notes: list[str]) -> list[str]:
    return (
        notes if len(notes) <= _NOTES else [*notes[:_NOTES], f"And {len(notes) - _NOTES:,} more like those."]
    )


def _note(row: dict[str, Any]) -> str:
    where = f" (first at line {row['first_line']:,})" if row["first_line"] else ""
    outcome = row["outcome"].replace("_", " ").capitalize()
    return f"{outcome} {row['lines']:,} in {row['file']}: {row['reason']}{where}."
