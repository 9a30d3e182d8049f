"""The start of the reports pipeline, which every method shares."""

from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import reports_asset
from eigenterm.builds.deliveries import open_deliveries
from eigenterm.resources.store import ReportsRun
from eigenterm.sources.reports.ingest import merge_deliveries
from eigenterm.store.checks import ROWS_SET_ASIDE, unique_key
from eigenterm.store.outputs import Output


@reports_asset(
    deps=[SOURCES["deliveries"]],
    kinds={"duckdb", "parquet"},
    checks=[unique_key("reports", "report_id"), ROWS_SET_ASIDE],
)
def reports(run: ReportsRun) -> Output:
    """One row per report of the collection, with its description, narrative, dates and codes.

    It merges the collection's deliveries, each of which was read once and kept.
    """
    return run.stage(merge_deliveries, open_deliveries(run.recipe.name, run.recipe.standing))
