"""The readers of the stages that turn reports into groups, tokens and vectors, and evaluate the ranking."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.files.stage_folder import Facts, StageFolder, TableFile

INT32, INT64, TEXT = pa.int32(), pa.int64(), pa.string()
ROW, WORD_ID, OTHER_ID = ("row", INT32), ("word_id", INT32), ("other_id", INT32)
INTEGERS, FLOATS = pa.list_(INT32), pa.list_(pa.float32())
BATCH_PAIRS = 1 << 20


@dataclass(frozen=True)
class GroupFacts(Facts):
    reports: int
    groups: int
    largest: int
    cards: int


class ReportGroups(StageFolder[GroupFacts]):
    stage, facts_type = "report_groups", GroupFacts
    format = 2
    # `group` is the row of the first report with much the same description, which the others resemble.
    # `card` is the first row of the part of that group that one label reaches. `has_text` is of either text.
    # `text_hash` covers the words of both texts. It is stored with each label, so it must not change.
    report_groups = TableFile(
        pa.schema(
            [
                ROW,
                ("report_id", TEXT),
                ("group", INT32),
                ("has_text", pa.bool_()),
                ("text_hash", INT64),
                ("card", INT32),
            ]
        )
    )

    def column(self, name: str) -> np.ndarray:
        return pq.read_table(self.report_groups, columns=[name])[name].to_numpy()


@dataclass(frozen=True)
class TokenFacts(Facts):
    words: int
    tokens: int


class ReportTokens(StageFolder[TokenFacts]):
    stage, facts_type = "report_tokens", TokenFacts
    # Ids go by falling `count`, which covers both texts. `reports` is how many descriptions hold the word.
    report_words = TableFile(pa.schema([WORD_ID, ("word", TEXT), ("count", INT64), ("reports", INT64)]))
    report_tokens = TableFile(pa.schema([ROW, ("description", INTEGERS), ("narrative", INTEGERS)]))

    def words(self) -> pa.Table:
        return pq.read_table(self.report_words)


@dataclass(frozen=True)
class CooccurrenceFacts(Facts):
    corpus: str
    words: int
    tokens: int
    pairs: int
    distinct_pairs: int


class Cooccurrence(StageFolder[CooccurrenceFacts]):
    stage, facts_type = "cooccurrence", CooccurrenceFacts
    # The upper triangle, sorted. The symmetric matrix is this plus its transpose.
    cooccurrence = TableFile(pa.schema([WORD_ID, OTHER_ID, ("count", INT64)]))
    # The first rows of `report_words`. `count` is in the counted text, and `pairs` is the word's row sum.
    cooccurrence_words = TableFile(pa.schema([WORD_ID, ("word", TEXT), ("count", INT64), ("pairs", INT64)]))

    def pairs(self) -> Iterator[tuple[np.ndarray, ...]]:
        """Batches of (word_id, other_id, count), in order."""
        for batch in pq.ParquetFile(self.cooccurrence, pre_buffer=False).iter_batches(BATCH_PAIRS):
            yield tuple(column.to_numpy() for column in batch.columns)


@dataclass(frozen=True)
class AssociationFacts(Facts):
    measure: str
    words: int
    pairs: int


class Association(StageFolder[AssociationFacts]):
    stage, facts_type = "association", AssociationFacts
    association = TableFile(pa.schema([WORD_ID, OTHER_ID, ("score", pa.float32())]))


@dataclass(frozen=True)
class WordVectorFacts(Facts):
    words: int
    dimensions: int
    residual: float


class WordVectors(StageFolder[WordVectorFacts]):
    stage, facts_type = "word_vectors", WordVectorFacts
    word_vectors = TableFile(pa.schema([WORD_ID, ("word", TEXT), ("vector", FLOATS)]))


@dataclass(frozen=True)
class ReportVectorFacts(Facts):
    reports: int
    dimensions: int
    narratives: int


class ReportVectors(StageFolder[ReportVectorFacts]):
    """`Features` maps the same vectors from arrays beside the table, and those of the narratives."""

    stage, facts_type = "report_vectors", ReportVectorFacts
    format = 2
    # Of the description, or else the narrative. `vector` is empty when the experiment has no word vectors.
    report_vectors = TableFile(
        pa.schema([ROW, ("word_ids", INTEGERS), ("weights", FLOATS), ("vector", FLOATS)])
    )


@dataclass(frozen=True)
class GivenLabelFacts(Facts):
    labels: int


class GivenLabels(StageFolder[GivenLabelFacts]):
    stage, facts_type = "given_labels", GivenLabelFacts
    given_labels = TableFile(pa.schema([("report_id", TEXT), ("label", TEXT)]))

    def read(self) -> dict[str, str]:
        return dict(zip(*pq.read_table(self.given_labels).to_pydict().values(), strict=True))


@dataclass(frozen=True)
class EvaluationFacts(Facts):
    labels: int
    interesting: int


class ReportEvaluation(StageFolder[EvaluationFacts]):
    stage, facts_type = "report_evaluation", EvaluationFacts
    # `k` is null for a method that takes no vote.
    _trial = (("method", TEXT), ("k", INT32), ("labels", INT32), ("split", INT32))
    report_evaluation = TableFile(pa.schema([*_trial, ("accuracy", pa.float64()), ("auc", pa.float64())]))
