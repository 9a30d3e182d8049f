"""The `reports` stage: a collection's deliveries, merged into one row for each report."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.core.home import scratch_folder
from eigenterm.core.options import option
from eigenterm.core.parallel import thread_count
from eigenterm.files.accounting import Ledger
from eigenterm.files.duck import connect
from eigenterm.files.json_files import write_json
from eigenterm.files.stage_folder import MANIFEST
from eigenterm.sources.reports import filters
from eigenterm.sources.reports.delivery import Delivered, open_entries, read_delivery
from eigenterm.sources.reports.merge import MAX_THREADS, SUPERSEDED, Chunk, merge
from eigenterm.sources.reports.report_table import REVISION, ReportFacts, ReportTable
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.reports.splicing import spliced
from eigenterm.sources.reports.summary import summarise

MEMORY_LIMIT = "400MB"
MOST_REPORTS_SPLICED = 100_000  # they are held in memory
NOT_SELECTED = "report outside the filters"
NO_REPORT = "no text or master line has this report key"
_ADD_TEXTS = "Add FDA's text files (foitext*.zip)"
_LABELLED_COLUMNS = {"device_problem": "problem_codes", "patient_problem": "patient_problem_codes"}


@contextmanager
def entries_database() -> Iterator[duckdb.DuckDBPyConnection]:
    with connect(memory_limit=MEMORY_LIMIT) as database:
        database.execute(f"SET threads = {min(MAX_THREADS, thread_count())}")
        yield database


def merge_deliveries(
    out: Path, deliveries: Sequence[Delivered], *, earlier: Path | None = None
) -> ReportFacts:
    """Write `reports`, `report_revisions` and `accounting`. A later file revises, but blanks no field.

    If `earlier` merged the first of these deliveries, only the reports in the others are merged again.
    """
    stage = ReportTable(out)
    with entries_database() as database:
        merger = _Merger(database, deliveries)
        if not any(file.part == "text" or (file.part == "record" and file.lines) for _, file in merger.files):
            raise merger.no_narratives()
        before = ReportTable(earlier) if earlier else None
        chunks = merger.extend(before) if before and merger.can_extend(before) else merger.merge_all()
        with stage.writer() as write_reports, pq.ParquetWriter(stage.report_revisions, REVISION) as revisions:
            for reports, revised in chunks:
                write_reports(reports)
                revisions.write_table(revised)
        facts = summarise(out, [placed.file for placed in merger.files])
        if facts["reports"] == facts["reports_without_text"]:
            raise merger.why_no_text(facts["reports"])
    lines = merger.ledger.write(out)
    # Lines that were lost from one delivery must not hide among the sound lines of the others.
    lines["set_aside_share"] = max(delivery.facts().set_aside_share for delivery in deliveries)
    notes = facts["notes"] + lines["notes"] + merger.notes()
    return ReportFacts(**lines | facts | {"notes": notes}, deliveries=_identities(deliveries))


def ingest_reports(out: Path, sources: Sequence[Path], options: ReportOptions | None = None) -> ReportFacts:
    """Read and merge some files in one go, keeping no delivery."""
    options = options or ReportOptions()
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
        (folder := Path(scratch, "delivery")).mkdir()
        write_json(folder / MANIFEST, {"facts": asdict(read_delivery(folder, sources, options))})
        return merge_deliveries(out, [Delivered(folder, options)])


def _identities(deliveries: Sequence[Delivered]) -> list[str]:
    return [f"{delivery.folder.name} {delivery.filter.model_dump_json()}" for delivery in deliveries]


class _Merger:
    """Merges entries, and keeps the account of their lines."""

    def __init__(self, database: duckdb.DuckDBPyConnection, deliveries: Sequence[Delivered]) -> None:
        self._database, self._deliveries = database, deliveries
        self.files = open_entries(database, deliveries)
        self.ledger = Ledger()
        self._filters = filters.files_by_filter(deliveries, self.files)
        self._used_files: set[int] = set()
        self._problem_labels: dict[str, dict[str, str]] = defaultdict(dict)
        for delivery in deliveries:
            for part, labels in delivery.facts().problem_labels.items():
                self._problem_labels[_LABELLED_COLUMNS[part]] |= labels

    def merge_all(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        self._account_for_reading(self._deliveries)
        return ((self._labelled(chunk.reports), chunk.revisions) for chunk in self._merge("entries"))

    def can_extend(self, before: ReportTable) -> bool:
        """Whether the added deliveries are small, and change no report but those that they name."""
        known = len(before.facts.deliveries)
        old, added = self._deliveries[:known], self._deliveries[known:]
        if not added or _identities(old) != before.facts.deliveries:
            return False
        if any(delivery.facts().problem_labels for delivery in added) or _codes(old) != _codes(
            self._deliveries
        ):
            return False
        ids = " UNION ".join(f"SELECT report_id FROM delivery_{n}" for n in range(known, known + len(added)))
        self._database.execute(f"CREATE TABLE touched AS SELECT DISTINCT * FROM ({ids})")
        return len(self._database.table("touched")) <= MOST_REPORTS_SPLICED

    def extend(self, before: ReportTable) -> Iterator[tuple[pa.Table, pa.Table]]:
        known = len(before.facts.deliveries)
        old_files = [rank for rank, placed in enumerate(self.files) if placed.delivery < known]
        self._database.execute("CREATE TABLE renewed AS FROM entries SEMI JOIN touched USING (report_id)")
        self._database.execute(f"CREATE VIEW outdated AS FROM renewed WHERE file IN {old_files}")
        for row in pq.read_table(before.accounting).to_pylist():
            self.ledger.add(**row)
        self._account_for_reading(self._deliveries[known:])
        for _ in self._merge("outdated", sign=-1):  # takes their lines out of the account
            pass
        chunks = list(self._merge("renewed"))
        touched = self._database.table("touched").to_arrow_table()[0]
        patch = [self._labelled(chunk.reports) for chunk in chunks]
        for reports in spliced(before.reports, touched, patch):
            yield reports, REVISION.empty_table()
        for revisions in spliced(before.report_revisions, touched, [chunk.revisions for chunk in chunks]):
            yield before.schemas()["reports"].empty_table(), revisions

    def _merge(self, entries: str, sign: int = 1) -> Iterator[Chunk]:
        database, names = self._database, [placed.file.name for placed in self.files]
        chosen = ""
        if any(filter.filters() for filter in self._filters):
            database.execute(
                f"CREATE OR REPLACE TABLE chosen AS {filters.candidates(self._filters, entries)}"
            )
            chosen = "SEMI JOIN chosen USING (report_id)"
        database.execute(f"CREATE OR REPLACE VIEW selected AS FROM {entries} {chosen}")
        unmerged = Counter(
            dict(database.sql(f"SELECT file, sum(lines) FROM {entries} GROUP BY 1").fetchall())
        )
        condition = filters.condition(self._filters, "chunk")
        with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
            for chunk in merge(database, Path(scratch), condition, _codes(self._deliveries), names):
                for file, passes, reason, lines, first_line in chunk.outcomes:
                    unmerged[file] -= lines
                    self._used_files.add(file)
                    if not passes or reason == SUPERSEDED:
                        reason = reason if passes else NOT_SELECTED
                        self.ledger.add(names[file], "filtered_out", reason, sign * lines, first_line)
                    else:
                        outcome = "repaired" if reason else "kept"
                        self.ledger.add(names[file], outcome, reason, sign * lines, first_line)  # type: ignore[arg-type]
                yield chunk
        for file, lines in unmerged.items():
            is_filtered = self._deliveries[self.files[file].delivery].filter.filters()
            self.ledger.add(
                names[file], "filtered_out", NOT_SELECTED if is_filtered else NO_REPORT, sign * lines
            )

    def _account_for_reading(self, deliveries: Sequence[Delivered]) -> None:
        for delivery in deliveries:
            for row in delivery.accounting():
                self.ledger.add(**row)

    def _labelled(self, reports: pa.Table) -> pa.Table:
        """With FDA's labels in place of problem codes. The list of them may come in any delivery."""
        for column, labels in self._problem_labels.items():
            lists = reports[column].combine_chunks()
            found = pa.array(labels.values()).take(pc.index_in(lists.values, pa.array(labels)))
            labelled = pa.ListArray.from_arrays(lists.offsets, pc.coalesce(found, lists.values), lists.type)
            reports = reports.set_column(reports.schema.get_field_index(column), column, labelled)
        return reports

    def notes(self) -> list[str]:
        """Of the last delivery. Those of the others were shown when they came."""
        unused = [
            file.name
            for rank, (delivery, file) in enumerate(self.files)
            if delivery == len(self._deliveries) - 1
            and file.lateness is not None
            and rank not in self._used_files
        ]
        doubt = f"No line of {', '.join(unused[:5])} is in the collection. Do the files' years match?"
        return self._deliveries[-1].facts().notes + ([doubt] if unused else [])

    def no_narratives(self) -> UserError:
        kinds = sorted({file.part.replace("_", " ") for _, file in self.files if file.part != "record"})
        return UserError(f"The sources are {' and '.join(kinds)} files, with no narratives. {_ADD_TEXTS}.")

    def why_no_text(self, reports: int) -> UserError:
        if not reports:
            return filters.nothing_passes(self._database, self._deliveries[-1].filter)
        return UserError(
            f"None of the {reports:,} reports has any text. {_ADD_TEXTS} for the same years, "
            f"or name a table's text with {option('text_column')}."
        )


def _codes(deliveries: Sequence[Delivered]) -> list[str]:
    return sorted({code for delivery in deliveries for code in delivery.filter.product_codes})
