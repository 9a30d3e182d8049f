"""A small collection, published without Dagster."""

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.reports.folders import ReportGroups
from eigenterm.reports.query.index import ReportIndex, index_reports
from eigenterm.sources.reports.report_table import REPORT, ReportTable
from eigenterm.store.catalog import Build, publish
from eigenterm.store.outputs import stage_folder


def publish_reports(descriptions, name="pumps", **columns):
    """Ids are R0, R1 and so on. Equal descriptions form a group."""
    folders = {
        reader.stage: stage_folder(reader.stage, name) for reader in (ReportTable, ReportGroups, ReportIndex)
    }
    build = Build(name, "default", folders, kind="collection")
    for folder in folders.values():
        folder.mkdir(parents=True)
    rows = range(len(descriptions))
    given = {"report_id": [f"R{row}" for row in rows], "description": descriptions, **columns}
    table = pa.table({key: given.get(key, [None] * len(rows)) for key in REPORT.names}, schema=REPORT)
    pq.write_table(table, build.open(ReportTable).reports)
    groups = pa.table({"group": list(map(descriptions.index, descriptions))})
    pq.write_table(groups, build.open(ReportGroups).report_groups)
    index_reports(build.open(ReportIndex).folder, build.open(ReportTable).folder)
    publish(build)
    return build
