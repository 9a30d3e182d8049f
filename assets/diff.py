"""What changed since the family's previous edition."""

from eigenterm.assets.terms import thesaurus
from eigenterm.assets.wiring import terms_asset
from eigenterm.builds.recipes import TermsRecipe
from eigenterm.resources.store import TermsRun
from eigenterm.store.outputs import Output
from eigenterm.terms.diff.report import compare_editions


@terms_asset(deps=[thesaurus], kinds={"duckdb", "parquet"})
def edition_diff(run: TermsRun) -> Output | None:
    """One row per concept added, removed, merged, reidentified, renamed or moved since the previous edition.

    `report.html`, in the output's folder, shows the same for reading. A family's first edition has none.
    """
    previous = run.recipe.previous and TermsRecipe.find(run.recipe.previous)
    if not previous:
        return None
    old, new = run.with_recipe(previous).input(thesaurus), run.input(thesaurus)
    return run.stage(compare_editions, old, new, previous.name, run.recipe.name)
