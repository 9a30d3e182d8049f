"""The month under review, and the earlier ones that it is compared with."""

import re
from typing import NamedTuple

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.sources.reports.report_table import ReportTable

MOST_EARLIER_MONTHS = 12
FEW_EARLIER_MONTHS = 3
IDLE_DAYS = 4  # a month may begin or end with a long weekend


class Window(NamedTuple):
    months: list[str]  # those that have reports, oldest first; the last is under review
    rows: np.ndarray  # of their reports, ascending
    month_of: np.ndarray  # for each of those, its place in `months`
    has_whole_month: bool  # among the earlier ones
    notes: list[str]

    @property
    def is_now(self) -> np.ndarray:
        return self.month_of == len(self.months) - 1

    def keep(self, mask: np.ndarray) -> "Window":
        return self._replace(rows=self.rows[mask], month_of=self.month_of[mask])


class Calendar:
    """Reports by the month in which they were received."""

    def __init__(self, reports: ReportTable) -> None:
        self._days = reports.read("date_received")[0].to_numpy().astype("datetime64[D]")
        self._by_row = self._days.astype("datetime64[M]")
        self._months = np.unique(self._by_row[~np.isnat(self._by_row)])
        self.months: list[str] = self._months.astype(str).tolist()

    def chosen(self, written: str | None) -> str:
        """The month as YYYY-MM; by default the newest."""
        if not self.months:
            raise UserError(
                "No report of this collection has a date received, so it has no months. "
                "Build it from a file that has a column date_received."
            )
        if not written:
            return self.months[-1]
        if not (parts := re.fullmatch(r"(\d{4})[-/](0?[1-9]|1[0-2])", written.strip())):
            raise UserError(f"Write {option('month')} as a year and a month, such as {self.months[-1]}.")
        month = f"{parts[1]}-{parts[2]:0>2}"
        if not self.months[0] <= month <= self.months[-1]:
            raise UserError(f"The collection's reports run from {self.months[0]} to {self.months[-1]}.")
        return month

    def rows(self, month: str) -> np.ndarray:
        return np.flatnonzero(self._by_row == np.datetime64(month))

    def window(self, month: str) -> Window:
        earlier = [each for each in self.months if each < month][-MOST_EARLIER_MONTHS:]
        months = np.array([*earlier, month], "datetime64[M]")
        rows = np.flatnonzero((self._by_row >= months[0]) & (self._by_row <= months[-1]))
        first_day, last_day = np.nanmin(self._days), np.nanmax(self._days)
        starts_late = int((first_day - self._months[0]).astype(int)) >= IDLE_DAYS
        ends_early = (self._months[-1] + 1 - last_day).astype(int) > IDLE_DAYS
        has_whole_month = len(earlier) > 1 or (len(earlier) == 1 and not starts_late)

        notes = []
        if month == self.months[-1] and ends_early:
            notes.append(f"This month may be partial: its last report was received on {last_day}.")
        if month == self.months[0] and starts_late:
            notes.append(f"This month may be partial: the collection begins on {first_day}.")
        if not earlier:
            notes.append("The history is too short: with no earlier month, nothing can be seen to rise.")
        elif len(earlier) < FEW_EARLIER_MONTHS:
            notes.append("The history is short, at under three months. A rise may be ordinary variation.")
        if earlier and not has_whole_month:
            notes.append(f"The only earlier month begins on {first_day}, so surges are not looked for.")
        if undated := int(np.isnat(self._days).sum()):
            notes.append(f"Reports with no date received are left out: {undated:,}.")
        month_of = np.searchsorted(months, self._by_row[rows])
        return Window([*earlier, month], rows, month_of, has_whole_month, notes)
