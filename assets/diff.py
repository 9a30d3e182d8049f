"""What changed since the family's previous edition."""

from eigenterm.assets.terms import thesaurus
from eigenterm.assets.wiring import terms_asset
from eigenterm.builds.editions import previous_edition
from eigenterm.resources.store import TermsRun
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.store.outputs import Output
from eigenterm.terms.diff.report import compare_editions


@terms_asset(deps=[thesaurus], kinds={"duckdb", "parquet"})
def edition_diff(run: TermsRun) -> Output | None:
    """One row per concept added, removed, merged, reidentified, renamed or moved since the previous edition.

    `report.html`, in the output's folder, shows the same for reading. A family's first edition has none.
    """
    previous = previous_edition(run.recipe.model_dump(mode="json"))
    if previous is None:
        return None
    old, new = previous.open(Thesaurus).folder, run.input(thesaurus)
    return run.stage(compare_editions, old, new, previous.name, run.recipe.name)
