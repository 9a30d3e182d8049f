"""A collection's descriptions, as the language models see them."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from eigenterm.files.stage_folder import Stages
from eigenterm.ngrams.model import as_array
from eigenterm.ngrams.vocabulary import TokenForm, Vocabulary
from eigenterm.reports.folders import ReportGroups
from eigenterm.reports.language_models.splits import apart_from, sample
from eigenterm.reports.search.subsets import Subset, select_rows
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.text.tokens import Documents

CLASSES = ("interesting", "uninteresting")


class ReportTexts:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self.ids, self.descriptions = map(as_array, stages.open(ReportTable).read("report_id", "description"))
        self.groups = stages.open(ReportGroups).column("group")  # equal for near-duplicates
        has_words = pc.match_substring_regex(self.descriptions, r"[^\s\pZ\pC]").fill_null(False)
        self._has_words = has_words.to_numpy(zero_copy_only=False)

    def select(self, subset: Subset, labels: Mapping[str, str]) -> np.ndarray:
        """The subset's rows that have a description."""
        rows = select_rows(self._stages.stages, subset, labels)
        return rows[self._has_words[rows]]

    def labelled(self, labels: Mapping[str, str]) -> dict[str, np.ndarray]:
        return {name: self.select(Subset.of(labels=name), labels) for name in CLASSES}

    def unlabelled(self, labels: Mapping[str, str], used: np.ndarray, size: int, seed: int) -> np.ndarray:
        """A sample of the unlabelled reports, without the rows in use and their near-duplicates."""
        rows = self.select(Subset(labels=("unlabelled",)), labels)
        return sample(apart_from(rows, used, self.groups), size, seed)

    def encode(self, form: TokenForm, *row_sets: np.ndarray) -> tuple[Vocabulary, list[Documents]]:
        """Each set's sentences, over one vocabulary that all of them share."""
        vocabulary, sentences = Vocabulary.from_texts(self.descriptions.take(np.concatenate(row_sets)), form)
        bounds = np.cumsum([0, *map(len, row_sets)])
        return vocabulary, [sentences.take(np.arange(start, end)) for start, end in pairwise(bounds)]
