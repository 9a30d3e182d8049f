"""The evaluation that every terms method shares."""

from eigenterm.assets import linker, lsi, terms
from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import assets_in, terms_asset
from eigenterm.resources.store import TermsRun
from eigenterm.store.outputs import Output
from eigenterm.terms.linking.evaluation import evaluate

INDEX = assets_in([terms, linker, lsi])


@terms_asset(deps=[*INDEX, SOURCES["gold"]], kinds={"mlflow", "parquet"})
def term_evaluation(run: TermsRun) -> Output:
    """One row per gold phrase, with the rank of its concept. With no gold file, a self-check."""
    return run.stage(evaluate, run.inputs(INDEX), run.settings, run.recipe.gold)
