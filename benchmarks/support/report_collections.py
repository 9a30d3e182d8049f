"""Building a task's texts as a user would: a table of ids and texts, through `build_reports`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.support.report_tasks import Task
from eigenterm.api.building import build_reports
from eigenterm.core.home import make_home
from eigenterm.reports.screening.opening import ScreenedCollection, load_collection


def build_task(
    task: Task, experiment: str = "default", narratives: bool = False, background: Sequence[Path] = ()
) -> ScreenedCollection:
    """The product sees no column but these, so none that the labels were made from."""
    columns = {"report_id": task.ids, "description": task.descriptions, **task.fields}
    if narratives:
        columns["manufacturer_narrative"] = pa.array(task.narratives, pa.string())
    source = Path(tempfile.mkdtemp(dir=make_home())) / "reports.parquet"
    pq.write_table(pa.table(columns), source)
    name = f"{task.name}-{'narratives' if narratives else experiment}"
    build_reports(source, collection=name, experiments=experiment, background=background)
    return load_collection(name, experiment)
