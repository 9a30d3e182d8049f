"""Stage `given_labels`: the labels file of a collection's recipe, kept with the build."""

from collections.abc import Mapping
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


def match_ids(labels: Mapping[str, str], reports: ReportTable) -> tuple[dict[str, str], list[str]]:
    """The labels under the collection's ids, and a note if some name no report. Those are kept as they are.

    A label may name its report by FDA's report number, or by an id whose leading zeros a spreadsheet dropped.
    """
    table = reports.read("report_id", "report_number")
    ids = table["report_id"]
    unknown = set(labels) - set(ids.filter(pc.is_in(ids, pa.array(labels, pa.string()))).to_pylist())
    renamed: dict[str, str] = {}
    for names in (table["report_number"], pc.utf8_ltrim(ids, "0")) if unknown else ():
        named = pa.table({"name": names, "id": ids}).filter(pc.is_in(names, pa.array(unknown, pa.string())))
        for match in named.group_by("name").aggregate([("id", "list")]).to_pylist():
            if len(match["id_list"]) == 1:
                renamed.setdefault(match["name"], match["id_list"][0])
    unknown -= set(renamed)
    if labels and len(unknown) == len(labels):
        raise UserError(f"None of the {len(labels):,} labelled ids is a report of this collection.")
    matched: dict[str, str] = {}
    for name, label in labels.items():
        if matched.setdefault(report_id := renamed.get(name, name), label) != label:
            raise UserError(f"The labels give report {report_id} two different labels, under two names.")
    note = f"{len(unknown):,} of the {len(labels):,} labelled ids are not in the collection."
    return matched, [note] if unknown else []
