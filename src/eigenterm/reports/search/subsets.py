"""Choosing reports by label, product code, event type, date and text."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import Field, field_validator

from eigenterm.core.errors import UserError
from eigenterm.core.parameters import validate
from eigenterm.files.stage_folder import Stages
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.sources.reports.settings import ReportFilter

Label = Literal["interesting", "uninteresting", "unsure", "unlabelled"]

# The keys of a written subset, and the fields that they set.
KEYS = {
    "label": "labels",
    "code": "product_codes",
    "event": "event_types",
    "since": "since",
    "until": "until",
    "concept": "concepts",
}
MAX_SEARCH_CHARACTERS = 1000
_CONDITION = re.compile(r'([A-Za-z_-]{1,30})[:=](["“”][^"“”]*["“”]?|\S*)|["“”][^"“”]*["“”]?|[^\s"“”]+')
_TERM = re.compile(r'["“”]([^"“”]*)["“”]?|([^\s"“”]+)')


class Subset(ReportFilter):
    """Reports that meet every condition. Within one condition, any of its values will do."""

    labels: tuple[Label, ...] = ()
    concepts: tuple[str, ...] = Field(
        default=(), description="Ids or names of concepts that a report mentions, itself or by a descendant."
    )
    search: str = Field(
        default="",
        max_length=MAX_SEARCH_CHARACTERS,
        description='Words and "quoted phrases" that must all occur, in either narrative and in any case.',
    )

    @field_validator("labels", mode="before")
    @classmethod
    def _label_names(cls, value: Any) -> list[str]:
        listed = ",".join(value) if isinstance(value, list | tuple) else value or ""
        return re.findall(r"[^,\s]+", listed.lower().replace("unlabeled", "unlabelled"))

    @field_validator("concepts", mode="before")
    @classmethod
    def _concept_names(cls, value: Any) -> list[str]:
        """A name may hold commas, so one string is one concept."""
        names = value if isinstance(value, list | tuple) else [value or ""]
        return [name.strip() for name in names if name.strip()]

    @classmethod
    def of(cls, **conditions: Any) -> Self:
        """A subset from values that a user typed. A wrong one is a `UserError`."""
        given = {name: value for name, value in conditions.items() if value is not None}
        return validate(cls, given, "Cannot filter by that")

    @classmethod
    def parse(cls, written: str) -> Self:
        """Read `label:interesting code:FRN,MEB event:Death since:2020-01-01 "air in line"`."""
        values: dict[str, list[str]] = {}
        search = []
        for term in _CONDITION.finditer(written):
            if not term[1]:
                search.append(term[0])
            elif (key := term[1].lower()) in KEYS and (value := term[2].strip('"“” ')):
                values.setdefault(KEYS[key], []).append(value)
            else:
                raise UserError(
                    f"A subset's conditions are {', '.join(f'{key}:VALUE' for key in KEYS)}, with no space "
                    "after the colon. To search for text that holds a colon, put it in double quotes."
                )
        days = {field: values.pop(field)[-1] for field in ("since", "until") if field in values}
        return cls.of(search=" ".join(search), **values, **days)


def select_rows(
    stages: Mapping[str, Path], subset: Subset, labels: Mapping[str, str] | None = None
) -> np.ndarray:
    """The subset's row numbers in the `reports` stage, ascending. `labels` maps report ids to labels."""
    file = pq.ParquetFile(Stages(stages).open(ReportTable).reports)
    chosen = np.ones(file.metadata.num_rows, bool)
    for condition in _conditions(stages, file, subset, labels or {}):
        chosen &= condition.fill_null(False).to_numpy(zero_copy_only=False)
    return np.flatnonzero(chosen)


def _conditions(
    stages: Mapping[str, Path], file: pq.ParquetFile, subset: Subset, labels: Mapping[str, str]
) -> Iterator[pa.Array]:
    """For each condition that is set, which reports meet it."""

    def column(name: str) -> pa.ChunkedArray:
        return file.read([name])[name]

    if subset.labels:
        found = pc.index_in(column("report_id"), pa.array(list(labels), pa.string()))
        names = pa.array(list(labels.values()), pa.string()).take(found).fill_null("unlabelled")
        yield pc.is_in(names, pa.array(subset.labels))
    if subset.product_codes:
        codes, lists = pa.array(subset.product_codes), column("product_codes").combine_chunks()
        holds = np.zeros(len(lists), bool)
        holds[pc.list_parent_indices(lists).filter(pc.is_in(lists.flatten(), codes)).to_numpy()] = True
        yield pc.or_(pc.is_in(column("product_code"), codes), pa.array(holds))
    if subset.event_types:
        yield pc.is_in(column("event_type"), pa.array(subset.event_types))
    if subset.since:
        yield pc.greater_equal(column("date_received"), subset.since)
    if subset.until:
        yield pc.less_equal(column("date_received"), subset.until)
    if subset.concepts:
        from eigenterm.reports.concepts.filter import reports_with

        yield pa.array(reports_with(stages, subset.concepts))
    if patterns := [
        _pattern(words) for term in _TERM.findall(subset.search) if (words := "".join(term).split())
    ]:
        batches = file.iter_batches(columns=["description", "manufacturer_narrative"])
        yield pa.chunked_array([_holds_all(batch, patterns) for batch in batches], pa.bool_())


def _pattern(words: list[str]) -> str:
    """Match from the start of a word, so that "air" finds "airway" but not "repair"."""
    literals = [re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", word) for word in words]
    start = r"\b" if re.match(r"[A-Za-z0-9]", words[0]) else ""
    return start + r"[\s\pZ-]+".join(literals)


def _holds_all(texts: pa.RecordBatch, patterns: list[str]) -> pa.Array:
    holds = pa.repeat(True, len(texts))
    for pattern in patterns:
        found = (pc.match_substring_regex(column, pattern, ignore_case=True) for column in texts.columns)
        holds = pc.and_kleene(holds, pc.or_kleene(*found))
    return holds
