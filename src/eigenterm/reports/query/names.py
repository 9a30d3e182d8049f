"""The names of the fields, and what analysts add to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from eigenterm.files.tables import header_key
from eigenterm.reports.query.syntax import parse, terms_of

# A field also answers to the name of its column.
COLUMNS = {
    "code": "product_codes",
    "event": "event_type",
    "manufacturer": "manufacturer",
    "brand": "brand",
    "generic": "generic_name",
    "model": "model_number",
    "lot": "lot_number",
    "problem": "problem_codes",
    "patient_problem": "patient_problem_codes",
    "outcome": "patient_outcomes",
    "source": "report_source",
    "age": "patient_age",
    "sex": "patient_sex",
    "premarket": "premarket_number",
    "events": "number_of_events",
    "date": "date_received",
    "event_date": "date_of_event",
    "id": "report_id",
    "report_number": "report_number",
}
DATE_LENGTHS = {"month": len("2025-01"), "year": len("2025")}
MARKED = ("label", "tag", "note")
NAMES = ("maker", *COLUMNS, *DATE_LENGTHS, *MARKED)
_ALIASES = {"product_code": "code", "device_problem": "problem", "pma": "premarket", "tags": "tag"}
_BY_KEY = {
    header_key(written): name
    for written, name in [*zip(NAMES, NAMES, strict=True), *map(reversed, COLUMNS.items()), *_ALIASES.items()]
}
OWN = "own."  # before a table's own column, which may have the name of one of ours


@dataclass(frozen=True)
class Marks:
    """What analysts have added to reports, by report id."""

    labels: Mapping[str, str] = field(default_factory=dict)
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)


UNMARKED = Marks()


def our_name(written: str) -> str | None:
    return _BY_KEY.get(header_key(written))


def asks_for_marks(query: str | None) -> bool:
    return any(our_name(term.field) in MARKED for term, _ in terms_of(parse(query or "")))
