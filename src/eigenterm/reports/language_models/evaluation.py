"""Stage `lm_evaluation`: held-out perplexity under the matching and the mismatched model."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.files.stage_folder import Stages
from eigenterm.ngrams.mixture import fit_mixture, fit_model
from eigenterm.ngrams.model import LanguageModel, Scorer, summarise
from eigenterm.ngrams.settings import Form, LmSettings
from eigenterm.ngrams.vocabulary import TokenForm
from eigenterm.reports.language_models.folders import FIGURES, PERPLEXITY, Perplexities, PerplexityFacts
from eigenterm.reports.language_models.ratio import mean_log_ratio, words_seen
from eigenterm.reports.language_models.splits import hold_out
from eigenterm.reports.language_models.texts import CLASSES, ReportTexts


def evaluate_language_models(
    out: Path,
    stages: Mapping[str, Path],
    labels: Mapping[str, str],
    settings: LmSettings,
    language_models: Path | None = None,
) -> PerplexityFacts:
    """Run the Chicago report's experiment for every token form.

    `language_models`, if built on the same labels and settings, has one form's unlabelled model. Its models
    of the classes are of no use here, as they have seen the reports that are held out.
    """
    texts = ReportTexts(Stages(stages))
    classes = texts.labelled(labels)
    labelled = np.concatenate(list(classes.values()))
    interesting = np.arange(len(labelled)) < len(classes["interesting"])
    splits = list(_splits(interesting, texts.groups[labelled], settings))
    rows, notes = [], []
    if splits:
        unlabelled = texts.unlabelled(labels, labelled, settings.max_unlabelled, settings.seed)
        for form in get_args(Form):
            stored = language_models if form == settings.form else None
            rows += _evaluate(texts, form, labelled, interesting, unlabelled, splits, settings, stored)
        if not len(unlabelled):
            notes.append("Every report is labelled, so there was no unlabelled model to mix in.")
    else:
        notes = ["Perplexities were not compared: that needs two distinct labelled reports of each class."]
    pq.write_table(pa.Table.from_pylist(rows, PERPLEXITY), Perplexities(out).lm_evaluation)
    metrics = {
        f"{row['form']}.{'mixed' if row['mixed'] else 'alone'}.{row['held_out']}.{figure}": row[figure]
        for row, figure in product(rows, FIGURES)
    }
    return PerplexityFacts(len(labelled), len(splits), metrics=metrics, notes=notes)


def _splits(interesting: np.ndarray, groups: np.ndarray, settings: LmSettings) -> Iterator[np.ndarray]:
    """Masks of held-out reports that leave both classes on both sides."""
    random = np.random.default_rng(settings.seed)
    classes = [np.flatnonzero(interesting), np.flatnonzero(~interesting)]
    for _ in range(settings.splits):
        held = np.isin(groups, groups[np.concatenate([hold_out(rows, groups, random) for rows in classes])])
        if all(held[rows].any() and not held[rows].all() for rows in classes):
            yield held


def _evaluate(
    texts: ReportTexts,
    form: Form,
    labelled: np.ndarray,
    interesting: np.ndarray,
    unlabelled: np.ndarray,
    splits: list[np.ndarray],
    settings: LmSettings,
    stored: Path | None,
) -> list[dict]:
    vocabulary, (sentences, others) = texts.encode(TokenForm(form, settings.keep_case), labelled, unlabelled)
    background = None
    if len(unlabelled):
        background = (
            LanguageModel.load(stored / "unlabelled") if stored else fit_model(vocabulary, others, settings)
        )
    members = (interesting, ~interesting)
    figures: dict[tuple[bool, str], list[tuple[float, ...]]] = {}
    for held in splits:
        seen = words_seen(vocabulary, sentences.take(np.flatnonzero(~held)))
        alone: list[Scorer] = []
        mixed: list[Scorer] = []
        for member in members:
            training = sentences.take(np.flatnonzero(member & ~held))
            alone.append(model := fit_model(vocabulary, training, settings))
            if background:
                groups = texts.groups[labelled[member & ~held]]
                mixed.append(fit_mixture(model, training, groups, background, settings))
        for models, own in product(filter(None, (alone, mixed)), (0, 1)):
            test, pair = sentences.take(np.flatnonzero(members[own] & held)), (models[own], models[1 - own])
            perplexities = (summarise([scorer.score_sentences(test)])["perplexity"] for scorer in pair)
            matching, mismatched = (scorer.log_probabilities(test.ids)[0] for scorer in pair)
            preferred = (mean_log_ratio(test, matching - mismatched, seen) > 0).mean()
            found = (*map(np.log, perplexities), preferred, pair[0].weight)
            figures.setdefault((models is mixed, CLASSES[own]), []).append(found)
    rows = []
    for key, found_by_split in figures.items():
        means = np.mean(found_by_split, axis=0)
        means[:2] = np.exp(means[:2])  # the two perplexities were averaged as logarithms
        rows.append(dict(zip(PERPLEXITY.names, (form, *key, *means.tolist()), strict=True)))
    return rows
