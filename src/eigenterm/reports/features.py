"""A built collection as the rankers see it: rows of vectors, in groups of near-duplicates."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import scipy.sparse as sp

from eigenterm.files.stage_folder import Stages
from eigenterm.reports.folders import ReportGroups, ReportVectors
from eigenterm.reports.vectors.space import Space, Vectors, load_sparse
from eigenterm.sources.reports.report_table import ReportTable

REFERENCE_REPORTS = 2000
NARRATIVE_MARKS = 0.5


class View:
    """The descriptions, or the manufacturers' narratives."""

    def __init__(self, space: Space, vectors: Vectors, groups: np.ndarray) -> None:
        self.space, self.vectors, self._groups = space, vectors, groups

    @classmethod
    def open(cls, folder: Path, name: str, groups: np.ndarray, pairs: sp.csr_array | None = None) -> Self:
        return cls(Space.open(folder, name), Vectors.open(folder, name, pairs), groups)

    @cached_property
    def reference_rows(self) -> np.ndarray:
        """A fixed sample of distinct reports, which stands for the collection when scores are scaled."""
        rows = np.flatnonzero(self.vectors.has_words)
        rows = rows[np.unique(self._groups[rows], return_index=True)[1]]
        return np.sort(np.random.default_rng(0).permutation(rows)[:REFERENCE_REPORTS])

    @cached_property
    def reference(self) -> Vectors:
        return self.vectors[self.reference_rows]

    @cached_property
    def average(self) -> Vectors:
        return self.reference.mean()


class Marked(NamedTuple):
    """What the analyst's marked words say, in standard deviations of the collection."""

    weights: np.ndarray  # by word
    scores: np.ndarray  # by report


class Examples(NamedTuple):
    """What a ranker learns from: labelled rows, a sentence on what is interesting, and marked words."""

    rows: np.ndarray
    interesting: np.ndarray
    sentences: Vectors | None = None
    marked: Marked | None = None

    def take(self, places: np.ndarray) -> Self:
        return self._replace(rows=self.rows[places], interesting=self.interesting[places])


class Features:
    """Opened from the stages `reports`, `report_groups` and `report_vectors`. It is read-only."""

    def __init__(self, stages: Stages) -> None:
        self.stages, folder = stages, stages.open(ReportVectors).folder
        groups = pq.read_table(stages.open(ReportGroups).report_groups)
        self.ids: pa.Array = groups["report_id"].combine_chunks()
        self.groups: np.ndarray = groups["group"].to_numpy()  # the first row with like wording
        self.cards: np.ndarray = groups["card"].to_numpy()  # the first row of those that share a label
        self.text_hashes: np.ndarray = groups["text_hash"].to_numpy()
        self.has_text: np.ndarray = groups["has_text"].to_numpy()
        pairs = load_sparse(stages.open(ReportGroups).folder, "word_pairs")
        self.descriptions = View.open(folder, "description", self.groups, pairs)
        has_narratives = (folder / "narrative.idf.npy").exists()
        self.narratives = View.open(folder, "narrative", self.groups) if has_narratives else None

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def reports(self) -> pa.Table:
        return self.stages.open(ReportTable).read()

    def views(self) -> list[tuple[View, float]]:
        """Each view, with how far a marked word counts in it."""
        return [(self.descriptions, 1.0), *([(self.narratives, NARRATIVE_MARKS)] if self.narratives else [])]

    def text_of(self, row: int) -> str | None:
        """A report's description, or else its manufacturer's narrative."""
        return self.reports["description"][row].as_py() or self.reports["manufacturer_narrative"][row].as_py()

    def rows_of(self, report_ids: list[str]) -> np.ndarray:
        """The rows of distinct ids, with -1 for an id that the collection lacks."""
        # Hashing the few ids and scanning the many is far quicker than the reverse.
        places = pc.index_in(self.ids, pa.array(report_ids, pa.string())).fill_null(-1).to_numpy()
        rows, found = np.full(len(report_ids), -1), np.flatnonzero(places >= 0)
        rows[places[found]] = found
        return rows

    def examples(self, labels: Mapping[str, str]) -> Examples:
        """The reports with text that are labelled interesting or uninteresting, in row order."""
        rows, said = self.rows_of(list(labels)), np.array(list(labels.values()), dtype=object)
        usable = np.flatnonzero((rows >= 0) & self.has_text[rows] & (said != "unsure"))
        usable = usable[np.argsort(rows[usable])]
        return Examples(rows[usable], said[usable] == "interesting")

    def distinct(self, examples: Examples) -> Examples:
        """One example for each group and label, so that fifty copies do not count as fifty reports."""
        keys = 2 * self.groups[examples.rows].astype(np.int64) + examples.interesting
        return examples.take(np.sort(np.unique(keys, return_index=True)[1]))
