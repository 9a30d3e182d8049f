"""The stage that turns a user's files into one collection of reports."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.core.options import option
from eigenterm.files.accounting import Ledger
from eigenterm.files.duck import connect
from eigenterm.files.tables import Table
from eigenterm.sources.reports import filters
from eigenterm.sources.reports.fda_files import NOT_SELECTED, read_fda_file, read_problem_labels
from eigenterm.sources.reports.fda_layouts import Layout
from eigenterm.sources.reports.inputs import Input, ProblemList, find_inputs, open_table
from eigenterm.sources.reports.merge import SUPERSEDED, Chunk, merge
from eigenterm.sources.reports.openfda import Reply, read_openfda
from eigenterm.sources.reports.report_table import REVISION, ReportFacts, ReportTable
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.reports.spool import Spool
from eigenterm.sources.reports.summary import summarise
from eigenterm.sources.reports.table_rows import read_rows
from eigenterm.sources.reports.web_export import is_export, read_export

# DuckDB needs memory for each thread, and ours is bounded.
MAX_THREADS = 2
MEMORY_LIMIT = "400MB"
_ADD_TEXTS = "Add FDA's text files (foitext*.zip)"
# No filter looks at these, so they are read once the filters have chosen.
_READ_LAST = ("text", "device_problem", "patient_problem")


def ingest_reports(out: Path, sources: Sequence[Path], options: ReportOptions | None = None) -> ReportFacts:
    """Write `reports`, `report_revisions` and `accounting`. A later source revises, but blanks no field."""
    options = options or ReportOptions()
    stage = ReportTable(out)
    inputs = find_inputs(sources)
    if not any(found.part in ("text", "record") for found in inputs):
        raise _no_narratives(inputs)
    with (
        connect(memory_limit=MEMORY_LIMIT) as database,
        tempfile.TemporaryDirectory(dir=home() / "scratch") as scratch,
    ):
        database.execute(f"SET threads = {min(MAX_THREADS, os.cpu_count() or 1)}")
        reader = _InputReader(inputs, options, Spool(Path(scratch)))
        reader.read(["problem_list"])
        reader.read({found.part for found in inputs} - {"problem_list", *_READ_LAST})
        wanted_keys = None
        if options.filters():
            database.read_parquet(reader.spool.flush()).create_view("entries")
            wanted_keys = filters.find_candidates(database, options)
        reader.read(_READ_LAST, wanted_keys)
        database.read_parquet(reader.spool.flush()).create_view("entries")
        chosen = "SEMI JOIN candidates USING (report_id)" if options.filters() else ""
        database.execute(f"CREATE VIEW selected AS FROM entries {chosen}")
        with (
            stage.writer() as write_reports,
            pq.ParquetWriter(stage.report_revisions, REVISION) as revisions,
        ):
            for chunk in merge(database, Path(scratch), options, reader.names):
                write_reports(chunk.reports)
                revisions.write_table(chunk.revisions)
                reader.account_for(chunk)
    reader.account_for_the_rest()
    forms = enumerate(found.form for found in inputs)
    facts = summarise(out, [(form, reader.spool.lines[n]) for n, form in forms if isinstance(form, Reply)])
    if facts["reports"] == facts["reports_without_text"]:
        raise reader.why_no_text(facts["reports"])
    lines = reader.ledger.write(out)
    return ReportFacts(**lines | facts | {"notes": facts["notes"] + lines["notes"] + reader.notes()})


def _no_narratives(inputs: list[Input]) -> UserError:
    kinds = " and ".join(sorted({found.part.replace("_", " ") for found in inputs})) or "no"
    return UserError(f"The sources are {kinds} files, with no narratives. {_ADD_TEXTS}.")


class _InputReader:
    """Reads the inputs into the spool, and keeps the account of their lines."""

    def __init__(self, inputs: list[Input], options: ReportOptions, spool: Spool) -> None:
        self.spool = spool
        self.ledger = Ledger()
        self._inputs, self._options = inputs, options
        self.names = [found.file.label for found in inputs]
        self._problem_labels: dict[str, dict[str, str]] = defaultdict(dict)
        self._merged: Counter[int] = Counter()
        self._notes: list[str] = []
        self._skipped: list[UserError] = []

    def read(self, parts: Iterable[str], wanted_keys: np.ndarray | None = None) -> None:
        numbers = [number for number, found in enumerate(self._inputs) if found.part in parts]
        for number in progress.track(numbers, "Reading files"):
            found = self._inputs[number]
            file, form = found.file, found.form
            if isinstance(form, Layout):
                read_fda_file(file, number, form, self.spool, self.ledger, self._problem_labels, wanted_keys)
            elif isinstance(form, Reply):
                read_openfda(file, number, form, self.spool, self.ledger)
            elif isinstance(form, ProblemList):
                self._problem_labels[form.codes_of].update(read_problem_labels(file, self.ledger))
            elif isinstance(table := open_table(found, self._options), Table):
                self.names[number] = table.label
                read = read_export if is_export(table) else read_rows
                self._notes += read(table, number, self._options, self.spool, self.ledger)
            else:
                self._skipped.append(table)
                self.ledger.add(file.label, "filtered_out", "the whole file: not reports")

    def account_for(self, chunk: Chunk) -> None:
        for number, passes, reason, lines, first_line in chunk.outcomes:
            name = self.names[number]
            self._merged[number] += lines
            if not passes or reason == SUPERSEDED:
                self.ledger.add(name, "filtered_out", reason if passes else NOT_SELECTED, lines, first_line)
            else:
                self.ledger.add(name, "repaired" if reason else "kept", reason, lines, first_line)

    def account_for_the_rest(self) -> None:
        reason = NOT_SELECTED if self._options.filters() else "no text or master line has this report key"
        for number, lines in (self.spool.lines - self._merged).items():
            self.ledger.add(self.names[number], "filtered_out", reason, lines)

    def notes(self) -> list[str]:
        unused = [
            name
            for number, name in enumerate(self.names)
            if isinstance(self._inputs[number].form, Layout) and not self._merged[number]
        ]
        notes = self._notes + [f"Skipped a file. {cause}" for cause in self._skipped[:5]]
        if unused:
            notes.append(
                f"No line of {', '.join(unused[:5])} is in the collection. Do the files' years match?"
            )
        return notes

    def why_no_text(self, reports: int) -> UserError:
        if self._skipped and not any(found.part == "text" for found in self._inputs) and not reports:
            if any(isinstance(found.form, Layout) for found in self._inputs):
                return _no_narratives([found for found in self._inputs if found.form])
            return UserError(f"No file holds reports. {self._skipped[0]}")
        if not reports and self._options.filters():
            return filters.nothing_passes(list(self._options.filters().values()))
        if reports:
            return UserError(
                f"None of the {reports:,} reports has any text. {_ADD_TEXTS} for the same years, "
                f"or name a table's text with {option('text_column')}."
            )
        set_aside = [row for row in self.ledger.rows() if row["outcome"] == "set_aside"]
        cause = f" Lines were set aside: {set_aside[0]['reason']}." if set_aside else ""
        return UserError(f"There are no reports in {', '.join(self.names[:5])}.{cause}")
