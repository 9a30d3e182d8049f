"""A collection's descriptions, as the language models see them."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.files.stage_folder import Stages
from eigenterm.ngrams.model import as_array
from eigenterm.ngrams.vocabulary import TokenForm, Vocabulary
from eigenterm.reports.folders import ReportGroups
from eigenterm.reports.language_models.splits import apart_from, sample
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.text.tokens import Documents

CLASSES = ("interesting", "uninteresting")


class ReportTexts:
    def __init__(self, stages: Stages) -> None:
        self.ids, self.descriptions = map(as_array, stages.open(ReportTable).read("report_id", "description"))
        self.groups = stages.open(ReportGroups).column("group")  # equal for near-duplicates
        has_words = pc.match_substring_regex(self.descriptions, r"[^\s\pZ\pC]").fill_null(False)
        self._has_words = has_words.to_numpy(zero_copy_only=False)

    def described(self, chosen: np.ndarray | bool = True) -> np.ndarray:
        """The rows of a mask that have a description."""
        return np.flatnonzero(self._has_words & chosen)

    def labelled(self, labels: Mapping[str, str]) -> dict[str, np.ndarray]:
        ids = {name: [report_id for report_id in labels if labels[report_id] == name] for name in CLASSES}
        return {name: self.described(self._among(ids[name])) for name in CLASSES}

    def unlabelled(self, labels: Mapping[str, str], used: np.ndarray, size: int, seed: int) -> np.ndarray:
        """A sample of the unlabelled reports, without the rows in use and their near-duplicates."""
        rows = self.described(~self._among(list(labels)))
        return sample(apart_from(rows, used, self.groups), size, seed)

    def distinct(self, rows: np.ndarray) -> np.ndarray:
        """The first of each group of near-duplicates among the rows."""
        return np.sort(rows[np.unique(self.groups[rows], return_index=True)[1]])

    def _among(self, report_ids: list[str]) -> np.ndarray:
        return np.asarray(pc.is_in(self.ids, pa.array(report_ids, pa.string())))

    def encode(self, form: TokenForm, *row_sets: np.ndarray) -> tuple[Vocabulary, list[Documents]]:
        """Each set's sentences, over one vocabulary that all of them share."""
        vocabulary, sentences = Vocabulary.from_texts(self.descriptions.take(np.concatenate(row_sets)), form)
        bounds = np.cumsum([0, *map(len, row_sets)])
        return vocabulary, [sentences.take(np.arange(start, end)) for start, end in pairwise(bounds)]
