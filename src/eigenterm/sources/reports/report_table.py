"""The reader of the `reports` stage: the collection's one table of reports."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.parallel import run_in_threads
from eigenterm.files.accounting import ACCOUNTING
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile

TEXT = pa.string()
TEXTS = pa.list_(TEXT)
DEVICE_FIELDS = ("brand", "generic_name", "manufacturer", "model_number", "lot_number")
DEVICE = pa.struct(dict.fromkeys(("product_code", *DEVICE_FIELDS), TEXT))
# A page of search results decompresses one row group for each of its reports.
ROW_GROUP_REPORTS = 1024

# One row per report id. Later stages refer to a report by its row number here.
REPORT = pa.schema(
    [
        ("report_id", TEXT),
        ("description", TEXT),  # null when the report has no text
        ("manufacturer_narrative", TEXT),
        ("form_answers", TEXT),  # split off the end of narratives from before 1996
        ("report_number", TEXT),
        ("date_received", pa.date32()),
        ("date_of_event", pa.date32()),
        ("event_type", TEXT),  # Death, Injury, Malfunction or Other
        ("product_code", TEXT),  # of the main device: the first, or the first that the filter asked for
        ("product_codes", TEXTS),  # every device's
        ("brand", TEXT),
        ("manufacturer", TEXT),
        ("problem_codes", TEXTS),
        ("patient_problem_codes", TEXTS),
        ("patient_outcomes", TEXTS),
        ("origin", TEXT),  # maude (report_id is FDA's report key), table or generated
        ("model_number", TEXT),
        ("lot_number", TEXT),
        ("generic_name", TEXT),
        ("report_source", TEXT),  # such as Manufacturer report or Voluntary report
        ("patient_age", TEXT),  # as filed, such as 61 YR
        ("patient_sex", TEXT),
        ("premarket_number", TEXT),  # PMA or 510(k)
        ("number_of_events", pa.int32()),  # that a summary report stands for; null counts as 1
        ("devices", pa.list_(DEVICE)),  # null unless the report names several
        ("own_columns", pa.map_(TEXT, TEXT)),  # the other filled cells of a user's table, by header
    ]
)
_REPEATING = [
    "event_type",
    "product_code",
    "brand",
    "manufacturer",
    "origin",
    "generic_name",
    "report_source",
]
# What a line of a file said that the merged report no longer says.
REVISION = pa.schema([("report_id", TEXT), ("field", TEXT), ("old_file", TEXT), ("old_line", pa.int64())])


@dataclass(frozen=True, kw_only=True)
class ReportFacts(Facts):
    reports: int
    reports_without_description: int
    reports_without_text: int
    manufacturer_narratives: int
    form_answers: int
    generated: int
    revised: int
    first_received: str | None
    data_date: str | None  # the last day on which a report was received
    openfda_updated: str | None = None
    lines: int
    lines_kept: int
    lines_repaired: int
    lines_filtered_out: int
    lines_set_aside: int
    set_aside_share: float  # in the delivery that has most
    deliveries: list[str] = field(default_factory=list)  # the record and filter of each


class ReportTable(StageFolder[ReportFacts]):
    stage = "reports"
    facts_type = ReportFacts

    reports = TableFile(REPORT)
    report_revisions = TableFile(REVISION)
    accounting = TableFile(ACCOUNTING)

    def __len__(self) -> int:
        return self._metadata.num_rows

    def read(self, *columns: str) -> pa.Table:
        """These columns of every report, or all of them."""
        return pq.read_table(self.reports, columns=list(columns) or None)

    def take(self, rows: np.ndarray, *columns: str) -> pa.Table:
        """As `read`, for these rows in this order. Only their row groups are decompressed."""
        groups = np.searchsorted(self._group_starts, rows, side="right") - 1

        def from_group(group: int) -> pa.Table:
            with pq.ParquetFile(self.reports, metadata=self._metadata, pre_buffer=False) as file:
                table = file.read_row_group(group, list(columns) or None, use_threads=False)
            return table.take(rows[groups == group] - self._group_starts[group])

        parts = list(run_in_threads(from_group, np.unique(groups).tolist() or [0]))
        return pa.concat_tables(parts).take(np.argsort(np.argsort(groups, kind="stable")))

    @contextmanager
    def writer(self) -> Iterator[Callable[[pa.Table], None]]:
        """A function that appends reports to the table."""
        # Statistics would copy narratives into the footer, which every reader parses.
        with pq.ParquetWriter(
            self.reports, REPORT, write_statistics=False, use_dictionary=_REPEATING
        ) as file:
            yield partial(file.write_table, row_group_size=ROW_GROUP_REPORTS)

    @cached_property
    def _metadata(self) -> pq.FileMetaData:
        return pq.read_metadata(self.reports)

    @cached_property
    def _group_starts(self) -> np.ndarray:
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        return np.cumsum([0, *(group.num_rows for group in groups)])
