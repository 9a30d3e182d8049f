"""The `report_concepts` stage."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.core.processes import run_on_cores, run_reopening
from eigenterm.core.progress import task
from eigenterm.files.stage_folder import Stages
from eigenterm.reports.concepts.folder import ANCESTOR, FIELDS, MENTION, MentionFacts, ReportConcepts
from eigenterm.reports.concepts.vocabulary import ReportAnnotator, ReportVocabulary
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.catalog import Build
from eigenterm.terms.annotation.known_words import KnownWords
from eigenterm.terms.index.concepts import Concepts

SHARD_REPORTS = 4096
Shard = tuple[int, pa.RecordBatch]  # the row of its first report, and its reports


def edition_changed(collection: Build) -> bool:
    """Whether the collection's edition was rebuilt, replaced or curated since its reports were annotated."""
    edition = collection.recipe.get("edition")
    if not edition or not collection.has(ReportConcepts):
        return False
    try:
        return (
            collection.open(ReportConcepts).facts.edition_version
            != ReportVocabulary.of_edition(edition).version
        )
    except UserError:  # it was removed, or can no longer annotate; a rebuild says which
        return True


def find_concepts(
    out: Path,
    reports: Path,
    vocabulary: ReportVocabulary,
    word_lists: Sequence[Sequence[Path]],
    *,
    executor: Executor,
) -> MentionFacts:
    folder, file = ReportConcepts(out), pq.ParquetFile(ReportTable(reports).reports)
    reopen = partial(_open_annotating, vocabulary, KnownWords.read(word_lists))
    if isinstance(executor, ThreadPoolExecutor):  # threads would take turns at the interpreter
        tables = run_on_cores(reopen(), _shards(file), reopen)
    else:
        tables = run_reopening(executor, reopen, _shards(file))
    found: set[str] = set()
    mentions = negated = 0
    with (
        pq.ParquetWriter(folder.report_concepts, MENTION) as writer,
        task("Finding concepts", file.metadata.num_rows) as advance,
    ):
        for table in tables:
            writer.write_table(table)
            found.update(table["concept_id"].unique().to_pylist())
            mentions, negated = mentions + len(table), negated + int(table["negated"].to_numpy().sum())
            advance(SHARD_REPORTS)
    concepts = Stages(vocabulary.stages).open(Concepts)
    pq.write_table(_ancestors(concepts, sorted(found)), folder.report_concept_ancestors)
    note = f"{len(found):,} concepts ({vocabulary.name}); {negated:,} mentions are negated."
    return MentionFacts(vocabulary.name, vocabulary.version, mentions, negated, len(found), notes=[note])


def _shards(file: pq.ParquetFile) -> Iterator[Shard]:
    first = 0
    for batch in file.iter_batches(SHARD_REPORTS, columns=["report_id", *FIELDS]):
        yield first, batch
        first += len(batch)


def _open_annotating(vocabulary: ReportVocabulary, lists: KnownWords) -> Callable[[Shard], pa.Table]:
    return partial(_annotate, ReportAnnotator(vocabulary, lists), vocabulary.name)


def _annotate(annotator: ReportAnnotator, edition: str, shard: Shard) -> pa.Table:
    first, batch = shard
    reports = batch.to_pylist()
    distinct = list({report[field]: None for report in reports for field in FIELDS if report[field]})
    found = dict(zip(distinct, annotator.annotate(distinct), strict=True))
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
