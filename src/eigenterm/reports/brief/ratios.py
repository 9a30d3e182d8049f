"""Disproportionality: whether a device's reports name a problem more often than other devices' do.

With a reports of the device and the problem, b of the device without it, and c and d likewise of the others:

    PRR = (a / (a + b)) / (c / (c + d)),  var(ln PRR) = 1/a - 1/(a + b) + 1/c - 1/(c + d)
    ROR = (a / b) / (c / d),              var(ln ROR) = 1/a + 1/b + 1/c + 1/d

Where a cell is 0, a half is added to all four (Haldane's correction).
"""

from statistics import NormalDist

import numpy as np
import pyarrow as pa
from scipy import sparse

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.reports.collection import Collection
from eigenterm.reports.query.values import FieldValues
from eigenterm.store.catalog import open_collection

DEVICE_FIELDS = ("code", "brand", "maker", "model", "generic")
PROBLEM_FIELDS = ("problem", "patient_problem", "outcome", "event")
FEWEST_REPORTS = 3
Z = NormalDist().inv_cdf(0.975)


def reporting_ratios(
    collection: str | Collection,
    where: str | None = None,
    *,
    device: str | None = None,
    problem: str = "problem",
    top: int | None = None,
) -> pa.Table:
    """A row for each device and problem that share three reports, by the lower end of the PRR's 95% interval.

    Only reports that match `where` and name both a device and a problem count. `device` and `problem` choose
    the fields; by default, the first of `DEVICE_FIELDS` that has two values.
    """
    opened = Collection(open_collection(collection)) if isinstance(collection, str) else collection
    fields = opened.matcher.fields
    device = device or next((name for name in DEVICE_FIELDS if len(fields.values(name).names) > 2), "code")
    for name, given, known in (("device", device, DEVICE_FIELDS), ("problem", problem, PROBLEM_FIELDS)):
        if given not in known:
            raise UserError(f"{option(name)} takes {', '.join(known)}.")
        if not fields.values(given).filled.any():
            raise UserError(
                f"No report of this collection has a value for {given}. Give another {option(name)}."
            )
    if top is not None and top < 1:
        raise UserError(f"{option('top')} must be at least 1.")
    devices, problems = fields.values(device), fields.values(problem)
    is_complete = devices.reports_with(devices.filled) & problems.reports_with(problems.filled)
    rows = np.flatnonzero(opened.matching(where) & is_complete)
    of_device, of_problem = _indicators(devices, rows), _indicators(problems, rows)
    cells = (of_device.T @ of_problem).tocoo()
    with_device, with_problem = of_device.sum(axis=0)[cells.row], of_problem.sum(axis=0)[cells.col]
    kept = (cells.data >= FEWEST_REPORTS) & (with_device < len(rows))
    a = cells.data[kept]
    b, c = with_device[kept] - a, with_problem[kept] - a
    counts = {"reports": a, "device_only": b, "problem_only": c, "neither": len(rows) - a - b - c}
    names = {"device": devices.names.take(cells.row[kept]), "problem": problems.names.take(cells.col[kept])}
    table = pa.table(names | counts | _ratios(np.array(list(counts.values()), float)))
    return table.sort_by([("prr_low", "descending"), ("device", "ascending"), ("problem", "ascending")])[:top]


def _indicators(values: FieldValues, rows: np.ndarray) -> sparse.csr_array:
    codes, offsets = values.by_report.take(rows)
    return sparse.csr_array((np.ones(len(codes), np.int64), codes, offsets), (len(rows), len(values.names)))


def _ratios(cells: np.ndarray) -> dict[str, np.ndarray]:
    a, b, c, d = cells + 0.5 * (cells == 0).any(axis=0)
    estimates = {
        "prr": (a / (a + b) / (c / (c + d)), 1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)),
        "ror": (a * d / (b * c), 1 / a + 1 / b + 1 / c + 1 / d),
    }
    columns: dict[str, np.ndarray] = {}
    for name, (ratio, variance) in estimates.items():
        spread = np.exp(Z * np.sqrt(variance))
        columns |= {name: ratio, f"{name}_low": ratio / spread, f"{name}_high": ratio * spread}
    return {name: values.round(4) for name, values in columns.items()}
