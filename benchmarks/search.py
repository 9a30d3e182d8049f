"""A query with its count, facets and first page: the workbench over HTTP, against a scan in DuckDB.

The collection repeats the real reports' texts under new ids, with generated dates, makers and codes. DuckDB
has the table in memory, and scans it once for each query. It draws no page.
"""

import argparse
import os
import re
import statistics
from functools import partial
from pathlib import Path

import duckdb
import httpx
import pyarrow.parquet as pq

import eigenterm
from benchmarks.support.measure import measure, require
from benchmarks.support.workbench import connect, running_workbench
from eigenterm.core.home import home, make_home
from eigenterm.reports.query.index import ReportIndex
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store import catalog
from eigenterm.store.outputs import Output

COLLECTION, REPEATS = "searched", 3
# `has` is a macro over both texts.
QUERIES = {
    "fire": "has('fire')",
    "patient": "has('patient')",
    "(fire OR burn*) -stapler": "(has('fire') OR has('burn')) AND NOT has('stapler')",
    '"pump thrombosis"': r"has('pump\W+thrombosis\b')",
    '"it was reported that the"': r"has('it\W+was\W+reported\W+that\W+the\b')",
    "NOT fire": "NOT has('fire')",
    "alarm event:Death since:2022-01-01": (
        "event_type = 'Death' AND date_received >= '2022-01-01' AND has('alarm')"
    ),
}
FACETS = {
    "event": "event_type",
    "manufacturer": "manufacturer",
    "brand": "brand",
    "code": "unnest(product_codes)",
    "problem": "unnest(list_distinct(problem_codes))",
    "patient_problem": "unnest(list_distinct(patient_problem_codes))",
    "month": "strftime(date_received, '%Y-%m')",
}
_SOURCE = """
WITH real AS (FROM read_parquet($file, file_row_number = true))
SELECT id + 1 AS report_id, text_description, text_manufacturer, upper(brand) AS brand, problem_codes,
    patient_problems, ['Death', 'Injury', 'Malfunction'][(1 + hash(id) % 3)::INT] AS event_type,
    DATE '2015-01-01' + (id * 3650 // $reports)::INT AS date_received,
    'MAKER' || hash(id, 1) % 3000 || ', INC.' AS manufacturer, 'C' || hash(id, 2) % 2000 AS product_code
FROM (SELECT id, id * 7919 % $real AS file_row_number FROM range($reports) AS ids(id))
JOIN real USING (file_row_number)
"""


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="search")
    parser.add_argument("--reports", type=int, default=1_000_000)
    parser.add_argument("--home", type=Path, help="a folder in which to keep the collection for the next run")
    arguments = parser.parse_args(options)
    if arguments.home:
        os.environ["EIGENTERM_HOME"] = str(arguments.home)
    if COLLECTION not in catalog.names("collection"):
        real = data / "reports" / "reports.parquet"
        parameters = {
            "file": str(real),
            "real": pq.read_metadata(real).num_rows,
            "reports": arguments.reports,
        }
        duckdb.sql(_SOURCE, params=parameters).write_parquet(str(source := make_home() / "source.parquet"))
        eigenterm.build_reports(source, collection=COLLECTION, experiments="tf")
    build = catalog.open_collection(COLLECTION)
    with running_workbench(home(), home() / "workbench.log") as address, connect(address) as client:
        first = measure(partial(_page, client, "smoke")).seconds
        measure(partial(_page, client, "smoke"), repeats=10)  # until the server has warmed up
        ours = {query: measure(partial(_page, client, query), REPEATS) for query in QUERIES}
        facets = {query: {field: _facet(client, query, field) for field in FACETS} for query in QUERIES}
    database = duckdb.connect()
    database.read_parquet(str(build.open(ReportTable).reports)).create("reports")
    database.execute(
        r"CREATE MACRO has(pattern) AS coalesce(regexp_matches(description, '(?i)\b' || pattern), false) "
        r"OR coalesce(regexp_matches(manufacturer_narrative, '(?i)\b' || pattern), false)"
    )
    results = {}
    for query, condition in QUERIES.items():
        peer = measure(partial(_scan, database, condition), repeats=2)
        require(peer.value == (*ours[query].value, facets[query]), query)
        seconds = {"seconds": round(ours[query].seconds, 3), "duckdb_seconds": round(peer.seconds, 3)}
        results[query] = {"matches": peer.value[0], **seconds}
    index = build.open(ReportIndex)
    return {
        "reports": len(build.open(ReportTable)),
        "index": {"seconds": Output.read(index.folder).seconds, "mb": index.file.stat().st_size >> 20},
        "first_query_seconds": round(first, 2),
        "queries": results,
        "slowest_seconds": max(each["seconds"] for each in results.values()),
        "ratio": round(
            statistics.median(each["duckdb_seconds"] / each["seconds"] for each in results.values()), 1
        ),
    }


def _page(client: httpx.Client, query: str) -> tuple[int, list[str]]:
    page = client.post("/reports", data={"collection": COLLECTION, "query": query}).raise_for_status().text
    count = re.findall(r'role="status">([\d,]+) report', page)[0]
    return int(count.replace(",", "")), re.findall(r">Report (\d+)<", page)


def _facet(client: httpx.Client, query: str, field: str) -> list[int]:
    asked = {"collection": COLLECTION, "query": query, "by": [field], "top": 10_000}
    rows = client.post("/api/search", json=asked).raise_for_status().json()["rows"]
    return sorted((row["reports"] for row in rows if row[field]), reverse=True)[:6]


def _scan(database: duckdb.DuckDBPyConnection, condition: str) -> tuple[int, list[str], dict[str, list[int]]]:
    fields = (
        "report_id, event_type, manufacturer, brand, product_codes, COLUMNS('problem_codes'), date_received"
    )
    database.execute(f"CREATE OR REPLACE TEMP TABLE found AS SELECT {fields} FROM reports WHERE {condition}")
    newest = database.sql(
        "SELECT report_id FROM found ORDER BY date_received DESC, report_id::INT DESC LIMIT 20"
    )
    facets = {}
    for field, value in FACETS.items():
        counts = f"SELECT count(*) AS n FROM (SELECT {value} AS v FROM found) WHERE v NOT NULL GROUP BY v"
        facets[field] = [count for (count,) in database.sql(f"{counts} ORDER BY n DESC LIMIT 6").fetchall()]
    return len(database.table("found")), [report_id for (report_id,) in newest.fetchall()], facets
