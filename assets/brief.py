"""The brief on a collection's newest month."""

from eigenterm.assets.ranking import report_groups
from eigenterm.assets.reports import reports
from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import reports_asset
from eigenterm.builds.deliveries import open_deliveries
from eigenterm.reports.brief.stage import write_brief
from eigenterm.reports.brief.terms import term_files
from eigenterm.reports.query.makers import MakerNames
from eigenterm.resources.store import ReportsRun
from eigenterm.store.outputs import Output


@reports_asset(deps=[reports, report_groups, SOURCES["deliveries"]], kinds={"scipy", "json"})
def brief(run: ReportsRun) -> Output:
    """The newest month's findings and unfiled deaths, and one row per revised report."""
    name = run.recipe.name
    deliveries, makers = open_deliveries(name, run.recipe.standing), MakerNames(name).read()
    return run.stage(
        write_brief, run.input(reports), run.input(report_groups), deliveries, makers, term_files()
    )
