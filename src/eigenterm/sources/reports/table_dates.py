"""Whether a table's 01/02/2024 is in January or in February. Each column may have its own order."""

from datetime import date
from functools import cached_property

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.accounting import Ledger
from eigenterm.files.tables import Table, clean
from eigenterm.sources.reports.dates import read_date
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.reports.values import without_caption

DATE_FIELDS = ("date_received", "date_of_event")


class TableDates:
    """Reads a column in the order that its own dates show, such as 13/02/2024.

    Where none does, it takes the order that the user named, or else that of the table's other column.
    """

    def __init__(self, table: Table, options: ReportOptions, notes: list[str]) -> None:
        self._table, self._notes, self._named = table, notes, options.date_order
        self._orders: dict[str, str] = {}

    def read(self, field: str, text: str) -> date | None:
        if read_date(text) == read_date(text, day_first=True):
            return read_date(text)
        if field not in self._orders:
            self._orders[field] = self._order_of(field)
        return read_date(text, day_first=self._orders[field] == "day-first")

    def _order_of(self, field: str) -> str:
        dates, choice = f"The dates in {self._table.label}, column {field},", option("date_order")
        shown = self._shown_orders[field]
        if len(shown) > 1:
            raise UserError(
                f"{dates} are month-first on line {shown['month-first']:,} and day-first on line "
                f"{shown['day-first']:,}. Write them all in one order, or as 2024-01-31."
            )
        elsewhere = {order for orders in self._shown_orders.values() for order in orders}
        if shown:
            [(order, line)] = shown.items()
            if order != (self._named or order) or len(elsewhere) > 1:
                self._notes.append(f"{dates} were read {order}, as line {line:,} shows them to be.")
            return order
        if self._named:
            return self._named
        if not elsewhere and "fda_key" not in self._table.positions:
            raise UserError(f"{dates} could be month-first or day-first. Say which with {choice}.")
        order, reason = (
            (min(elsewhere), "like the other column") if elsewhere else ("month-first", "as FDA's are")
        )
        self._notes.append(f"{dates} were read {order}, {reason}; {choice} changes that.")
        return order

    @cached_property
    def _shown_orders(self) -> dict[str, dict[str, int]]:
        """For each column, the first line that can be read only month-first, and only day-first."""
        shown: dict[str, dict[str, int]] = {name: {} for name in DATE_FIELDS if name in self._table.positions}
        for line, cells in self._table.rows(Ledger()):
            for name, orders in shown.items():
                text = without_caption(clean(cells[self._table.positions[name]]))
                month_first, day_first = read_date(text), read_date(text, day_first=True)
                if (month_first is None) != (day_first is None):
                    orders.setdefault("day-first" if day_first else "month-first", line)
        return shown
