"""A search, and what can be done with its matches."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.export import write_file
from eigenterm.reports.collection import Collection
from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.query.names import Marks
from eigenterm.reports.query.phrases import Phrase, sought_phrases
from eigenterm.reports.query.syntax import parse
from eigenterm.reports.search.counts import count_by, count_events
from eigenterm.reports.search.export import report_rows
from eigenterm.reports.vectors.tokens import text_matrix
from eigenterm.store.catalog import open_collection

MOST_SIMILAR = 100
MAX_ABOUT_CHARACTERS = 20_000


@dataclass(frozen=True)
class Matches:
    """The newest first, or in a search by meaning the most similar."""

    collection: Collection
    query: str
    question: str | None
    rows: np.ndarray
    similarities: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each report's record, with its labels and FDA's link."""
        return self.table()[1]

    def __getitem__(self, part: slice) -> "Matches":
        similarities = None if self.similarities is None else self.similarities[part]
        return Matches(self.collection, self.query, self.question, self.rows[part], similarities)

    @property
    def events(self) -> int:
        return count_events(self.collection, self.rows)

    @cached_property
    def marks(self) -> Marks:
        return self.collection.marks(self.question)

    @property
    def phrases(self) -> list[Phrase]:
        """What to highlight."""
        return sought_phrases(parse(self.query))

    def count_by(self, *fields: str, top: int | None = None) -> pa.Table:
        """The `reports` and `events` for each value of one field, or each pair of values of two."""
        return count_by(self.collection, self.rows, fields, self.marks, top)

    def makers(self) -> pa.Table:
        """`maker`, `spelling`, `reports` and `events`, for each name that was filed. Large makers lead."""
        names = self.collection.matcher.fields.maker_names()
        by_maker: dict[str, list[dict[str, Any]]] = {}
        for row in self.count_by("manufacturer").to_pylist():
            if maker := names.get((spelling := row.pop("manufacturer") or "").lower()):
                by_maker.setdefault(maker.lower(), []).append({"maker": maker, "spelling": spelling, **row})
        largest_first = sorted(by_maker.values(), key=lambda rows: -sum(row["reports"] for row in rows))
        schema = {"maker": pa.string(), "spelling": pa.string(), "reports": pa.int64(), "events": pa.int64()}
        return pa.Table.from_pylist([row for rows in largest_first for row in rows], pa.schema(schema))

    def table(self) -> tuple[list[str], Iterator[dict[str, Any]]]:
        """The columns and the rows of an export."""
        extra = None if self.similarities is None else pa.table({"similarity": self.similarities})
        return report_rows(self.collection, self.rows, self.question, extra)

    def write(self, path: str | os.PathLike) -> None:
        """Export the reports as .xlsx, .csv, .tsv or .jsonl."""
        write_file(Path(path), *self.table())


def search(
    collection: str | Collection,
    query: str = "",
    *,
    like: str | None = None,
    about: str | None = None,
    similar: int = MOST_SIMILAR,
    question: str | None = None,
    experiment: str | None = None,
) -> Matches:
    """The reports that match a query.

    With `like`, a report's id, or `about`, a sentence, it keeps that many `similar` ones in meaning.
    """
    searched = opened(collection, experiment)
    chosen = searched.matching(query, question)
    if not (like or about):
        order = searched.matcher.fields.newest_first
        return Matches(searched, query, question, order[chosen[order]])
    similarities = _similarities(searched, like, about)
    rows = np.flatnonzero(chosen & ~np.isnan(similarities))
    rows = rows[np.argsort(-similarities[rows], kind="stable")[:similar]]
    return Matches(searched, query, question, rows, similarities[rows])


def rename_maker(collection: str | Collection, old: str, new: str, *, one_spelling: bool = False) -> None:
    """Count a maker, or one filed spelling, under another name. A blank name takes back your corrections."""
    fields = opened(collection).matcher.fields
    fields.makers.correct(fields.values("manufacturer").names[:-1].to_pylist(), old, new, one_spelling)


def opened(collection: str | Collection, experiment: str | None = None) -> Collection:
    return Collection(open_collection(collection, experiment)) if isinstance(collection, str) else collection


def _similarities(collection: Collection, like: str | None, about: str | None) -> np.ndarray:
    """The ranker's mix of the cosines of words and of word vectors. NaN for the example and blank reports."""
    if like and about:
        raise UserError(f"Give {option('like')} or {option('about')}, not both.")
    if len(about or "") > MAX_ABOUT_CHARACTERS:
        raise UserError(f"A sentence to search by may have at most {MAX_ABOUT_CHARACTERS:,} characters.")
    vectors = collection.features.descriptions.vectors
    own_row = np.array([row_of(collection, like)] if like else [], int)
    if like:
        example = vectors[own_row]
    else:
        counts = text_matrix(collection.build.open(ReportTokens).folder, [about or ""])
        example = collection.features.descriptions.space.embed(counts)
    if not example.has_words.any():
        raise UserError(
            "That has no word that the reports use, other than stop words, so nothing is like it."
        )
    latent_share = collection.settings.ranker.latent_share if vectors.latent.shape[1] else 0
    similarities = vectors.similarities(example, latent_share).ravel().astype(np.float64).round(4)
    similarities[own_row] = similarities[~vectors.has_words] = np.nan
    return similarities


def row_of(collection: Collection, report_id: str) -> int:
    row = int(collection.features.rows_of([str(report_id).strip()])[0])
    if row < 0:
        raise UserError(f"The collection {collection.name} has no report with that id.")
    return row
