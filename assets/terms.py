"""The start of the terms pipeline, which every method shares."""

from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import terms_asset
from eigenterm.builds.recipes import unchanged_origins
from eigenterm.resources.store import TermsRun
from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.sources.vocabularies.kept import restore_thesaurus
from eigenterm.store.checks import DANGLING_RELATIONS, ROWS_SET_ASIDE, unique_key
from eigenterm.store.outputs import Output
from eigenterm.store.records import keep_record
from eigenterm.terms.selection import select


@terms_asset(
    deps=[SOURCES["vocabulary"]],
    kinds={"parquet"},
    checks=[unique_key("concepts", "concept_id"), ROWS_SET_ASIDE, DANGLING_RELATIONS],
)
def thesaurus(run: TermsRun) -> Output:
    """One row per live concept of the edition, beside its names, relations, types and retired ids.

    The sources are read once, into a record that the edition keeps.
    """
    sources, record = run.recipe.sources, run.recipe.thesaurus
    keep_record(record, lambda out: ingest_thesaurus(out, unchanged_origins(sources, record)))
    return run.stage(restore_thesaurus, record)


@terms_asset(deps=[thesaurus], kinds={"duckdb", "parquet"})
def selection(run: TermsRun) -> Output:
    """One row per name that the experiment's language, source, type and suppression filters keep."""
    return run.stage(select, run.input(thesaurus), run.experiment.select)
