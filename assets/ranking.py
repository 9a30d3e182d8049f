"""From co-occurrence counts to report vectors, near-duplicate groups and the evaluation of the ranking."""

from contextlib import suppress

from eigenterm.assets.counts import cooccurrence, report_tokens
from eigenterm.assets.reports import reports
from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import reports_asset
from eigenterm.builds.recipes import ReportsRecipe
from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.reports.folders import GivenLabels
from eigenterm.reports.given_labels import keep_labels
from eigenterm.reports.groups.grouping import group_reports, word_files
from eigenterm.reports.rankers.evaluation import FEWEST_PER_CLASS, evaluate_ranking, rarer_kind
from eigenterm.reports.vectors.association import associate
from eigenterm.reports.vectors.report_vectors import embed_reports
from eigenterm.reports.vectors.word_vectors import decompose
from eigenterm.resources.store import ReportsRun
from eigenterm.store.checks import RESIDUAL
from eigenterm.store.label_database import DEFAULT_QUESTION, questions
from eigenterm.store.labels import LabelLog
from eigenterm.store.outputs import Output

KINDS = {"numpy", "parquet"}


@reports_asset(deps=[cooccurrence], kinds=KINDS)
def association(run: ReportsRun) -> Output | None:
    """One row per pair of words that met: their PMI, or another measure of association."""
    if run.experiment.cooccurrence is None:
        return None
    if run.recipe.background and run.experiment.cooccurrence.corpus == "reports":
        progress.say(f"    {run.experiment_name} ignores {option('background')}, which `glsa` uses.")
    return run.stage(associate, run.input(cooccurrence), run.experiment.association)


@reports_asset(deps=[cooccurrence, association], kinds=KINDS, checks=[RESIDUAL])
def word_vectors(run: ReportsRun) -> Output | None:
    """One row per word: its coordinates on the leading eigenvectors of the association matrix."""
    if run.experiment.cooccurrence is None:
        return None
    return run.stage(decompose, run.input(cooccurrence), run.input(association), run.experiment.word_vectors)


@reports_asset(deps=[report_tokens, word_vectors], kinds=KINDS)
def report_vectors(run: ReportsRun) -> Output:
    """One row per report: the weights of its words, and the weighted sum of their vectors."""
    by_word = run.input(word_vectors) if run.experiment.cooccurrence else None
    return run.stage(embed_reports, run.input(report_tokens), by_word, run.experiment.report_vectors)


@reports_asset(deps=[reports], kinds=KINDS)
def report_groups(run: ReportsRun) -> Output:
    """One row per report: its group of near-duplicates, its card, and a hash of its text."""
    return run.stage(group_reports, run.input(reports), run.experiment.groups, word_files())


@reports_asset(deps=[reports, SOURCES["labels"]], kinds={"parquet"})
def given_labels(run: ReportsRun) -> Output | None:
    """One row per label in the file that the collection was built with."""
    if not run.recipe.labels:
        return None
    folder, stored = run.input(reports), ReportsRecipe.find(run.recipe.name)
    # A new file that fits no report is a mistake. A kept one's reports may just have been taken back.
    with suppress(*[UserError] if stored and stored.labels == run.recipe.labels else []):
        return run.stage(keep_labels, folder, run.recipe.labels)
    return None


LABELS = [given_labels, SOURCES["stored_labels"]]


def default_labels(run: ReportsRun) -> dict[str, str]:
    """The recipe's labels, else the stored ones. An asset that calls this depends on `LABELS`."""
    for folder in run.inputs([given_labels]).values():
        return GivenLabels(folder).read()
    return _stored_labels(run, DEFAULT_QUESTION)


def evaluation_labels(run: ReportsRun) -> dict[str, str]:
    """The default labels, unless they are too few to evaluate and another question has more."""
    best = labels = default_labels(run)
    if rarer_kind(labels) < FEWEST_PER_CLASS:
        stored = (_stored_labels(run, question) for question in questions(run.recipe.name))
        best = max([labels, *stored], key=lambda each: (rarer_kind(each), len(each)))
    if best is not labels:
        progress.say(
            f"    Evaluating on the {len(best):,} labels of the question that has most of both kinds."
        )
    return best


def _stored_labels(run: ReportsRun, question: str) -> dict[str, str]:
    return {id: kept.label for id, kept in LabelLog(run.recipe.name, question).read().labels.items()}


FEATURES = [reports, report_tokens, report_vectors, report_groups]


@reports_asset(deps=[*FEATURES, *LABELS], kinds=KINDS)
def report_evaluation(run: ReportsRun) -> Output:
    """One row per method, number of labels and random split: accuracy and AUC on the held-out labels."""
    experiment = run.experiment.model_copy(update={"description": ""})  # which changes no result
    return run.stage(evaluate_ranking, run.inputs(FEATURES), evaluation_labels(run), experiment)
