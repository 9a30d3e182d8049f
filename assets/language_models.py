"""The Chicago report's n-gram language models, for experiments with a `language_model` section."""

from eigenterm.assets.ranking import LABELS, default_labels, evaluation_labels, report_groups
from eigenterm.assets.reports import reports
from eigenterm.assets.wiring import reports_asset
from eigenterm.ngrams.vocabulary import TokenForm
from eigenterm.reports.language_models.evaluation import evaluate_language_models
from eigenterm.reports.language_models.stages import count_report_ngrams, estimate_report_models
from eigenterm.resources.store import ReportsRun
from eigenterm.store.outputs import Output

KINDS = {"numpy", "parquet"}
TEXTS = [reports, report_groups]


@reports_asset(deps=[*TEXTS, *LABELS], kinds=KINDS)
def ngram_counts(run: ReportsRun) -> Output | None:
    """One row per label and n-gram: its count in the interesting, uninteresting or unlabelled reports."""
    if (settings := run.experiment.language_model) is None:
        return None
    counting = TokenForm.of(settings), settings.order, settings.max_unlabelled, settings.seed
    return run.stage(count_report_ngrams, run.inputs(TEXTS), default_labels(run), *counting)


@reports_asset(deps=[ngram_counts], kinds=KINDS)
def language_models(run: ReportsRun) -> Output | None:
    """One row per label and n-gram: its smoothed probability and its back-off weight."""
    if (settings := run.experiment.language_model) is None:
        return None
    return run.stage(
        estimate_report_models, run.input(ngram_counts), settings.smoothing, settings.mix_unlabelled
    )


@reports_asset(deps=[*TEXTS, *LABELS, language_models], kinds=KINDS)
def lm_evaluation(run: ReportsRun) -> Output | None:
    """One row per token form, mixture and class: held-out perplexity under its own model and the other."""
    if (settings := run.experiment.language_model) is None:
        return None
    labels = evaluation_labels(run)
    models = run.input(language_models) if labels == default_labels(run) else None
    return run.stage(evaluate_language_models, run.inputs(TEXTS), labels, settings, models)
