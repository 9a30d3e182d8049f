"""What each of a user's files is, and how late it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile, walk
from eigenterm.files.decoding import opening
from eigenterm.files.tables import NoSuchColumns, Table
from eigenterm.sources.reports.fda_layouts import Layout, fda_layout
from eigenterm.sources.reports.openfda import Reply, openfda_reply
from eigenterm.sources.reports.settings import ReportOptions
from eigenterm.sources.reports.table_columns import table_with_report_columns

_NOT_A_TABLE = re.compile(r"\.(pdf|md|ya?ml|html?|docx?|png|jpg|py|ipynb)")


@dataclass(frozen=True)
class ProblemList:
    codes_of: str  # the kind of FDA file whose codes it names
    part: str = "problem_list"


@dataclass(frozen=True)
class Input:
    file: SourceFile
    form: Layout | Reply | ProblemList | None  # None for a table
    alone: bool  # the only file of its source, so that it has to hold reports

    @property
    def part(self) -> str:
        return getattr(self.form, "part", "record")

    @property
    def lateness(self) -> int:
        """FDA's add files revise its others, and its change files revise those."""
        name = self.file.name.lower()
        return 2 if "change" in name else 1 if "add" in name else 0


def find_inputs(sources: Sequence[Path]) -> list[Input]:
    return [found for source in sources for found in _inputs_of(source)]


def _inputs_of(source: Path) -> Iterator[Input]:
    files = list(walk([source]))
    if not files:
        raise UserError(f"{source} holds no files.")
    for file in files:
        yield Input(file, _problem_list(file) or openfda_reply(file) or fda_layout(file), len(files) == 1)


def _problem_list(file: SourceFile) -> ProblemList | None:
    named = re.match(r"(device|patient)problem(codes|data)", file.name.lower())
    return (
        ProblemList(f"{named[1]}_problem") if named and "MDR_REPORT_KEY" not in opening(file)[:20] else None
    )


def open_table(found: Input, options: ReportOptions) -> Table | NoSuchColumns:
    """The table, or why a file that lies beside others is not one of reports."""
    if not found.alone and _NOT_A_TABLE.fullmatch(found.file.suffix):
        return NoSuchColumns(f"{found.file.label} is not a table.")
    try:
        return table_with_report_columns(found.file, options)
    except NoSuchColumns as cause:
        if "MDR_REPORT_KEY" in opening(found.file)[:4096]:
            cause.args = (f"{cause} If this is one of FDA's files, give it as it was downloaded.",)
        if found.alone:
            raise
        return cause
