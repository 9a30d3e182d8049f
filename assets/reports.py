"""The start of the reports pipeline, which every method shares."""

from eigenterm.assets.wiring import reports_asset
from eigenterm.resources.store import ReportsRun
from eigenterm.sources.reports.ingest import ingest_reports
from eigenterm.store.checks import ROWS_SET_ASIDE, unique_key
from eigenterm.store.outputs import Output


@reports_asset(
    kinds={"duckdb", "parquet"},
    checks=[unique_key("reports", "report_id"), ROWS_SET_ASIDE],
)
def reports(run: ReportsRun) -> Output:
    """One row per report of the collection, with its description, narrative, dates and codes.

    It is read once, however many experiments use it.
    """
    return run.stage(ingest_reports, run.recipe.sources, run.recipe.options)
