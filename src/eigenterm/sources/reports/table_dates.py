"""Whether a table's 01/02/2024 is in January or in February."""

from datetime import date

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.accounting import Ledger
from eigenterm.files.tables import Table
from eigenterm.sources.reports.dates import read_date
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.reports.values import without_caption

DATE_FIELDS = ("date_received", "date_of_event")


class TableDates:
    """Reads dates in the order that the user named, or else that the table's first telling date shows."""

    def __init__(self, table: Table, options: ReportOptions, notes: list[str]) -> None:
        self._table, self._notes = table, notes
        self._day_first = None if options.date_order is None else options.date_order == "day-first"

    def read(self, text: str) -> date | None:
        month_first, day_first = _both_ways(text)
        if month_first == day_first:
            return month_first
        if self._day_first is None:
            self._day_first = self._find_order(text)
        day = day_first if self._day_first else month_first
        if day is None:
            order = "day-first" if self._day_first else "month-first"
            raise UserError(
                f"The dates in {self._table.label} were taken as {order}, but {text[:10]} is not. "
                "Write them all in one order, or as 2024-01-31."
            )
        return day

    def _find_order(self, example: str) -> bool:
        for _, record in self._table.records(Ledger()):
            for name in DATE_FIELDS:
                month_first, day_first = _both_ways(without_caption(record.get(name, "")))
                if (month_first is None) != (day_first is None):
                    return month_first is None
        if "fda_key" not in self._table.positions:
            raise UserError(
                f"The dates in {self._table.label}, such as {example[:10]}, could be month-first or "
                f"day-first. Say which with {option('date_order')}."
            )
        self._notes.append(
            f"The dates in {self._table.label} were read month-first, as FDA writes them; "
            f"{option('date_order')} changes that."
        )
        return False


def _both_ways(text: str) -> tuple[date | None, date | None]:
    return read_date(text), read_date(text, day_first=True)
