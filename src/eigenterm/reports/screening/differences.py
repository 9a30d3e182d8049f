"""What still differs among the reports of one card."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from eigenterm.files.export import flatten
from eigenterm.reports.settings import TokenSettings

DUPLICATES_COMPARED = 100
MOST_WORDS, MOST_EXAMPLES = 12, 3
FIELDS = {
    "date_of_event": "event date",
    "date_received": "date received",
    "problem_codes": "device problem",
    "lot_number": "lot",
    "patient_age": "age",
    "patient_sex": "sex",
    "report_source": "source",
    "number_of_events": "number of events",
    "premarket_number": "premarket number",
    "form_answers": "form answers",
}


@dataclass(frozen=True)
class Difference:
    field: str
    values: int  # distinct ones, among the report and its first duplicates
    examples: list[str]  # that the shown report does not have


def differences(reports: pa.Table, row: int, duplicates: np.ndarray) -> list[Difference]:
    """A table's own columns are compared too."""
    if not len(duplicates):
        return []
    rows = [row, *duplicates[:DUPLICATES_COMPARED].tolist()]
    columns = {name: _cells(reports[field], rows) for field, name in FIELDS.items()}
    own = [dict(cells or ()) for cells in _cells(reports["own_columns"], rows)]
    headers = dict.fromkeys(header for cells in own for header in cells)
    found = []
    for name, cells in [
        *columns.items(),
        *((header, [each.get(header) for each in own]) for header in headers),
    ]:
        _, *others = dict.fromkeys(str(flatten(cell) or "blank") for cell in cells)
        if others:
            found.append(Difference(name, 1 + len(others), others[:MOST_EXAMPLES]))
    return found


def other_words(texts: pa.Table, row: int, duplicates: np.ndarray) -> list[str]:
    """What the duplicates' texts hold that the report's do not: words first, and then numbers."""
    if not len(duplicates):
        return []
    # They load numba, which is slow, and `rank` has no use for it.
    from eigenterm.reports.vectors.tokens import word_rule
    from eigenterm.text.tokens import tokenise

    rows = [row, *duplicates[:DUPLICATES_COMPARED].tolist()]
    both = zip(*(_cells(column, rows) for column in texts.columns), strict=True)
    joined = pa.array([" ".join(filter(None, parts)) for parts in dict.fromkeys(both)])
    words, (ids, offsets) = tokenise(joined, word_rule(TokenSettings()))
    others = words.take(np.setdiff1d(ids, ids[: offsets[1]])).to_pylist()
    return sorted((word for word in others if len(word) > 1), key=lambda word: not word.isalpha())[
        :MOST_WORDS
    ]


def _cells(column: pa.ChunkedArray, rows: list[int]) -> list:
    """`take` would first join the column's chunks, which copies all of it."""
    return [column[row].as_py() for row in rows]
