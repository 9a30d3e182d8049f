"""The words of a collection's reports, and how often they occur together."""

from eigenterm.assets.reports import reports
from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import reports_asset
from eigenterm.core.home import conf_layers
from eigenterm.reports.vectors.cooccurrence import count_cooccurrence, restore_cooccurrence, saved_counts
from eigenterm.reports.vectors.tokens import tokenise_reports
from eigenterm.resources.store import ReportsRun
from eigenterm.store.outputs import Output


@reports_asset(deps=[reports], kinds={"python", "parquet"})
def report_tokens(run: ReportsRun) -> Output:
    """One row per report: the word ids of its description and of its manufacturer's narrative."""
    settings = run.experiment.tokens
    stop_lists = conf_layers("words/stop_words.txt") if settings.stop_words == "drop" else []
    return run.stage(tokenise_reports, run.input(reports), settings, stop_lists)


@reports_asset(deps=[report_tokens, SOURCES["background"]], kinds={"python", "parquet"})
def cooccurrence(run: ReportsRun) -> Output | None:
    """One row per pair of words: how often they share a window, in the reports or a background corpus."""
    settings = run.experiment.cooccurrence
    if settings is None:
        return None
    background = run.recipe.background if settings.corpus != "reports" else ()
    if saved := saved_counts(background, run.experiment_name):
        return run.stage(restore_cooccurrence, run.input(report_tokens), saved, settings)
    return run.stage(count_cooccurrence, run.input(report_tokens), background, settings)
