"""A delivery: what some files said about reports, line by line, read once and kept.

It holds every entry, also those outside its filters: a later file may change a report's code or event type.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.files.json_files import read_json
from eigenterm.files.stage_folder import MANIFEST, Facts
from eigenterm.files.tables import Table
from eigenterm.sources.reports.fda_files import read_fda_file, read_problem_labels
from eigenterm.sources.reports.fda_layouts import Layout
from eigenterm.sources.reports.inputs import ProblemList, find_inputs, open_table
from eigenterm.sources.reports.openfda import Reply, read_openfda
from eigenterm.sources.reports.settings import ReportFilter, ReportOptions
from eigenterm.sources.reports.spool import ENTRY, Spool
from eigenterm.sources.reports.table_rows import read_rows
from eigenterm.sources.reports.web_export import is_export, read_export

EARLIER_RELEASE = "(read by an earlier release)"
MOST_NOTES = 5


@dataclass
class DeliveredFile:
    name: str
    part: str  # `record` for whole reports, `problem_list`, or else the kind of FDA file
    lateness: int | None = None  # of FDA's files: 1 for an add file, 2 for a change file, else 0
    lines: int = 0  # those that became entries
    openfda_total: int = 0  # how many reports matched the search
    openfda_updated: str | None = None


@dataclass(frozen=True)
class DeliveryFacts(Facts):
    files: list[dict[str, Any]]  # each a `DeliveredFile`; an entry's `file` is a place in this list
    set_aside_share: float
    problem_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # by part, then by code


class Delivered(NamedTuple):
    """A delivery's folder, and which of its reports the collection takes."""

    folder: Path
    filter: ReportFilter

    def facts(self) -> DeliveryFacts:
        return DeliveryFacts(**read_json(self.folder / MANIFEST)["facts"])

    def accounting(self) -> list[dict[str, Any]]:
        """What became of the lines that are not entries."""
        return pq.read_table(self.folder / "accounting.parquet").to_pylist()


class PlacedFile(NamedTuple):
    delivery: int
    file: DeliveredFile


def read_delivery(out: Path, sources: Sequence[Path], options: ReportOptions) -> DeliveryFacts:
    ledger = Ledger()
    files, notes, skipped = [], [], []
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    with Spool(out) as spool:
        for number, found in enumerate(progress.track(find_inputs(sources), "Reading files")):
            file, form = DeliveredFile(found.file.label, found.part), found.form
            if isinstance(form, Layout):
                file.lateness = found.lateness
                read_fda_file(found.file, number, form, spool, ledger)
            elif isinstance(form, Reply):
                file.openfda_total, file.openfda_updated = form.total, form.last_updated
                read_openfda(found.file, number, form, spool, ledger)
            elif isinstance(form, ProblemList):
                labels[form.codes_of].update(read_problem_labels(found.file, ledger))
            elif isinstance(table := open_table(found, options), Table):
                file.name = table.label
                notes += (read_export if is_export(table) else read_rows)(
                    table, number, options, spool, ledger
                )
            else:
                skipped.append(table)
                ledger.add(file.name, "filtered_out", "the whole file: not reports")
            file.lines = spool.lines[number]
            files.append(file)
    if not (spool.lines.total() or labels):
        raise _why_empty(files, skipped, ledger)
    notes += [f"Skipped a file. {cause}" for cause in skipped[:MOST_NOTES]]
    return _finish(
        out, spool, ledger, files, notes=ledger.notes[:MOST_NOTES] + notes, problem_labels=dict(labels)
    )


def deliver_table(out: Path, reports: Path, accounting: pa.Table) -> DeliveryFacts:
    """A delivery of reports that were merged before deliveries were kept. It may lack later columns."""
    ledger = Ledger()
    with Spool(out) as spool:
        for batch in pq.ParquetFile(reports).iter_batches(4096):
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            spool.add(0, "record", columns | {"line": spool.lines[0] + 1 + np.arange(len(batch))})
    for row in accounting.to_pylist():
        if row["outcome"] in ("filtered_out", "set_aside"):
            ledger.add(**row)
    return _finish(out, spool, ledger, [DeliveredFile(EARLIER_RELEASE, "record", lines=spool.lines[0])])


def _finish(
    out: Path, spool: Spool, ledger: Ledger, files: list[DeliveredFile], **facts: Any
) -> DeliveryFacts:
    ledger.write(out)
    share = ledger.total("set_aside") / max(ledger.total() + spool.lines.total(), 1)
    return DeliveryFacts(list(map(asdict, files)), share, **facts)


def _why_empty(files: list[DeliveredFile], skipped: Sequence[UserError], ledger: Ledger) -> UserError:
    if skipped:
        return UserError(f"No file holds reports. {skipped[0]}")
    set_aside = [row for row in ledger.rows() if row["outcome"] == "set_aside"]
    cause = f" Lines were set aside: {set_aside[0]['reason']}." if set_aside else ""
    return UserError(f"There are no reports in {', '.join(file.name for file in files[:5])}.{cause}")


def open_entries(database: duckdb.DuckDBPyConnection, deliveries: Sequence[Delivered]) -> list[PlacedFile]:
    """Make the view `entries` of all the deliveries. Its `file` is a place in the list that is returned.

    A file revises those before it. They stand as delivered, but FDA's add files follow its others, and its
    change files follow those. A table follows every file that was delivered before it.
    """
    ranked, latest = [], 0
    for number, delivery in enumerate(deliveries):
        for place, facts in enumerate(delivery.facts().files):
            file = DeliveredFile(**facts)
            latest = max(latest, file.lateness or 0)
            ranked.append(((latest if file.lateness is None else file.lateness, number, place), file))
    ranked.sort(key=lambda pair: pair[0])
    ranks = {(number, place): rank for rank, ((_, number, place), _) in enumerate(ranked)}

    # An empty table supplies the columns that were added after a delivery was written.
    database.from_arrow(ENTRY.empty_table()).create("no_entries")
    selects = ["FROM no_entries"]
    for number, delivery in enumerate(deliveries):
        own = [ranks[number, place] for place in range(len(delivery.facts().files))]
        database.read_parquet(
            list(map(str, Spool.files(delivery.folder))), hive_partitioning=False
        ).create_view(f"delivery_{number}")
        selects.append(f"SELECT * REPLACE ({own}[file + 1] AS file) FROM delivery_{number}")
    database.execute(f"CREATE VIEW entries AS {' UNION ALL BY NAME '.join(selects)}")
    return [PlacedFile(number, file) for (_, number, _), file in ranked]
