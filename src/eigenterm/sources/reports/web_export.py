"""What is particular to the export of FDA's web search."""

from collections.abc import Iterator
from dataclasses import replace

from eigenterm.files.accounting import Ledger
from eigenterm.files.grids import Row
from eigenterm.files.tables import Table, filled, header_key
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.reports.spool import Spool
from eigenterm.sources.reports.table_rows import read_rows

SEARCH_LIMIT = 500


def is_export(table: Table) -> bool:
    return {"webaddress", "eventtext"} <= set(map(header_key, table.header))


def read_export(table: Table, number: int, options: ReportOptions, spool: Spool, ledger: Ledger) -> list[str]:
    """Spool the export's reports, and return notes for the user."""
    overflow_lines: set[int] = set()
    grid = replace(table.grid, rows=lambda width: _rejoined(table, width, overflow_lines))
    notes = read_rows(replace(table, grid=grid), number, options, spool, ledger)
    for line in overflow_lines:
        ledger.add(table.label, "repaired", "goes on with the text of the row above", first_line=line)
    if spool.lines[number] == SEARCH_LIMIT:
        notes.append(
            f"{table.label} has exactly {SEARCH_LIMIT} reports, the most that FDA's search gives, so it was "
            "probably cut short. Search shorter periods, or use `eigenterm fetch maude`."
        )
    return notes


def _rejoined(table: Table, width: int | None, overflow_lines: set[int]) -> Iterator[Row]:
    """The rows, with text that overflowed into rows of its own put back. Below the last report none is."""
    text = table.positions["description"]
    report: Row | None = None
    below: list[Row] = []
    for count, (line, cells) in enumerate(table.grid.rows(width)):
        has_text = text < len(cells) and bool(cells[text].strip())
        if count < table.start or not filled(cells):
            yield line, cells
        elif report and has_text and filled(cells) == 1:
            below.append((line, cells))
        elif has_text:
            if report:
                report[1][text] = " ".join(row[text].strip() for _, row in [report, *below])
                overflow_lines.update(line for line, _ in below)
                yield report
            report, below = (line, list(cells)), []
        else:
            yield from [report, *below, (line, cells)] if report else [(line, cells)]
            report, below = None, []
    yield from [report, *below] if report else []
