"""The `report_concepts` stage, and which edition a collection is annotated with."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.core.parallel import run_in_order
from eigenterm.core.progress import task
from eigenterm.files.stage_folder import Stages
from eigenterm.reports.concepts.folder import ANCESTOR, FIELDS, MENTION, MentionFacts, ReportConcepts
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store import catalog, curation
from eigenterm.store.catalog import Build
from eigenterm.store.curation import PhraseDecision
from eigenterm.store.families import find_family
from eigenterm.store.fingerprints import describe, digest
from eigenterm.terms.annotation.annotator import find_mentions, stages_of
from eigenterm.terms.annotation.dictionary import Dictionary
from eigenterm.terms.annotation.known_words import KnownWords
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.mapping.curation import Rules

SHARD_REPORTS = 4096


def named_edition(name: str) -> Build:
    """The edition of that name, or else the current edition of the family of that name."""
    family = None if name in catalog.names("edition") else find_family(name)
    return catalog.open_edition(family.current if family else name)


def edition_of(collection: Build) -> Build | None:
    """The edition that a collection's recipe names, as it stands today."""
    name = collection.recipe.get("edition")
    return named_edition(name) if name else None


def edition_changed(collection: Build) -> bool:
    """Whether the collection's edition was rebuilt, replaced or curated since its reports were annotated."""
    if not collection.has(ReportConcepts):
        return False
    used = collection.open(ReportConcepts).facts.edition_version
    try:
        edition = named_edition(collection.recipe["edition"])
        return used != _version(edition.name, stages_of(edition), curation.decisions(edition.family))
    except UserError:  # it was removed, or can no longer annotate; a rebuild says which
        return True


def _version(edition: str, stages: Mapping[str, Path], decisions: Sequence[PhraseDecision]) -> str:
    return digest(describe([edition, stages, decisions]))


def find_concepts(
    out: Path,
    reports: Path,
    edition: str,
    stages: dict[str, Path],
    decisions: Sequence[PhraseDecision],
    word_lists: Sequence[Sequence[Path]],
    *,
    executor: Executor,
) -> MentionFacts:
    """`stages` are the edition's, and `decisions` its curators'."""
    folder, file = ReportConcepts(out), pq.ParquetFile(ReportTable(reports).reports)
    annotate = partial(_annotate, edition, Stages(stages), decisions, KnownWords.read(word_lists))
    found: set[str] = set()
    mentions = negated = 0
    with (
        pq.ParquetWriter(folder.report_concepts, MENTION) as writer,
        task("Finding concepts", file.metadata.num_rows) as advance,
    ):
        for table in run_in_order(executor, annotate, _shards(file)):
            writer.write_table(table)
            found.update(table["concept_id"].unique().to_pylist())
            mentions, negated = mentions + len(table), negated + int(table["negated"].to_numpy().sum())
            advance(SHARD_REPORTS)
    pq.write_table(_ancestors(Stages(stages).open(Concepts), sorted(found)), folder.report_concept_ancestors)
    note = f"{len(found):,} concepts of the edition {edition}; {negated:,} mentions are negated."
    version = _version(edition, stages, decisions)
    return MentionFacts(edition, version, mentions, negated, len(found), notes=[note])


def _shards(file: pq.ParquetFile) -> Iterator[tuple[int, pa.RecordBatch]]:
    first = 0
    for batch in file.iter_batches(SHARD_REPORTS, columns=["report_id", *FIELDS]):
        yield first, batch
        first += len(batch)


def _annotate(
    edition: str,
    stages: Stages,
    decisions: Sequence[PhraseDecision],
    lists: KnownWords,
    shard: tuple[int, pa.RecordBatch],
) -> pa.Table:
    first, batch = shard
    reports = batch.to_pylist()
    distinct = list({report[field]: None for report in reports for field in FIELDS if report[field]})
    concepts = stages.open(Concepts)
    dictionary = Dictionary(stages.open(NameIndex), concepts, lists, Rules(decisions, concepts))
    found = dict(zip(distinct, find_mentions(dictionary, distinct), strict=True))
    rows = [
        {"row": row, "report_id": report["report_id"], "field": field, "edition": edition} | each.as_dict()
        for row, report in enumerate(reports, start=first)
        for field in FIELDS
        for each in found.get(report[field], ())
    ]
    return pa.Table.from_pylist(rows, MENTION)


def _ancestors(concepts: Concepts, concept_ids: list[str]) -> pa.Table:
    owners, rows = [], []
    for concept_id in concept_ids:
        above = concepts.reachable(cast(int, concepts.row(concept_id)), "parents")
        owners += [concept_id] * len(above)
        rows += above
    columns = [owners, *(concepts.values(column, np.array(rows)) for column in ("concept_id", "name"))]
    return pa.table(columns, schema=ANCESTOR)
