"""A month's findings, and the reader of the `brief` stage, which keeps the newest month's."""

from dataclasses import asdict, dataclass, field
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.files.json_files import read_json, write_json
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile

TEXT, COUNT = pa.string(), pa.int64()
MOST_FINDINGS = 10
FindingKind = Literal["surge", "harm", "failure", "problem code", "word", "wording"]


@dataclass
class Finding:
    id: str  # the same whenever the month is read again
    kind: FindingKind
    terms: list[str]
    device: str  # blank unless the finding is of one device; likewise the maker
    maker: str
    observed: int  # reports
    expected: float
    wordings: int  # how many of the reports are not near-duplicates of another
    by_month: list[int]  # reports in each of `Analysis.months`
    report_ids: list[str]
    example: str  # a passage of one of them


@dataclass
class Death:
    report_id: str
    event_type: str
    passage: str


@dataclass
class Analysis:
    """The part of a brief that follows from the reports alone."""

    months: list[str]  # the last is the brief's
    findings: list[Finding] = field(default_factory=list)  # strongest first, with some to spare
    boilerplate: list[Finding] = field(default_factory=list)
    deaths: list[Death] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BriefFacts(Facts):
    month: str | None
    findings: int
    inputs: str  # a digest of the makers' names and word lists that it used


class BriefFolder(StageFolder[BriefFacts]):
    stage, facts_type = "brief", BriefFacts
    # Each report whose text or type a later line replaced, with the month in which that line came.
    revised_reports = TableFile(pa.schema([("report_id", TEXT), ("month", TEXT)]))

    def write(self, analysis: Analysis) -> None:
        write_json(self.folder / "analysis.json", asdict(analysis))

    def read(self) -> Analysis:
        kept = read_json(self.folder / "analysis.json")
        findings, boilerplate = (
            [Finding(**each) for each in kept[part]] for part in ("findings", "boilerplate")
        )
        return Analysis(
            kept["months"], findings, boilerplate, [Death(**each) for each in kept["deaths"]], kept["notes"]
        )

    def revised_in(self, month: str) -> list[str]:
        table = pq.read_table(self.revised_reports, filters=[("month", "=", month)])
        return table["report_id"].to_pylist()
