"""What queries need."""

from eigenterm.assets.reports import reports
from eigenterm.assets.wiring import reports_asset
from eigenterm.reports.query.index import index_reports
from eigenterm.resources.store import ReportsRun
from eigenterm.store.outputs import Output


@reports_asset(deps=[reports], kinds={"numpy"})
def report_index(run: ReportsRun) -> Output:
    """For each word, where it stands in the descriptions and the manufacturers' narratives."""
    return run.stage(index_reports, run.input(reports))
