"""Concepts that some reports mention more often than others do.

The measure is a ratio of shares, with half a report added to each count, and Katz's interval on its
logarithm. Near-duplicates are not independent, so each side's counts are first divided by its design
effect: the variance that treats each group of near-duplicates as a cluster, over the binomial variance.
"""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.duck import connect
from eigenterm.reports.collection import Collection, Labels
from eigenterm.reports.concepts.folder import COUNTED
from eigenterm.reports.concepts.on_demand import open_concepts
from eigenterm.reports.folders import ReportGroups
from eigenterm.reports.query.names import asks_for_marks
from eigenterm.reports.search.results import opened

COLUMNS = {
    "concept_id": "string", "name": "string", "reports": "int64", "share": "double", "other_reports": "int64",
    "other_share": "double", "ratio": "double", "low": "double", "high": "double",
}  # fmt: skip
CONFIDENCE = 0.95
FEWEST_REPORTS = 2
CHOSEN, OTHER = 1, 2

# For each concept and side: the reports that mention it, and two sums over the groups of near-duplicates.
COUNTS = f"""
    WITH affirmed AS (
        SELECT DISTINCT row, concept_id, name FROM report_concepts
        WHERE {COUNTED}),
    listed AS (SELECT DISTINCT concept_id, name FROM affirmed JOIN sides USING (row) WHERE side = 1),
    held AS (
        SELECT DISTINCT row, ancestor_id AS concept_id
        FROM affirmed JOIN report_concept_ancestors USING (concept_id)
        WHERE ancestor_id IN (SELECT concept_id FROM listed)),
    sizes AS (SELECT side, "group", count(*) AS size FROM sides GROUP BY ALL),
    clusters AS (
        SELECT concept_id, side, "group", count(*) AS hits FROM held JOIN sides USING (row) GROUP BY ALL)
    SELECT concept_id, name, side, sum(hits)::DOUBLE, sum(hits * hits)::DOUBLE, sum(hits * size)::DOUBLE
    FROM clusters JOIN sizes USING (side, "group") JOIN listed USING (concept_id) GROUP BY ALL"""


def compare_concepts(
    collection: str | Collection,
    where: str = "label:interesting",
    against: str | None = None,
    *,
    labels: Labels | None = None,
    question: str | None = None,
    top: int | None = 20,
) -> pa.Table:
    """The concepts that are over-represented in a subset such as `code:FRN`, the surest first.

    The subset is compared with `against`, or else with the rest of the collection.
    """
    collection = opened(collection)
    if labels is not None and question is not None:
        raise UserError("Give labels or a question, not both: given labels are used alone.")
    used = collection.labels(question) if labels is None else collection.read_labels(labels)
    rows = over_represented(collection, where, against, top, question, used)
    return pa.Table.from_pylist(rows, pa.schema(COLUMNS))


def over_represented(
    collection: Collection,
    subset: str,
    against: str | None = None,
    top: int | None = 20,
    question: str | None = None,
    labels: Mapping[str, str] | None = None,
) -> list[dict[str, Any]]:
    """Rows of `COLUMNS`, by the interval's lower end. A report counts for its concepts' ancestors too."""
    if top is not None and top < 1:
        raise UserError("The number of concepts to list must be at least 1.")
    build = collection.build
    with connect(open_concepts(build).folder, build.open(ReportGroups).folder) as database:
        reports = database.sql('SELECT row, "group", has_text FROM report_groups ORDER BY row').fetchnumpy()
        side = np.full(len(reports["row"]), OTHER if against is None else 0)
        if against is not None:
            side[collection.matching(against, question, labels)] = OTHER
        side[collection.matching(subset, question, labels)] = CHOSEN
        side[~np.asarray(reports["has_text"])] = 0
        sizes = {each: np.bincount(reports["group"][side == each]) for each in (CHOSEN, OTHER)}
        _require_reports(subset, sizes)
        sides = pa.table({"row": reports["row"], "group": reports["group"], "side": side})
        database.register("sides", sides.filter(side > 0))
        counts = database.sql(COUNTS).fetchall()
    totals = {each: (int(own.sum()), float(own @ own)) for each, own in sizes.items()}
    sums = {(concept_id, each): rest for concept_id, _, each, *rest in counts}
    rows = [
        _compared(
            concept_id, name, *((*totals[each], *sums.get((concept_id, each), (0, 0, 0))) for each in totals)
        )
        for concept_id, name, own, hits, *_ in counts
        if own == CHOSEN and hits >= min(FEWEST_REPORTS, totals[CHOSEN][0])
    ]
    rows = [row for row in rows if row["share"] > row["other_share"] and row["ratio"] > 1]
    return sorted(rows, key=lambda row: (-row["low"], row["concept_id"]))[:top]


def _require_reports(subset: str, sizes: Mapping[int, np.ndarray]) -> None:
    if not sizes[CHOSEN].any():
        hint = (
            f" Label some with `eigenterm label`, or give {option('where')}."
            if asks_for_marks(subset)
            else ""
        )
        raise UserError(f"No report with a description is in the subset.{hint}")
    if not sizes[OTHER].any():
        raise UserError("No report with a description is left to compare the subset with.")


def _compared(concept_id: str, name: str, chosen: tuple, other: tuple) -> dict[str, Any]:
    (log_share, variance), (other_log_share, other_variance) = _log_share(*chosen), _log_share(*other)
    reach = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * np.sqrt(variance + other_variance)
    ratios = np.exp(log_share - other_log_share + np.array([0, -reach, reach])).round(4).tolist()
    counts = [value for total, _, hits, *_ in (chosen, other) for value in (int(hits), hits / total)]
    return dict(zip(COLUMNS, (concept_id, name, *counts, *ratios), strict=True))


def _log_share(
    reports: int, size_squares: float, hits: float, hit_squares: float, products: float
) -> tuple[float, float]:
    """The logarithm of a share, and its variance. The other arguments are sums over groups."""
    share = hits / reports
    if 0 < share < 1:
        design_effect = (hit_squares - 2 * share * products + share**2 * size_squares) / (hits * (1 - share))
    else:  # where all reports agree, copies are taken to agree of necessity
        design_effect = size_squares / reports
    effective_hits, effective_reports = (count / max(design_effect, 1) + 0.5 for count in (hits, reports))
    return np.log(effective_hits / effective_reports), 1 / effective_hits - 1 / effective_reports
