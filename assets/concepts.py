"""The asset that joins the two pipelines."""

import dagster as dg

from eigenterm.assets.reports import reports
from eigenterm.assets.wiring import reports_asset
from eigenterm.reports.concepts.mentions import find_concepts, named_edition
from eigenterm.resources.store import ReportsRun
from eigenterm.store import curation
from eigenterm.store.outputs import Output
from eigenterm.terms.annotation.annotator import stages_of
from eigenterm.terms.annotation.known_words import list_files

# Any edition may feed a collection: the recipe says which, and no partition key does.
EDITION = dg.AssetDep("published_edition", partition_mapping=dg.AllPartitionMapping())


@reports_asset(deps=[reports, EDITION], kinds={"parquet"})
def report_concepts(run: ReportsRun) -> Output | None:
    """One row per mention of a concept in a report, if the collection's recipe names an edition."""
    if not run.recipe.edition:
        return None
    edition = named_edition(run.recipe.edition)
    decisions = curation.decisions(edition.family)
    return run.stage(
        find_concepts, run.input(reports), edition.name, stages_of(edition), decisions, list_files()
    )
