"""A file of dated reports, taken through the stages that the brief reads."""

import tempfile
from pathlib import Path

import pyarrow.compute as pc

from eigenterm.core.home import make_home
from eigenterm.reports.brief.evidence import LITERATURE
from eigenterm.reports.brief.folder import MOST_FINDINGS, Finding
from eigenterm.reports.brief.months import Calendar, Window
from eigenterm.reports.brief.stage import analyse
from eigenterm.reports.brief.terms import term_files
from eigenterm.reports.folders import ReportGroups
from eigenterm.reports.groups.grouping import group_reports, word_files
from eigenterm.reports.query.makers import Corrections
from eigenterm.reports.settings import GroupSettings
from eigenterm.sources.reports.ingest import ingest_reports
from eigenterm.sources.reports.report_table import ReportTable


class Dated:
    def __init__(self, source: Path) -> None:
        reports, groups = (Path(tempfile.mkdtemp(dir=make_home())) for _ in range(2))
        ingest_reports(reports, [source])
        group_reports(groups, reports, GroupSettings(), word_files())
        self.table, self.groups = ReportTable(reports), ReportGroups(groups).column("group")
        self.calendar = Calendar(self.table)

    @property
    def cites_literature(self):
        return (
            pc.match_substring_regex(self.table.read("description")[0], LITERATURE)
            .fill_null(False)
            .to_numpy()
        )

    def findings(self, window: Window) -> list[Finding]:
        return analyse(self.table, self.groups, window, Corrections(), term_files()).findings[:MOST_FINDINGS]
