"""The reader of the `reports` stage: the collection's one table of reports."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.files.accounting import ACCOUNTING
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile

TEXT = pa.string()
TEXTS = pa.list_(TEXT)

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
        ("product_code", TEXT),  # the first device's
        ("product_codes", TEXTS),  # every device's
        ("brand", TEXT),
        ("manufacturer", TEXT),
        ("problem_codes", TEXTS),
        ("patient_problem_codes", TEXTS),
        ("patient_outcomes", TEXTS),
        ("origin", TEXT),  # maude (report_id is FDA's report key), table or generated
    ]
)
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
    set_aside_share: float


class ReportTable(StageFolder[ReportFacts]):
    stage = "reports"
    facts_type = ReportFacts

    reports = TableFile(REPORT)
    report_revisions = TableFile(REVISION)
    accounting = TableFile(ACCOUNTING)

    def __len__(self) -> int:
        return pq.read_metadata(self.reports).num_rows

    def read(self, *columns: str) -> pa.Table:
        """These columns of every report, or all of them."""
        return pq.read_table(self.reports, columns=list(columns) or None)
