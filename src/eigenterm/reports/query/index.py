"""Stage `report_index`: where each word stands in the reports' two texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.parallel import run_in_threads
from eigenterm.files.stage_folder import Facts, StageFolder
from eigenterm.reports.query.phrases import Phrase, SoughtWord
from eigenterm.reports.query.postings import Postings
from eigenterm.sources.reports.report_table import ReportTable

TEXTS = ("description", "manufacturer_narrative")
SHARD_REPORTS = 1 << 14


@dataclass(frozen=True)
class IndexFacts(Facts):
    tokens: int


class ReportIndex(StageFolder[IndexFacts]):
    stage, facts_type = "report_index", IndexFacts

    @property
    def file(self) -> Path:
        return self.folder / "postings.arrow"

    @cached_property
    def shards(self) -> list[Postings]:
        """Each is of a run of reports: their descriptions, then their narratives. Shards share nothing."""
        return list(map(Postings.from_arrow, pa.ipc.open_stream(pa.memory_map(str(self.file)))))

    @property
    def filled(self) -> np.ndarray:
        """Whether each report has any word, in a row for each of TEXTS."""
        return np.hstack([np.diff(shard.text_starts).reshape(len(TEXTS), -1) > 1 for shard in self.shards])

    def holding(self, phrase: Phrase) -> np.ndarray:
        """Whether each report holds the phrase, in a row for each of TEXTS."""
        return np.hstack([shard.holding(phrase).reshape(len(TEXTS), -1) for shard in self.shards])


def index_reports(out: Path, reports: Path) -> IndexFacts:
    tokens = 0
    empty = Postings.of(pa.array([], pa.string()))
    empty.holding((SoughtWord("", False),))  # compiles the kernel, which the first search would wait for
    with pa.ipc.new_stream(str(ReportIndex(out).file), empty.to_arrow().schema) as writer:
        for shard in run_in_threads(Postings.of, _texts_by_shard(ReportTable(reports))):
            writer.write_batch(shard.to_arrow())
            tokens += len(shard.positions)
    return IndexFacts(tokens)


def _texts_by_shard(reports: ReportTable) -> Iterator[pa.ChunkedArray]:
    with pq.ParquetFile(reports.reports, pre_buffer=False) as file:
        for batch in file.iter_batches(SHARD_REPORTS, columns=list(TEXTS)):
            yield pa.chunked_array(batch.columns)
