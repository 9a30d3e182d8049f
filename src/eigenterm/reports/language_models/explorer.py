"""Language models of any subset of a collection, built on request. The workbench calls these live."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.ngrams.api import DEFAULTS, Location
from eigenterm.ngrams.listing import most_distinctive, most_frequent
from eigenterm.ngrams.mixture import fit_mixture, fit_model
from eigenterm.ngrams.model import LanguageModel, Scorer, Texts, summarise
from eigenterm.ngrams.settings import MAX_ORDER, LmSettings, ModelSettings
from eigenterm.ngrams.vocabulary import TokenForm
from eigenterm.reports.collection import Collection
from eigenterm.reports.language_models.folders import LabelModels
from eigenterm.reports.language_models.occurrences import count_in, form_for
from eigenterm.reports.language_models.splits import apart_from, hold_out
from eigenterm.reports.language_models.stages import open_report_model
from eigenterm.reports.language_models.subset_counts import SubsetCounter
from eigenterm.reports.language_models.texts import CLASSES, ReportTexts
from eigenterm.store.catalog import open_collection

UNMIXED = LmSettings()
_TOTALS = ("held_out", "model", "trained_on", "reports", "words", "perplexity", "weight")
_SCORES = ("words", "log10_probability", "perplexity")


@dataclass(frozen=True)
class Comparison:
    """Models over one vocabulary, and what they make of the reports that were held out."""

    models: dict[str, Scorer]
    perplexities: pa.Table  # with the columns of _TOTALS
    reports: pa.Table  # held_out, model, report_id, words, log10_probability, perplexity
    notes: list[str]

    def surprise(self, texts: Texts) -> dict[str, pa.Table]:
        """Each model's surprise at each word."""
        return {name: model.surprise(texts) for name, model in self.models.items()}


class ReportModels:
    """One collection's language models. A subset is a query, and its text is its reports' descriptions."""

    def __init__(self, collection: Collection, labels: Mapping[str, str] | None = None) -> None:
        """`labels` maps report ids to labels. Without it, each call reads the collection's own."""
        self._collection, self.build, self._labels = collection, collection.build, labels
        self._question: str | None = None
        self._texts = ReportTexts(self.build)
        self._counter = SubsetCounter(self._texts)

    def for_question(self, question: str) -> Self:
        """The same reports under a question's labels. What is already read or counted is shared."""
        models = copy(self)
        models._question = question
        return models

    def model(self, subset: str = "", settings: ModelSettings = DEFAULTS) -> LanguageModel:
        vocabulary, (sentences,) = self._texts.encode(TokenForm.of(settings), self._rows(subset))
        return fit_model(vocabulary, sentences, settings)

    def built_model(self, label: str) -> Scorer:
        """The interesting, uninteresting or unlabelled model that the build stored."""
        if not self.build.has(LabelModels):
            use = f"Use {option('experiment')} ngram."
            raise UserError(f"The experiment {self.build.experiment} has no language models. {use}")
        return open_report_model(self.build.open(LabelModels), label)

    def descriptions(self, subset: str = "") -> pa.Table:
        """`report_id` and `description` of the subset's reports that have one."""
        return self._listed(self._rows(subset))

    def frequent(
        self, subset: str = "", n: int = 3, top: int = 30, settings: ModelSettings = DEFAULTS
    ) -> pa.Table:
        """`ngram`, `count` and `per_million`."""
        (counts,) = self._counter.count(TokenForm.of(settings), _length(n), self._rows(subset))
        return most_frequent(counts, n, top)

    def contrast(
        self,
        subset: str,
        against: str = "",
        n: int = 3,
        top: int = 30,
        settings: ModelSettings = DEFAULTS,
    ) -> pa.Table:
        """`ngram`, `count`, `other_count` and `g2`. The other side is `against`, less the subset itself.

        Near-duplicates count once, or one form letter would fill the list with its fragments.
        """
        rows = self._rows(subset)
        others = np.setdiff1d(self._rows(against, "The other subset"), rows, assume_unique=True)
        if not len(others):
            raise UserError("There is nothing to contrast with: the subset holds all the other reports too.")
        sides = map(self._texts.distinct, (rows, others))
        own, other = self._counter.count(TokenForm.of(settings), _length(n), *sides)
        return most_distinctive(own, other, n, top)

    def holding(self, ngram: str, subset: str = "", settings: ModelSettings = DEFAULTS) -> pa.Table:
        """`report_id`, `description` and `count`, of reports that hold an n-gram. Punctuation may vary."""
        rows = self._rows(subset)
        vocabulary, (sentences,) = self._texts.encode(form_for(ngram, TokenForm.of(settings)), rows)
        counts = count_in(ngram, vocabulary, sentences)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return self._listed(rows[order]).append_column("count", pa.array(counts[order]))

    def compare(
        self,
        subsets: Mapping[str, str] | None = None,
        held_out: str | None = None,
        settings: LmSettings = UNMIXED,
    ) -> Comparison:
        """Train a model on each named subset (by default the two classes), and score held-out reports.

        Without `held_out`, a seeded quarter of each subset is held out. No model sees them or their copies.
        """
        subsets = subsets or {label: f"label:{label}" for label in CLASSES}
        training, tests = self._split(subsets, held_out, settings.seed)
        row_sets = [*training.values(), *tests.values()]
        used, unlabelled = np.concatenate(row_sets), np.empty(0, np.int64)
        if settings.mix_unlabelled:
            labels = self._collection.marks(self._question, self._labels).labels
            unlabelled = self._texts.unlabelled(labels, used, settings.max_unlabelled, settings.seed)
            if not len(unlabelled):
                raise UserError("No unlabelled report lies outside the subsets, so no model can be mixed in.")
        vocabulary, (others, *sets) = self._texts.encode(TokenForm.of(settings), unlabelled, *row_sets)
        background = fit_model(vocabulary, others, settings) if len(unlabelled) else None
        models: dict[str, Scorer] = {}
        notes = []
        for (name, rows), sentences in zip(training.items(), sets, strict=False):
            models[name] = own = fit_model(vocabulary, sentences, settings)
            notes += [f"Model {_short_name(name, len(models))}: {note}" for note in own.notes]
            if background:
                models[name] = fit_mixture(own, sentences, self._texts.groups[rows], background, settings)
        totals, reports = [], []
        for (test, rows), sentences in zip(tests.items(), sets[len(training) :], strict=True):
            for name, model in models.items():
                scores = model.score_sentences(sentences)
                names = {"held_out": [test] * len(rows), "model": [name] * len(rows)}
                columns = names | {"report_id": self._texts.ids.take(rows)}
                reports.append(pa.table(columns | {key: scores[key] for key in _SCORES}))
                total = summarise([scores])
                figures = len(training[name]), total["texts"], total["words"], total["perplexity"]
                totals.append(dict(zip(_TOTALS, (test, name, *figures, model.weight), strict=True)))
        return Comparison(models, pa.Table.from_pylist(totals), pa.concat_tables(reports), notes)

    def _split(
        self, subsets: Mapping[str, str], held_out: str | None, seed: int
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        groups, random = self._texts.groups, np.random.default_rng(seed)
        roles = {
            name: f"The {name} class" if name in CLASSES else f"Subset {_short_name(name, number)}"
            for number, name in enumerate(subsets, start=1)
        }
        chosen = {name: self._rows(subset, roles[name]) for name, subset in subsets.items()}
        if held_out is None:
            tests = {name: hold_out(rows, groups, random) for name, rows in chosen.items()}
        else:
            tests = {"held out": self._rows(held_out, "The held-out subset")}
        held = np.concatenate(list(tests.values()))
        training = {name: apart_from(rows, held, groups) for name, rows in chosen.items()}
        for name, role in roles.items():
            if not len(training[name]):
                raise UserError(
                    f"All of {role[0].lower()}{role[1:]} is held out, so nothing is left to train on."
                )
            if held_out is None and not len(tests[name]):
                raise UserError(f"{role} has only one distinct description, so none can be held out.")
        return training, tests

    def _rows(self, subset: str, role: str = "The subset") -> np.ndarray:
        rows = self._texts.described(self._collection.matching(subset, self._question, self._labels))
        if not len(rows):
            raise UserError(f"{role} holds no report with a description.")
        return rows

    def _listed(self, rows: np.ndarray) -> pa.Table:
        texts = self._texts
        return pa.table({"report_id": texts.ids.take(rows), "description": texts.descriptions.take(rows)})


def load_report_models(
    collection: str, experiment: str | None = None, labels: Location | None = None
) -> ReportModels:
    """A built collection's language models, under its own labels or those of a file."""
    opened = Collection(open_collection(collection, experiment))
    return ReportModels(opened, None if labels is None else opened.read_labels(Path(labels)))


def _length(n: int) -> int:
    if not 1 <= n <= MAX_ORDER:
        raise UserError(f"The length of an n-gram must be from 1 to {MAX_ORDER}.")
    return n


def _short_name(name: str, number: int) -> str:
    """For messages. A longer name than A or B may be the text that was searched for."""
    return name if len(name) == 1 else str(number)
