"""Stages `ngram_counts` and `language_models`: a model for each class, and one for the unlabelled."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.files.arrays import load_array, save_arrays
from eigenterm.files.stage_folder import Stages
from eigenterm.ngrams.counts import NgramCounts, count_ngrams, spell
from eigenterm.ngrams.mixture import Mixture, fit_mixture
from eigenterm.ngrams.model import LanguageModel, Scorer
from eigenterm.ngrams.settings import ModelSettings, Smoothing
from eigenterm.ngrams.smoothing import estimate
from eigenterm.ngrams.vocabulary import TokenForm
from eigenterm.reports.language_models.folders import (
    COUNT,
    PROBABILITY,
    LabelModels,
    ModelFacts,
    NgramFacts,
    ReportNgrams,
)
from eigenterm.reports.language_models.texts import CLASSES, ReportTexts
from eigenterm.text.tokens import Documents


def count_report_ngrams(
    out: Path,
    stages: Mapping[str, Path],
    labels: Mapping[str, str],
    form: TokenForm,
    order: int,
    max_unlabelled: int,
    seed: int,
) -> NgramFacts:
    """Write `ngram_counts`, and a folder of count tables for each class that has text."""
    texts = ReportTexts(Stages(stages))
    rows = texts.labelled(labels)
    rows["unlabelled"] = texts.unlabelled(labels, np.concatenate(list(rows.values())), max_unlabelled, seed)
    vocabulary, classes = texts.encode(form, *rows.values())
    with pq.ParquetWriter(ReportNgrams(out).ngram_counts, COUNT) as writer:
        for (label, own), sentences in zip(rows.items(), classes, strict=True):
            if not len(sentences.ids):
                continue
            counts = count_ngrams(vocabulary, sentences, order)
            (folder := out / label).mkdir()
            counts.save(folder)
            save_arrays(folder, **sentences._asdict(), groups=texts.groups[own])
            for n, table in enumerate(counts.tables, start=1):
                seen = np.flatnonzero(table.counts)
                ngrams = spell(vocabulary, counts.indexes[:n], seen)
                writer.write_table(_keyed(label, n, [ngrams, table.counts[seen]], COUNT))
    return NgramFacts(len(vocabulary), *map(len, rows.values()))


def estimate_report_models(out: Path, counts: Path, smoothing: Smoothing, mix_unlabelled: bool) -> ModelFacts:
    """Write `language_models`, and a folder for each model."""
    labels = [label for label in (*CLASSES, "unlabelled") if (counts / label).exists()]
    models = {label: estimate(NgramCounts.load(counts / label), smoothing) for label in labels}
    weights = {}
    with pq.ParquetWriter(LabelModels(out).language_models, PROBABILITY) as writer:
        for label, model in models.items():
            (out / label).mkdir()
            model.save(out / label)
            for n in range(1, model.order + 1):
                for rows in model.pieces(n):
                    writer.write_table(_keyed(label, n, model.entries(n, rows).columns, PROBABILITY))
            if mix_unlabelled and label in CLASSES and "unlabelled" in models:
                ids, offsets, groups = (load_array(counts / label, x) for x in ("ids", "offsets", "groups"))
                settings = ModelSettings(order=model.order, smoothing=smoothing)
                mixture = fit_mixture(model, Documents(ids, offsets), groups, models["unlabelled"], settings)
                weights[label] = mixture.weight
    notes = [f"{label.capitalize()} model: {note}" for label, model in models.items() for note in model.notes]
    return ModelFacts(labels, *map(weights.get, CLASSES), notes=notes)


def open_report_model(models: LabelModels, label: str) -> Scorer:
    """A stored model, with the unlabelled one mixed in if the experiment asks."""
    if label not in (built := sorted(models.facts.models)):
        raise UserError(f"The build has no model of {label} reports. It has: {', '.join(built) or 'none'}.")
    own, weight = LanguageModel.load(models.folder / label), vars(models.facts).get(f"{label}_weight")
    if weight is None:
        return own
    return Mixture(own.vocabulary, own, LanguageModel.load(models.folder / "unlabelled"), weight)


def _keyed(label: str, n: int, columns: list, schema: pa.Schema) -> pa.Table:
    rows = len(columns[0])
    return pa.table([pa.repeat(label, rows), pa.repeat(n, rows), *columns], names=schema.names).cast(schema)
