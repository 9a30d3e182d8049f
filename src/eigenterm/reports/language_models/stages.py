"""Stages `ngram_counts` and `language_models`: a model for each class, and one for the unlabelled."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.files.arrays import map_array, save_array
from eigenterm.ngrams.counts import NgramCounts, count_ngrams, spell
from eigenterm.ngrams.mixture import Mixture, fit_mixture
from eigenterm.ngrams.model import LanguageModel, Scorer
from eigenterm.ngrams.settings import ModelSettings, Smoothing
from eigenterm.ngrams.smoothing import estimate
from eigenterm.ngrams.vocabulary import TokenForm
from eigenterm.reports.language_models.texts import CLASSES, ReportTexts
from eigenterm.text.tokens import Documents

_KEY = [("label", pa.string()), ("n", pa.int8()), ("ngram", pa.string())]
COUNTS = pa.schema([*_KEY, ("count", pa.int64())])
MODELS = pa.schema([*_KEY, ("log10_probability", pa.float32()), ("log10_backoff", pa.float32())])


def count_report_ngrams(
    out: Path,
    stages: Mapping[str, Path],
    labels: Mapping[str, str],
    form: TokenForm,
    order: int,
    max_unlabelled: int,
    seed: int,
) -> dict:
    """Write `ngram_counts`, and a folder of count tables for each class that has text."""
    texts = ReportTexts(stages)
    rows = texts.labelled(labels)
    rows["unlabelled"] = texts.unlabelled(labels, np.concatenate(list(rows.values())), max_unlabelled, seed)
    vocabulary, classes = texts.encode(form, *rows.values())
    with pq.ParquetWriter(out / "ngram_counts.parquet", COUNTS) as writer:
        for (label, own), sentences in zip(rows.items(), classes, strict=True):
            if not len(sentences.ids):
                continue
            counts = count_ngrams(vocabulary, sentences, order)
            (folder := out / label).mkdir()
            counts.save(folder)
            for name, array in {**sentences._asdict(), "groups": texts.groups[own]}.items():
                save_array(folder / f"{name}.npy", array)
            for n, table in enumerate(counts.tables, start=1):
                seen = np.flatnonzero(table.counts)
                ngrams = spell(vocabulary, counts.indexes[:n], seen)
                writer.write_table(_keyed(label, n, [ngrams, table.counts[seen]], COUNTS))
    return {"vocabulary": len(vocabulary), **{f"{label}_reports": len(own) for label, own in rows.items()}}


def estimate_report_models(out: Path, counts: Path, smoothing: Smoothing, mix_unlabelled: bool) -> dict:
    """Write `language_models`, a folder for each model, and the weights that mix in the unlabelled one."""
    labels = [label for label in (*CLASSES, "unlabelled") if (counts / label).exists()]
    models = {label: estimate(NgramCounts.load(counts / label), smoothing) for label in labels}
    weights = {}
    with pq.ParquetWriter(out / "language_models.parquet", MODELS) as writer:
        for label, model in models.items():
            (out / label).mkdir()
            model.save(out / label)
            for n in range(1, model.order + 1):
                for rows in model.pieces(n):
                    writer.write_table(_keyed(label, n, model.entries(n, rows).columns, MODELS))
            if mix_unlabelled and label in CLASSES and "unlabelled" in models:
                ids, offsets, groups = (
                    map_array(counts / label / f"{x}.npy") for x in ("ids", "offsets", "groups")
                )
                settings = ModelSettings(order=model.order, smoothing=smoothing)
                mixture = fit_mixture(model, Documents(ids, offsets), groups, models["unlabelled"], settings)
                weights[label] = mixture.weight
    (out / "weights.json").write_text(json.dumps(weights))
    notes = [f"{label.capitalize()} model: {note}" for label, model in models.items() for note in model.notes]
    return {
        "models": labels,
        **{f"{label}_weight": round(x, 3) for label, x in weights.items()},
        "notes": notes,
    }


def open_report_model(models: Path, label: str) -> Scorer:
    """A model of the `language_models` stage, with the unlabelled one mixed in if the experiment asks."""
    built = sorted(folder.name for folder in models.iterdir() if folder.is_dir())
    if label not in built:
        raise UserError(f"The build has no model of {label} reports. It has: {', '.join(built) or 'none'}.")
    own, weights = LanguageModel.load(models / label), json.loads((models / "weights.json").read_text())
    if label not in weights:
        return own
    return Mixture(own.vocabulary, own, LanguageModel.load(models / "unlabelled"), weights[label])


def _keyed(label: str, n: int, columns: list, schema: pa.Schema) -> pa.Table:
    rows = len(columns[0])
    return pa.table([pa.repeat(label, rows), pa.repeat(n, rows), *columns], names=schema.names).cast(schema)
