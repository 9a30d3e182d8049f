"""The fields that a query or a count can name. Each is read from the reports when it is first asked for."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.files.tables import header_key
from eigenterm.reports.query.makers import MakerNames, gather_makers
from eigenterm.reports.query.names import COLUMNS, DATE_LENGTHS, MARKED, OWN, UNMARKED, Marks, our_name
from eigenterm.reports.query.values import FieldValues
from eigenterm.sources.reports.report_table import DEVICE_FIELDS, ReportTable

T = TypeVar("T")


class ReportFields:
    """Threads may share it: at worst, two of them read one field."""

    def __init__(self, reports: ReportTable, makers: MakerNames) -> None:
        self._reports, self.makers = reports, makers
        self._read: dict[str, tuple[Any, Any]] = {}

    def name_of(self, written: str) -> str | None:
        """Our name for a field, however it was written. Ours wins over a table's own, unless it is empty."""
        ours = our_name(written)
        if ours and (ours in MARKED or self.values(ours).filled.any()):
            return ours
        own = [OWN + name for name in self.own_names]
        named = (name for name in own if header_key(name) == header_key(OWN + written.removeprefix(OWN)))
        exact = (name for name in own if written.lower() in (name.lower(), name.lower().removeprefix(OWN)))
        return next(exact, None) or next(named, ours)

    def values(self, name: str, marks: Marks = UNMARKED) -> FieldValues:
        """`name` comes from `name_of`."""
        if name == "maker":
            return self._kept(name, self.maker_names(), self._makers_of_reports)
        if name in MARKED:
            by_id: Mapping[str, Any] = {"label": marks.labels, "tag": marks.tags, "note": marks.notes}[name]
            return self._kept(name, dict(by_id), lambda: self._marked(name, by_id))
        return self._kept(name, None, lambda: self._stored(name))

    def maker_names(self) -> dict[str, str]:
        """The name under which each filed name, in lower case, is counted."""
        corrections, filed = self.makers.read(), self.values("manufacturer").names
        return self._kept(
            "maker names", corrections, lambda: gather_makers(filed[:-1].to_pylist(), corrections)
        )

    @cached_property
    def own_names(self) -> list[str]:
        return self._own_cells.keys.unique().to_pylist()

    @cached_property
    def events(self) -> np.ndarray:
        """How many events each report stands for."""
        return self._column("number_of_events").fill_null(1).to_numpy()

    @cached_property
    def newest_first(self) -> np.ndarray:
        days = self._column("date_received").cast(pa.int32()).fill_null(np.iinfo(np.int32).min).to_numpy()
        return np.argsort(days, kind="stable")[::-1].copy()

    def _kept(self, name: str, source: Any, read: Callable[[], T]) -> T:
        """The values as last read, unless what they were made from has changed."""
        kept = self._read.get(name)
        if kept is None or (kept[0] is not source and kept[0] != source):
            kept = self._read[name] = source, read()
        return kept[1]

    def _stored(self, name: str) -> FieldValues:
        reports = len(self._reports)
        if name in DATE_LENGTHS:
            days = self.values("date")
            return days.renamed(pc.utf8_slice_codeunits(days.names, 0, DATE_LENGTHS[name]))
        if name.startswith(OWN):
            cells = self._own_cells
            rows = np.repeat(np.arange(reports), np.diff(cells.offsets))
            chosen = pc.equal(cells.keys, name.removeprefix(OWN))
            return FieldValues.of(rows[np.asarray(chosen)], cells.items.filter(chosen), reports)
        column = pa.array(self.events) if name == "events" else self._column(COLUMNS[name])
        rows, values = _pairs(column)
        if COLUMNS[name] in DEVICE_FIELDS:
            device_rows, devices = _pairs(self._column("devices"))
            rows, values = (
                np.append(rows, device_rows),
                pa.concat_arrays([values, devices.field(COLUMNS[name])]),
            )
        return FieldValues.of(rows, values, reports)

    def _makers_of_reports(self) -> FieldValues:
        makers, filed = self.maker_names(), self.values("manufacturer")
        names = [makers.get((name or "").lower()) for name in filed.names.to_pylist()]
        return filed.renamed(pa.array(names, pa.string()))

    def _marked(self, name: str, by_id: Mapping[str, Any]) -> FieldValues:
        places = pc.index_in(self._ids, pa.array(by_id, pa.string()))
        column = pa.array(by_id.values(), pa.list_(pa.string()) if name == "tag" else pa.string()).take(
            places
        )
        return FieldValues.of(
            *_pairs(column.fill_null("unlabelled") if name == "label" else column), len(places)
        )

    @cached_property
    def _ids(self) -> pa.Array:
        return self._column("report_id")

    @cached_property
    def _own_cells(self) -> pa.MapArray:
        return self._column("own_columns")

    def _column(self, name: str) -> pa.Array:
        return self._reports.read(name)[name].combine_chunks()


def _pairs(column: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each value of a plain column or a column of lists, with its row."""
    if pa.types.is_list(column.type):
        return pc.list_parent_indices(column).to_numpy(), column.flatten()
    return np.arange(len(column)), column
