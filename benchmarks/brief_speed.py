"""Seconds to analyse a month of 20,000 reports against a million from the twelve months before it.

The texts are real, drawn with replacement, and none counts as a near-duplicate. A planted fault must lead.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.support.measure import measure, require
from eigenterm.core.home import make_home
from eigenterm.reports.brief.months import Calendar
from eigenterm.reports.brief.stage import analyse
from eigenterm.reports.brief.terms import term_files
from eigenterm.reports.query.makers import Corrections
from eigenterm.sources.reports.report_table import REPORT, ReportTable

PLANTED, BATCH = 30, 20_000
SOURCE_COLUMNS = {
    "text_description": "description", "text_manufacturer": "manufacturer_narrative", "brand": "brand",
    "product_code": "product_code", "event_type": "event_type", "problem_codes": "problem_codes",
}  # fmt: skip


def write_reports(data: Path, earlier: int, now: int) -> ReportTable:
    real = pq.read_table(data / "reports/reports.parquet", columns=list(SOURCE_COLUMNS)).combine_chunks()
    real = real.rename_columns(list(SOURCE_COLUMNS.values()))
    chance, table = np.random.default_rng(0), ReportTable(Path(tempfile.mkdtemp(dir=make_home())))
    days = np.append(np.arange(earlier) * 366 // earlier, 366 + np.arange(now) * 31 // now)
    with table.writer() as write:
        for rows in np.array_split(np.arange(len(days)), len(days) // BATCH + 1):
            drawn = real.take(chance.integers(len(real), size=len(rows)))
            columns = dict(zip(drawn.column_names, drawn.columns, strict=True))
            burnt = pc.binary_join_element_wise(
                columns["description"].fill_null(""), "THE FLANGE IGNITED.", " "
            )
            columns["description"] = pc.if_else(rows >= len(days) - PLANTED, burnt, columns["description"])
            columns["report_id"] = pa.array(rows).cast(pa.string())
            columns["date_received"] = pa.array(np.datetime64("2024-01-01") + days[rows])
            write(
                pa.table({each.name: columns.get(each.name, pa.nulls(len(rows))) for each in REPORT}).cast(
                    REPORT
                )
            )
    return table


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="python -m benchmarks brief-speed")
    parser.add_argument(
        "--size", type=int, default=1_000_000, help="earlier reports; the month has a fiftieth"
    )
    earlier = parser.parse_args(options).size
    table = write_reports(data, earlier, earlier // 50)
    groups = np.arange(len(table))
    timed = measure(
        lambda: analyse(table, groups, Calendar(table).window("2025-01"), Corrections(), term_files())
    )
    findings = timed.value.findings
    require(bool(findings) and "flange" in " ".join(findings[0].terms), "The planted fault is not first")
    return {
        "earlier": earlier,
        "month": earlier // 50,
        "seconds": round(timed.seconds, 1),
        "findings": len(findings),
    }
