"""Pairs of reports that may tell of one event. They are only suggested: form letters would chain many."""

from collections import defaultdict
from itertools import pairwise
from threading import Lock

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached

from eigenterm.files.duck import connect
from eigenterm.reports.collection import Collection
from eigenterm.reports.settings import TokenSettings
from eigenterm.reports.vectors.tokens import word_rule
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.text.tokens import tokenise

CITED = "one cites the other's report number"
SAME_LOT = "same event date and lot"
SAME_TEXT = "same event date, and nearly the same description"
LEAST_OVERLAP = 0.9  # of two descriptions' word pairs, by Jaccard's index
# More reports than this with one date and one lot or wording are a batch, such as a recall's returns.
MOST_REPORTS_OF_AN_EVENT = 20

# A report number is the filer's registration, the year and a serial, or MedWatch's own MW number.
_REPORT_NUMBER = r"\b(?:\d{6,10}-\d{4}-\d{1,7}|MW\d{7})\b"
_CANDIDATES = r"""
WITH facts AS (
    SELECT file_row_number AS row, date_of_event AS day, upper(lot_number) AS lot,
        regexp_replace(upper(report_number), '(^|-)0+', '\1', 'g') AS number
    FROM read_parquet($reports, file_row_number = true)
), citations AS (
    SELECT file_row_number AS row, unnest(regexp_extract_all(
        concat_ws(' ', description, manufacturer_narrative), $report_number)) AS cited
    FROM read_parquet($reports, file_row_number = true)
), shared AS (
    SELECT row, day, lot AS value, $same_lot AS reason FROM facts WHERE regexp_matches(lot, '[1-9]')
    UNION ALL
    -- Filers write 1 January when they know only the year.
    SELECT row, day, wording::VARCHAR, $same_text FROM facts JOIN wordings USING (row)
    WHERE dayofyear(day) > 1
), few AS (
    SELECT * FROM shared WHERE day IS NOT NULL
    QUALIFY count(*) OVER (PARTITION BY day, value, reason) BETWEEN 2 AND $most
)
SELECT one.row AS first, other.row AS second, reason
FROM few AS one JOIN few AS other USING (day, value, reason) WHERE one.row < other.row
UNION
SELECT least(citations.row, facts.row), greatest(citations.row, facts.row), $cited
FROM citations JOIN facts ON regexp_replace(cited, '(^|-)0+', '\1', 'g') = number
WHERE citations.row <> facts.row
ORDER BY ALL
"""


def suggest(collection: Collection, chosen: np.ndarray) -> dict[tuple[int, int], list[str]]:
    """The reasons for each pair of rows of which the mask `chosen` holds one or both."""
    candidates = _candidates(collection)
    candidates = candidates.filter(chosen[candidates["first"]] | chosen[candidates["second"]])
    found = list(zip(*candidates.to_pydict().values(), strict=True))
    to_compare = {row for *rows, reason in found if reason == SAME_TEXT for row in rows}
    word_pairs = _word_pairs(collection.build.open(ReportTable), sorted(to_compare))
    reasons = defaultdict(list)
    for first, second, reason in found:
        if reason != SAME_TEXT or _overlap(word_pairs[first], word_pairs[second]) >= LEAST_OVERLAP:
            reasons[first, second].append(reason)
    return dict(reasons)


@cached(LRUCache(4), key=lambda collection: collection.build.open(ReportTable).reports, lock=Lock())
def _candidates(collection: Collection) -> pa.Table:
    """Every report's text is scanned for numbers, so the result is kept."""
    groups = collection.features.groups
    parameters = {
        "reports": str(collection.build.open(ReportTable).reports),
        "report_number": _REPORT_NUMBER,
        "most": MOST_REPORTS_OF_AN_EVENT,
        "cited": CITED,
        "same_lot": SAME_LOT,
        "same_text": SAME_TEXT,
    }
    with connect() as database:
        database.register("wordings", pa.table({"row": np.arange(len(groups)), "wording": groups}))
        return database.sql(_CANDIDATES, params=parameters).to_arrow_table()


def _word_pairs(reports: ReportTable, rows: list[int]) -> dict[int, set[tuple[int, int]]]:
    if not rows:
        return {}
    descriptions = reports.take(np.array(rows), "description")["description"].combine_chunks()
    _, texts = tokenise(descriptions, word_rule(TokenSettings()))
    return {row: set(pairwise(ids)) for row, ids in zip(rows, texts.to_arrow().to_pylist(), strict=True)}


def _overlap(one: set, other: set) -> float:
    return len(one & other) / max(len(one | other), 1)
