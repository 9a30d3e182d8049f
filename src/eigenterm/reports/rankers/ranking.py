"""A collection's unlabelled reports in order, each with its nearest labelled ones."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.reports.collection import Collection, Labels
from eigenterm.reports.features import Examples, Marked
from eigenterm.reports.rankers.choice import Trainer
from eigenterm.reports.rankers.neighbours import nearest, similarity_blocks
from eigenterm.reports.vectors.space import Vectors
from eigenterm.store.catalog import Build
from eigenterm.store.label_database import is_default
from eigenterm.store.labels import LabelLog, Snapshot

if TYPE_CHECKING:
    from eigenterm.reports.rankers.marked import WordMarker

NEAREST = 3


class RankedCollection(Collection):
    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self._hints = lru_cache(maxsize=8)(self._read_hints)

    @cached_property
    def marker(self) -> "WordMarker":
        from eigenterm.reports.rankers.marked import WordMarker  # it loads numba, which is slow

        return WordMarker(self.features)

    def hints(self, stored: Snapshot) -> tuple[Vectors | None, Marked | None]:
        """A question's starting sentence and marked words, as a ranker takes them."""
        return self._hints(stored.sentence, tuple(stored.remarks.words.items()))

    def _read_hints(self, sentence: str, words: tuple) -> tuple[Vectors | None, Marked | None]:
        if not sentence and not words:
            return None, None
        embedded = self.features.descriptions.space.embed(self.marker.counts([sentence]))
        # The other methods are the Chicago report's, and keep no part of a sentence once they have labels.
        marked = self.marker.mark(dict(words), sentence if self.settings.method == "linear" else "")
        return embedded if embedded.has_words.any() else None, marked

    @cached_property
    def trainer(self) -> Trainer:
        return Trainer(self.features, self.settings)

    def rank(self, labels: Labels | None = None, **options: Any) -> pa.Table:
        """The unlabelled reports, most interesting first: `rank`, `report_id`, `score`, `nearest`.

        Given labels are used alone, and not stored. Scores order reports; they are not probabilities.
        Equal scores go by id. A report with no text comes last, with a null score.
        """
        return pa.concat_tables(self.rank_in_batches(labels, **options))

    def rank_in_batches(
        self,
        labels: Labels | None = None,
        *,
        question: str | None = None,
        top: int | None = None,
        subset: str | None = None,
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
        if subset:
            rows = rows[self.matching(subset, question, used)[rows]]
        rows = rows[np.argsort(-scores[rows], kind="stable")][:top]
        return self._ranked_batches(rows, scores, examples)

    def _examples(self, labels: Labels | None, question: str | None) -> tuple[dict[str, str], Examples]:
        stored = Snapshot()
        if labels is None:
            stored = LabelLog(self.name, question).read()
            used = self.labels(question, stored)
        elif question is not None:
            raise UserError("Give labels or a question, not both: given labels are used alone.")
        else:
            used = self.read_labels(labels)
        examples = Examples(*self.features.examples(used)[:2], *self.hints(stored))
        if examples.sentences or examples.marked:
            return used, examples
        if used and not len(examples.rows):
            raise UserError("No report with text is labelled interesting or uninteresting.")
        if labels is not None and not used:
            raise UserError("The labels hold no labelled report.")
        if not used:
            subject = f"The collection {self.name}" if is_default(question) else "That question"
            raise UserError(f"{subject} has no labels yet. Give {option('labels')} or run `eigenterm label`.")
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
        labelled, interesting, *_ = self.features.distinct(examples) if linear else examples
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
