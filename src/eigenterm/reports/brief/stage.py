"""Analysing a month, and the `brief` stage, which does so for the newest one after each delivery."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from eigenterm.files.duck import connect
from eigenterm.reports.brief.deaths import unfiled_deaths
from eigenterm.reports.brief.evidence import Evidence
from eigenterm.reports.brief.findings import find
from eigenterm.reports.brief.folder import MOST_FINDINGS, Analysis, BriefFacts, BriefFolder
from eigenterm.reports.brief.months import Calendar, Window
from eigenterm.reports.brief.terms import FEWEST_REPORTS, Files
from eigenterm.reports.folders import ReportGroups
from eigenterm.reports.query.makers import Corrections
from eigenterm.sources.reports.delivery import Delivered, open_entries
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.fingerprints import describe, digest

# A revision came with the last delivery that holds its report. That delivery's month is the newest so far.
REVISED = """
    WITH delivered AS ({entries}),
    months AS (
        SELECT delivery, max(max(date_received)) OVER (ORDER BY delivery) AS newest FROM delivered GROUP BY 1)
    SELECT report_id, strftime(max(newest), '%Y-%m') AS month
    FROM delivered SEMI JOIN report_revisions USING (report_id) JOIN months USING (delivery)
    GROUP BY 1 ORDER BY 1"""


def analyse(
    reports: ReportTable, groups: np.ndarray, window: Window, makers: Corrections, files: Files
) -> Analysis:
    rows = window.rows[window.is_now]
    analysis = Analysis(window.months, deaths=unfiled_deaths(reports, rows), notes=list(window.notes))
    if len(window.months) > 1 and len(rows) >= FEWEST_REPORTS:
        evidence = Evidence(reports, groups, window, makers, files)
        analysis.findings, analysis.boilerplate = find(evidence)
        if evidence.literature:
            analysis.notes.append(
                f"Reports that cite the literature are left out of the findings: {evidence.literature:,}."
            )
    return analysis


def inputs_digest(makers: Corrections, files: Files) -> str:
    return digest(describe([asdict(makers), files]))


def write_brief(
    out: Path,
    reports: Path,
    report_groups: Path,
    deliveries: Sequence[Delivered],
    makers: Corrections,
    files: Files,
) -> BriefFacts:
    folder, table = BriefFolder(out), ReportTable(reports)
    with connect(reports) as database:
        open_entries(database, deliveries)
        entries = " UNION ALL ".join(
            f"SELECT {number} AS delivery, report_id, date_received FROM delivery_{number}"
            for number in range(len(deliveries))
        )
        revised = database.sql(REVISED.format(entries=entries)).to_arrow_table()
    pq.write_table(revised.cast(BriefFolder.revised_reports.schema), folder.revised_reports)

    calendar = Calendar(table)
    if not calendar.months:
        return BriefFacts(None, 0, "")
    month = calendar.months[-1]
    analysis = analyse(
        table, ReportGroups(report_groups).column("group"), calendar.window(month), makers, files
    )
    folder.write(analysis)
    count = min(len(analysis.findings), MOST_FINDINGS)
    note = f"Findings for {month}: {count}. `eigenterm brief` shows what is new."
    return BriefFacts(month, count, inputs_digest(makers, files), notes=[note])
