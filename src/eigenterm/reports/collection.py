"""A built collection of reports, and its ranking."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.reports.given_labels import match_ids, read_given_labels
from eigenterm.reports.rankers.choice import Trainer
from eigenterm.reports.rankers.features import Examples, Features
from eigenterm.reports.rankers.neighbours import nearest, similarity_blocks
from eigenterm.reports.search.subsets import Subset, select_rows
from eigenterm.reports.settings import ReportsExperiment
from eigenterm.reports.vectors.space import Vectors
from eigenterm.sources.labels import Label, parse_label, read_labels
from eigenterm.store import labels as label_store
from eigenterm.store.catalog import Build, open_collection
from eigenterm.store.labels import DEFAULT_QUESTION, LabelLog, Snapshot, question_name

if TYPE_CHECKING:
    from eigenterm.reports.screening.loop import Screening

Labels = Mapping[Any, Any] | str | os.PathLike | SourceFile
NEAREST = 3


def load_collection(name: str, experiment: str | None = None) -> "Collection":
    return Collection(open_collection(name, experiment))


def as_subset(subset: Subset | str | None) -> Subset:
    return Subset.parse(subset) if isinstance(subset, str) else subset or Subset()


def as_label(value: Any) -> Label:
    label = parse_label(str(value))
    if label is None:
        raise UserError("A label is interesting or uninteresting (yes/no, true/false, 1/0), or unsure.")
    return label


class Collection:
    """One build of a collection. Threads may share it, and it sees new labels at once."""

    def __init__(self, build: Build) -> None:
        self.build, self.name = build, build.name
        self.settings = ReportsExperiment(**build.settings)

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def features(self) -> Features:
        return Features(self.build.stages)

    @cached_property
    def trainer(self) -> Trainer:
        settings = self.settings
        return Trainer(self.features, settings.method, settings.ranker, settings.language_model)

    @cached_property
    def _given_labels(self) -> dict[str, str]:
        return read_given_labels(self.build.stages.get("given_labels"))

    def questions(self) -> list[str]:
        """The default question, and those that have a label or a starting sentence."""
        return [
            DEFAULT_QUESTION,
            *(name for name in label_store.questions(self.name) if not _is_default(name)),
        ]

    def labels(self, question: str | None = None, stored: Snapshot | None = None) -> dict[str, str]:
        """The stored labels. For the default question, they are laid over those that the build was given."""
        stored = stored or LabelLog(self.name, question).read()
        given = self._given_labels if _is_default(question) else {}
        return given | {report_id: kept.label for report_id, kept in stored.labels.items()}

    def changed(self, question: str | None = None, stored: Snapshot | None = None) -> list[str]:
        """The reports whose text has changed since their stored label was given."""
        labels = (stored or LabelLog(self.name, question).read()).labels
        rows = self.features.rows_of(list(labels))
        now = zip(rows.tolist(), self.features.text_hashes[rows].tolist(), strict=True)
        return [
            report_id
            for (report_id, kept), (row, text_hash) in zip(labels.items(), now, strict=True)
            if row >= 0 and kept.text_hash not in (None, text_hash)
        ]

    def descriptions(self, report_ids: list[str]) -> list[str | None]:
        column = pq.read_table(self.build.stages["reports"] / "reports.parquet", columns=["description"])[0]
        return [column[row].as_py() if row >= 0 else None for row in self.features.rows_of(report_ids)]

    def read_labels(self, labels: Labels) -> dict[str, str]:
        """Labels from a file or a mapping, under this collection's ids."""
        if isinstance(labels, Mapping):
            given = {str(report_id): as_label(label) for report_id, label in labels.items()}
        else:
            given = read_labels(labels if isinstance(labels, SourceFile) else Path(labels))
        matched, notes = match_ids(given, self.build.stages["reports"])
        for note in notes:
            progress.say(note)
        return matched

    def screen(self, question: str | None = None) -> "Screening":
        """The screening loop for a question."""
        from eigenterm.reports.screening.loop import Screening

        return Screening(self, question)

    def embed_sentence(self, sentence: str) -> Vectors:
        from eigenterm.reports.vectors.tokens import text_matrix

        return self.features.descriptions.space.embed(
            text_matrix(self.build.stages["report_tokens"], [sentence])
        )

    def rank(
        self,
        labels: Labels | None = None,
        *,
        question: str | None = None,
        top: int | None = None,
        subset: Subset | str | None = None,
    ) -> pa.Table:
        """The unlabelled reports, most interesting first: `rank`, `report_id`, `score`, `nearest`.

        Given labels are used alone, and not stored. Scores order reports; they are not probabilities.
        Equal scores go by id. A report with no description comes last, with a null score.
        """
        return pa.concat_tables(self.rank_in_batches(labels, question=question, top=top, subset=subset))

    def rank_in_batches(
        self,
        labels: Labels | None = None,
        *,
        question: str | None = None,
        top: int | None = None,
        subset: Subset | str | None = None,
    ) -> Iterator[pa.Table]:
        """As `rank`, a part at a time. Faults in the labels are raised before it returns."""
        if top is not None and top < 1:
            raise UserError("The number of reports to list must be at least 1.")
        used, examples = self._examples(labels, question)
        features = self.features
        scores = np.where(features.has_text, self.trainer.fit(examples).scores(), -np.inf)
        # Sums of floats depend on their order, and copies of one report must tie.
        scores = scores.astype(np.float64).round(5) + 0.0
        rows = np.setdiff1d(np.arange(len(features)), features.rows_of(list(used)), assume_unique=True)
        if (subset := as_subset(subset)) != Subset():
            rows = np.intersect1d(rows, select_rows(self.build.stages, subset, used), assume_unique=True)
        rows = rows[np.argsort(-scores[rows], kind="stable")][:top]
        return self._ranked_batches(rows, scores, examples)

    def _examples(self, labels: Labels | None, question: str | None) -> tuple[dict[str, str], Examples]:
        sentence = ""
        if labels is None:
            stored = LabelLog(self.name, question).read()
            used, sentence = self.labels(question, stored), stored.sentence
        elif question is not None:
            raise UserError("Give labels or a question, not both: given labels are used alone.")
        else:
            used = self.read_labels(labels)
        examples = self.features.examples(used)
        if sentence:
            return used, examples._replace(sentences=self.embed_sentence(sentence))
        if used and not len(examples.rows):
            raise UserError("No report with a description is labelled interesting or uninteresting.")
        if labels is not None and not used:
            raise UserError("The labels hold no labelled report.")
        if not used:
            subject = f"The collection {self.name}" if _is_default(question) else "That question"
            raise UserError(f"{subject} has no labels yet. Give --labels FILE, or run `eigenterm label`.")
        return used, examples

    def _ranked_batches(self, rows: np.ndarray, scores: np.ndarray, examples: Examples) -> Iterator[pa.Table]:
        done = 0
        for neighbours in self.nearest_labelled(rows, examples):
            batch = rows[done : done + len(neighbours)]
            yield pa.table(
                {
                    "rank": np.arange(done, done := done + len(batch)) + 1,
                    "report_id": self.features.ids.take(batch),
                    "score": pa.array(scores[batch], mask=~self.features.has_text[batch]),
                    "nearest": neighbours,
                }
            )

    def nearest_labelled(self, rows: np.ndarray, examples: Examples) -> Iterator[pa.Array]:
        """In batches, for each row: a list of (`report_id`, `label`, `similarity`), nearest first."""
        linear = self.settings.method == "linear"
        labelled, interesting, _ = self.features.distinct(examples) if linear else examples
        count = max(NEAREST, 0 if linear else self.settings.ranker.k)
        names = pa.array(["uninteresting", "interesting"]).take(interesting.astype(np.int8))
        for block in similarity_blocks(self.features.descriptions, rows, labelled, self.trainer.latent_share):
            columns, similarities = nearest(block, count)
            related = np.broadcast_to(block.any(axis=1, keepdims=True), columns.shape)
            fields = {
                "report_id": self.features.ids.take(labelled[columns[related]]),
                "label": names.take(columns[related]),
                "similarity": pa.array(similarities[related].astype(np.float64).round(4)),
            }
            entries = pa.StructArray.from_arrays(list(fields.values()), list(fields))
            yield pa.ListArray.from_arrays(np.append(0, np.cumsum(related.sum(axis=1))), entries)


def _is_default(question: str | None) -> bool:
    return question_name(question).lower() == DEFAULT_QUESTION
