"""The rows of a user's table, as entries."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.accounting import Ledger
from eigenterm.files.tables import Table, header_key
from eigenterm.sources.reports import values
from eigenterm.sources.reports.report_table import REPORT
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.reports.spool import Spool
from eigenterm.sources.reports.table_dates import DATE_FIELDS, TableDates
from eigenterm.sources.reports.table_details import own_columns

_LINK = r"(?is)^.*MDRFOI__ID=(\d+).*$"
# What people type for an id that they lack. Rows that shared one would be joined.
_NO_ID = (
    r"(?i)^(\W*|none|unk(nown)?|ni|tb[acd]|pending|missing"
    r"|not? ?(id|known|given|available|applicable)|#\w+[!?])$"
)
# These are typed for a lacking id too, but may be real. 998 is here because it vouches for 999.
_DOUBTFUL_ID = r"^(0+|-[19]+|99+[89]|[xX]+)$"
# Where few ids begin with two words, this is the rest of a narrative, broken across lines without quotes.
_PROSE = r"^[A-Za-z]+[,.]?\s+[A-Za-z]+"
# In this case only: narratives are in capitals, and quote these words.
_HEADINGS = (
    "Event Description|Description of Event or Problem"
    "|(?:Additional )?Manufacturer Narrative|Manufacturer Evaluation Summary"
)
_SECTION = re.compile(f"({_HEADINGS}):")


@dataclass
class _RowNumbers:
    """Months that were pasted together may each count from 1, and joining by id would fuse their reports."""

    label: str
    is_running: bool  # whether the ids so far are 1, 2, 3 and so on
    count: int = 0
    first_text: str = ""

    def check(self, rows: pa.RecordBatch) -> None:
        if not self.is_running:
            return
        self.first_text = self.first_text or rows["description"][0].as_py()
        for at, report_id in enumerate(rows["report_id"].to_pylist()):
            if report_id == "1" and self.count >= 3 and rows["description"][at].as_py() != self.first_text:
                raise UserError(
                    f"The ids in {self.label} start again at 1 on line {rows['line'][at].as_py():,}, as row "
                    f"numbers would. Name a column of unique ids with {option('id_column')}. If rows that "
                    "share an id are one report, sort the table by id."
                )
            self.count += 1
            if report_id != str(self.count):
                self.is_running = False
                return


def read_rows(table: Table, number: int, options: ReportOptions, spool: Spool, ledger: Ledger) -> list[str]:
    """Spool the table's reports, and return notes for the user."""
    notes: list[str] = []
    dates = TableDates(table, options, notes)
    ids_are_links = header_key(table.header[table.positions["report_id"]]) == "webaddress"
    sampled = table.sample(table.positions["report_id"])
    ids_are_phrases = 2 * sum(bool(re.search(_PROSE, id)) for id in sampled) >= len(sampled)
    no_id = _NO_ID if ids_are_phrases else f"{_NO_ID}|{_PROSE}"
    strays: list[int] = []
    doubtful: list[pa.RecordBatch] = []
    last_report = 0
    numbering = _RowNumbers(table.label, is_running="text_type" not in table.positions)

    def add(rows: pa.RecordBatch) -> None:
        if len(rows):
            spool.add(number, "record", _entries(rows, table, dates))

    for batch in table.batches(ledger, _batch_rows(table)):
        ids = _keys(batch["report_id"])
        has_id = (
            pc.ascii_is_decimal(ids) if ids_are_links else pc.invert(pc.match_substring_regex(ids, no_id))
        )
        has_text = pc.not_equal(batch["description"], "")
        # A sentence alone in the id's column is a note, or a narrative that overflowed its cell.
        is_note = pc.and_not(pc.match_substring_regex(ids, r"\s\S+\s|:\s|(?i)^total$"), has_text)
        is_report = pc.and_not(has_id, is_note)
        for line in batch["line"].filter(pc.and_not(has_text, is_report)).to_pylist():
            ledger.add(table.label, "set_aside", "no report id", first_line=line)
        strays += batch["line"].filter(pc.invert(pc.or_(is_report, has_text))).to_pylist()
        if len(rows := batch.filter(is_report)):
            numbering.check(rows)
            last_report = rows["line"][-1].as_py()
            is_doubtful = pc.match_substring_regex(rows["report_id"], _DOUBTFUL_ID)
            if is_doubtful.true_count and "text_type" not in table.positions:
                doubtful.append(rows.filter(is_doubtful))
                rows = rows.filter(pc.invert(is_doubtful))
            add(rows)
    if doubtful:
        add(_without_placeholders(pa.concat_batches(doubtful), table, ledger))
    for line in strays:
        if line > last_report:
            ledger.add(table.label, "filtered_out", "note below the table", first_line=line)
        else:
            ledger.add(table.label, "set_aside", "not a report", first_line=line)
    return notes


def _without_placeholders(rows: pa.RecordBatch, table: Table, ledger: Ledger) -> pa.RecordBatch:
    """An id such as 0 or 9999 is no id if it has several texts. Nines are real in a table that counts up."""
    ids, texts = rows["report_id"].to_pylist(), rows["description"].to_pylist()
    text_counts = Counter(id for id, text in set(zip(ids, texts, strict=True)) if text)
    present = set(ids)
    is_real = [text_counts[id] < 2 or f"{id[:-1]}8" in present for id in ids]
    for line in rows["line"].filter(pc.invert(is_real)).to_pylist():
        ledger.add(table.label, "set_aside", "a placeholder such as 0 for a report id", first_line=line)
    return rows.filter(pa.array(is_real))


def _batch_rows(table: Table) -> int:
    """Fewer rows at a time when they are long."""
    longest = max(sum(map(len, cells)) for _, cells in table.grid.head)
    return min(8192, 1 + (32 << 20) // longest)


def _keys(column: pa.Array) -> pa.Array:
    return values.whole_numbers(pc.replace_substring_regex(column, _LINK, r"\1"))


def _entries(rows: pa.RecordBatch, table: Table, dates: TableDates) -> dict[str, Any]:
    ids = _keys(rows["report_id"])
    is_fda_key = pa.repeat(False, len(rows))
    if "fda_key" in table.positions:
        is_fda_key = pc.and_(pc.equal(ids, _keys(rows["fda_key"])), pc.ascii_is_decimal(ids))
    columns = {"line": rows["line"], "report_id": ids, "origin": pc.if_else(is_fda_key, "maude", "table")}
    written = {name: rows[name] for name in table.positions if name in REPORT.names}
    parsers: values.Parsers = values.PARSERS | {name: partial(dates.read, name) for name in DATE_FIELDS}
    return values.read_fields(written, parsers) | columns | _texts(rows) | own_columns(rows)


def _texts(rows: pa.RecordBatch) -> dict[str, pa.Array]:
    def text(name: str) -> pa.Array:
        if name not in rows.column_names:
            return pa.nulls(len(rows), pa.string())
        return values.null_if(pc.replace_substring(rows[name], "\r\n", "\n"))

    description, narrative = text("description"), text("manufacturer_narrative")
    moved = pa.nulls(len(rows), pa.string())
    if "text_type" in rows.column_names:
        by_maker = pc.match_substring_regex(rows["text_type"], "^[EN]$|Manufacturer")
        moved = pc.if_else(by_maker, description, values.NO_TEXT)
        description = pc.if_else(by_maker, values.NO_TEXT, description)
    headed = pc.match_substring_regex(description, _SECTION.pattern).fill_null(False)
    if headed.true_count:
        events, by_makers = zip(*map(_split_sections, description.filter(headed).to_pylist()), strict=True)
        description = pc.replace_with_mask(description, headed, pa.array(events, pa.string()))
        moved = pc.replace_with_mask(moved, headed, pa.array(by_makers, pa.string()))
    both = pc.binary_join_element_wise(moved, narrative, "\n")
    return {"description": description, "manufacturer_narrative": pc.coalesce(both, moved, narrative)}


def _split_sections(text: str) -> tuple[str | None, str | None]:
    """The description and the manufacturer's narrative, from a cell that holds both under headings."""
    pieces = ["Event Description", *_SECTION.split(text)]
    sections: tuple[list[str], list[str]] = ([], [])
    for heading, body in zip(pieces[::2], pieces[1::2], strict=True):
        if body := body.strip().removesuffix(" ,").strip():
            sections["Manufacturer" in heading].append(body)
    description, narrative = ("\n".join(dict.fromkeys(bodies)) or None for bodies in sections)
    return description, narrative
