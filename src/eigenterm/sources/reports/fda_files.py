"""FDA's master, text, device, patient and problem files, as entries."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.core.parallel import run_in_threads
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import SourceFile
from eigenterm.files.grids import grids_of
from eigenterm.sources.reports import values
from eigenterm.sources.reports.dates import read_date
from eigenterm.sources.reports.fda_layouts import Layout
from eigenterm.sources.reports.pipe_records import PipeRecords, as_mask, read_records
from eigenterm.sources.reports.spool import Spool


def read_fda_file(file: SourceFile, number: int, layout: Layout, spool: Spool, ledger: Ledger) -> None:
    def entries_of(records: PipeRecords) -> dict[str, Any] | None:
        keys = _numbers(records.field(0))
        keyed = as_mask(keys.is_valid())
        records.where(~keyed).account(ledger, file.label, "set_aside", "no report key")
        records, keys = records.where(keyed), keys.drop_null()
        if not len(records):
            return None
        columns = _texts(records, layout) if layout.part == "text" else _fields(records, layout)
        columns["repair"] = pc.if_else(records.lines > 1, "line break inside a field", columns["repair"])
        columns |= {"report_id": keys.cast(pa.string()), "line": records.line, "lines": records.lines}
        return columns | {"origin": pa.repeat("maude", len(records))}

    for columns in filter(None, run_in_threads(entries_of, read_records(file, layout, ledger))):
        spool.add(number, layout.part, columns)


def read_problem_labels(file: SourceFile, ledger: Ledger) -> dict[str, str]:
    """FDA's list of problem codes and their labels, which comes with or without a header."""

    def is_label(cells: list[str]) -> bool:
        return len(cells) > 1 and cells[0].strip().isdecimal()

    grid = max(grids_of(file), key=lambda grid: sum(is_label(cells) for _, cells in grid.head))
    labels = {}
    for line, cells in grid.rows(None):
        if is_label(cells):
            labels[cells[0].strip()] = cells[1].strip()
            ledger.add(file.label, "kept", first_line=line)
        else:
            ledger.add(file.label, "filtered_out", "not a code and its label", first_line=line)
    if not labels:
        raise UserError(f"{file.label} should list problem codes and their labels, but has none.")
    return labels


def _numbers(column: pa.Array) -> pa.Array:
    digits = values.whole_numbers(column)
    is_number = pc.and_(pc.ascii_is_decimal(digits), pc.less(pc.binary_length(digits), 19))
    return pc.if_else(is_number, digits, values.NO_TEXT).cast(pa.int64())


def _one_line(column: pa.Array, records: PipeRecords) -> pa.Array:
    broken = records.lines > 1
    if not broken.any():
        return column
    mended = pc.replace_substring_regex(column.filter(broken), r"\s*\n\s*", " ")
    return pc.replace_with_mask(column, broken, mended)


def _texts(records: PipeRecords, layout: Layout) -> dict[str, Any]:
    text = values.null_if(_one_line(records.field(layout.positions["text"], to_end=True), records), ("",))
    kind = records.field(layout.positions["text_type"])
    by_maker = pc.is_in(kind, pa.array(["E", "N"]))
    repair = pc.if_else(records.width > layout.widths[0], "pipe inside the text", values.NO_TEXT)
    return {
        "item": _numbers(records.field(layout.positions["item"])),
        "description": pc.if_else(by_maker, values.NO_TEXT, text),
        "manufacturer_narrative": pc.if_else(by_maker, text, values.NO_TEXT),
        "repair": pc.if_else(pc.or_(by_maker, pc.equal(kind, "D")), repair, "unknown text type, read as D"),
    }


def _fields(records: PipeRecords, layout: Layout) -> dict[str, Any]:
    def problem(code: str) -> list[str] | None:
        return [code] if code else None

    written = {name: _one_line(records.field(place), records) for name, place in layout.positions.items()}
    item = {"item": _numbers(written.pop("item"))} if "item" in written else {}
    parsers: values.Parsers = values.PARSERS | {"date_received": read_date, "date_of_event": read_date}
    for name in written.keys() & {"problem_codes", "patient_problem_codes"}:
        written[name], parsers[name] = values.whole_numbers(written[name]), problem
    return values.read_fields(written, parsers, blanks=("", "*")) | item
