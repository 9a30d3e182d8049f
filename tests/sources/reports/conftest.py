import itertools
from dataclasses import dataclass

import pyarrow.parquet as pq
import pytest

from eigenterm.sources.reports.ingest import ingest_reports
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.sources.reports.settings import ReportOptions


@dataclass
class Ingested:
    reports: dict
    accounting: list
    facts: dict
    revisions: list

    def column(self, name):
        return {report_id: report[name] for report_id, report in self.reports.items()}

    def lines(self, outcome):
        rows = [row for row in self.accounting if row["outcome"] == outcome]
        return {row["reason"]: sum(r["lines"] for r in rows if r["reason"] == row["reason"]) for row in rows}

    @property
    def notes(self):
        return " ".join(self.facts["notes"])


@pytest.fixture
def ingest(tmp_path):
    """Ingests paths, or files given as {name: content}, each as a source of its own."""
    runs = itertools.count()

    def run(files, **options):
        folder = tmp_path / f"run-{next(runs)}"
        (folder / "out").mkdir(parents=True)
        if isinstance(files, dict):
            for name, content in files.items():
                (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
            files = [folder / name for name in files]
        facts = vars(ingest_reports(folder / "out", files, ReportOptions(**options)))
        tables = {name: pq.read_table(folder / "out" / f"{name}.parquet") for name in ReportTable.schemas()}
        assert {name: table.schema for name, table in tables.items()} == ReportTable.schemas()
        reports = {report["report_id"]: report for report in tables["reports"].to_pylist()}
        assert len(reports) == len(tables["reports"]) == facts["reports"]
        revisions = tables["report_revisions"].to_pylist()
        return Ingested(
            reports, tables["accounting"].to_pylist(), facts, [tuple(row.values()) for row in revisions]
        )

    return run
