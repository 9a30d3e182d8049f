"""The assets that join the two pipelines."""

import dagster as dg

from eigenterm.assets.reports import reports
from eigenterm.assets.wiring import reports_asset
from eigenterm.core.site_settings import site_settings
from eigenterm.reports.concepts.harms import harm_files, index_harms
from eigenterm.reports.concepts.mentions import find_concepts
from eigenterm.reports.concepts.vocabulary import ReportVocabulary
from eigenterm.resources.store import ReportsRun
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.catalog import is_edition_or_family
from eigenterm.store.outputs import Output
from eigenterm.terms.annotation.known_words import list_files

# Any edition may feed a collection: the recipe says which, and no partition key does.
EDITION = dg.AssetDep("published_edition", partition_mapping=dg.AllPartitionMapping())


@reports_asset(kinds={"numpy"})
def harm_vocabulary(run: ReportsRun) -> Output | None:
    """The bundled MeSH, indexed for the collections that name no edition. They all share it."""
    if is_edition_or_family(run.recipe.edition) or not site_settings().annotate_up_to:
        return None
    return run.stage(index_harms, *harm_files())


@reports_asset(deps=[reports, harm_vocabulary, EDITION], kinds={"parquet"})
def report_concepts(run: ReportsRun) -> Output | None:
    """One row per mention of a concept in a report. A large collection with no edition gets it on demand."""
    if run.recipe.edition and is_edition_or_family(run.recipe.edition):  # it may have been removed
        vocabulary = ReportVocabulary.of_edition(run.recipe.edition)
    elif len(ReportTable(run.input(reports))) <= site_settings().annotate_up_to:
        vocabulary = ReportVocabulary.of_harms(run.input(harm_vocabulary))
    else:
        return None
    return run.stage(find_concepts, run.input(reports), vocabulary, list_files())
