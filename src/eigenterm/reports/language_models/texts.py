"""A collection's descriptions, as the language models see them."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from eigenterm.ngrams.model import as_array
from eigenterm.ngrams.vocabulary import TokenForm, Vocabulary
from eigenterm.reports.language_models.splits import apart_from, exact_twins, has_words, sample
from eigenterm.reports.search.subsets import Subset, select_rows
from eigenterm.text.tokens import Documents

CLASSES = ("interesting", "uninteresting")


class ReportTexts:
    def __init__(self, stages: Mapping[str, Path]) -> None:
        self._stages = stages
        table = pq.read_table(stages["reports"] / "reports.parquet", columns=["report_id", "description"])
        self.ids, self.descriptions = map(as_array, table.columns)
        self._has_words = has_words(self.descriptions)

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each report, which its near duplicates share; failing those, its exact ones."""
        if "report_groups" in self._stages:
            return pq.read_table(self._stages["report_groups"] / "report_groups.parquet")["group"].to_numpy()
        return exact_twins(self.descriptions)

    def select(self, subset: Subset, labels: Mapping[str, str]) -> np.ndarray:
        """The subset's rows that have a description."""
        rows = select_rows(self._stages, subset, labels)
        return rows[self._has_words[rows]]

    def labelled(self, labels: Mapping[str, str]) -> dict[str, np.ndarray]:
        return {name: self.select(Subset.of(labels=name), labels) for name in CLASSES}

    def unlabelled(self, labels: Mapping[str, str], used: np.ndarray, size: int, seed: int) -> np.ndarray:
        """A sample of the unlabelled reports that are neither among the rows in use nor their twins."""
        rows = self.select(Subset(labels=("unlabelled",)), labels)
        return sample(apart_from(rows, used, self.groups), size, seed)

    def encode(self, form: TokenForm, *row_sets: np.ndarray) -> tuple[Vocabulary, list[Documents]]:
        """Each set's sentences, over one vocabulary that all of them share."""
        vocabulary, sentences = Vocabulary.from_texts(self.descriptions.take(np.concatenate(row_sets)), form)
        places = np.split(
            np.arange(len(sentences.offsets) - 1), np.cumsum([len(rows) for rows in row_sets[:-1]], dtype=int)
        )
        return vocabulary, [sentences.take(place) for place in places]
