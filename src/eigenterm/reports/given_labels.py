"""Stage `given_labels`: the labels file of a collection's recipe, kept with the build."""

from collections.abc import Mapping, Set
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.reports.folders import GivenLabelFacts, GivenLabels
from eigenterm.sources.labels import read_labels
from eigenterm.sources.reports.report_table import ReportTable


def keep_labels(out: Path, reports: Path, file: Path) -> GivenLabelFacts:
    labels, notes = match_ids(read_labels(file), ReportTable(reports))
    table = pa.table([list(labels), list(labels.values())], schema=GivenLabels.given_labels.schema)
    pq.write_table(table, GivenLabels(out).given_labels)
    return GivenLabelFacts(len(labels), notes=notes)


def resolve_ids(names: Set[str], reports: ReportTable) -> tuple[dict[str, str], set[str]]:
    """The collection's id for each name, and the names of no report, which stand for themselves.

    A report may be named by FDA's report number, or by an id whose leading zeros a spreadsheet dropped.
    """
    table = reports.read("report_id", "report_number")
    ids = table["report_id"]
    unknown = set(names) - set(ids.filter(pc.is_in(ids, pa.array(names, pa.string()))).to_pylist())
    renamed: dict[str, str] = {}
    for others in (table["report_number"], pc.utf8_ltrim(ids, "0")) if unknown else ():
        named = pa.table({"name": others, "id": ids}).filter(pc.is_in(others, pa.array(unknown, pa.string())))
        for match in named.group_by("name").aggregate([("id", "list")]).to_pylist():
            if len(match["id_list"]) == 1:
                renamed.setdefault(match["name"], match["id_list"][0])
    unknown -= set(renamed)
    if names and len(unknown) == len(names):
        raise UserError(f"None of the {len(names):,} labelled ids is a report of this collection.")
    return {name: renamed.get(name, name) for name in names}, unknown


def match_ids(labels: Mapping[str, str], reports: ReportTable) -> tuple[dict[str, str], list[str]]:
    """The labels under the collection's ids, and a note if some name no report."""
    ids, unknown = resolve_ids(set(labels), reports)
    matched: dict[str, str] = {}
    for name, label in labels.items():
        if matched.setdefault(ids[name], label) != label:
            raise UserError(f"The labels give report {ids[name]} two different labels, under two names.")
    note = f"{len(unknown):,} of the {len(labels):,} labelled ids are not in the collection."
    return matched, [note] if unknown else []
