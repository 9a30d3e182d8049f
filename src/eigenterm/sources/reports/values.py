"""The many spellings of ids, event types and lists of codes, as one."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.files.cells import whole_number
from eigenterm.files.tables import header_key
from eigenterm.sources.reports.report_table import REPORT, TEXT

NO_TEXT = pa.nulls(1, TEXT)[0]  # `pa.scalar` would import pandas, which takes a third of a second
PLACEHOLDERS = ("", "*", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None", "null", "NULL", "\\N")

_NO_ANSWERS = ("No answer provided", "No Answer Provided", "Unknown", "UNK", "NI")
_EVENT_TYPES = {
    **dict.fromkeys(("d", "death"), "Death"),
    **dict.fromkeys(("in", "il", "ij", "injury", "seriousinjury"), "Injury"),
    **dict.fromkeys(("m", "malfunction"), "Malfunction"),
    **dict.fromkeys(("o", "other"), "Other"),
}
_OUTCOMES = {
    "D": "Death",
    "L": "Life Threatening",
    "H": "Hospitalization",
    "S": "Disability",
    "C": "Congenital Anomaly",
    "R": "Required Intervention",
    "O": "Other",
    "U": "Unknown",
    "I": "No Information",
    "A": "Not Applicable",
}
_SOURCES = {
    "M": "Manufacturer report",
    "U": "User Facility report",
    "D": "Distributor report",
    "P": "Voluntary report",
}
_SEXES = {"F": "Female", "FEMALE": "Female", "M": "Male", "MALE": "Male"}
_CAPTION = re.compile(
    r"^(Event (Date|Type)|Date Received|(Device|Patient) Problems?|(Model|Lot) Number):?\s+"
)
# What reporters type in place of a model, a lot or an age. Two reports do not share the lot "UNK".
_UNKNOWN = re.compile(
    r"(?i)\W*(?:unk|unknown.*|asku|n\W?[ai]|none|nan|null|no info\w*"
    r"|not (?:available|provided|applicable))?\W*"
)
_SAVED_AS_FLOAT = re.compile(r"\d+\.0")


def null_if(column: pa.Array, values: tuple[str, ...] = PLACEHOLDERS) -> pa.Array:
    return pc.if_else(pc.is_in(column, pa.array(values)), NO_TEXT, column)


def whole_numbers(column: pa.Array) -> pa.Array:
    """`123.0`, as a data frame saves a whole number, as `123`."""
    if pc.all(pc.ascii_is_decimal(column)).as_py():
        return column
    return pc.replace_substring_regex(column, r"^(\d+)[.,]0$", r"\1")


def event_type(text: str) -> str | None:
    return _EVENT_TYPES.get(header_key(text))


def items(text: str) -> list[str] | None:
    """The parts of `A; B`, `A|B` or `['A', 'B']`. A comma alone is part of a name."""
    listed = re.sub(r"""^\[['"]?|['"]?\]$|['"], ?['"]""", "|", text)
    return [item for part in re.split("[;|]", listed) if (item := part.strip()) not in PLACEHOLDERS] or None


@lru_cache(maxsize=1 << 14)
def product_codes(text: str) -> list[str] | None:
    codes = (header_key(code).upper() for item in items(text) or () for code in re.split("[,/ ]", item))
    return [code for code in codes if code] or None


def outcomes(text: str) -> list[str] | None:
    """The outcomes in `1. L; 2. R`, `1,L;2,R;` or their spelled-out form."""
    names = (re.sub(r"^\d+ *[.,] *", "", item) for item in items(text) or ())
    return [_OUTCOMES.get(name, name) for name in names if name not in PLACEHOLDERS] or None


def detail(text: str) -> str | None:
    if _UNKNOWN.fullmatch(text):
        return None
    return text.removesuffix(".0") if _SAVED_AS_FLOAT.fullmatch(text) else text


def event_count(text: str) -> int | None:
    is_ambiguous = re.fullmatch(r"\d{1,3}\.000", text)  # 2.000 may be two or two thousand
    count = 0 if is_ambiguous else whole_number(text) or 0
    return count if 0 < count < 10**9 else None


def without_caption(text: str) -> str:
    """A value copied from a report's page on FDA's site, without the caption in front of it."""
    return _CAPTION.sub("", text)


Parsers = dict[str, Callable[[str], Any]]
PARSERS: Parsers = {
    "event_type": event_type,
    "product_codes": product_codes,
    "problem_codes": items,
    "patient_problem_codes": items,
    "patient_outcomes": outcomes,
    "number_of_events": event_count,
    "report_source": lambda text: _SOURCES.get(text) or detail(text),
    "patient_sex": lambda text: _SEXES.get(text.upper()) or detail(text),
    **dict.fromkeys(
        ("generic_name", "model_number", "lot_number", "patient_age", "premarket_number"), detail
    ),
}
# The fields whose unreadable values are accounted for, and what the account calls each.
_ACCOUNTED = {
    "date_received": "date",
    "date_of_event": "date",
    "event_type": "event type",
    "number_of_events": "number of events",
}


def read_fields(
    written: Mapping[str, pa.Array], parsers: Parsers, blanks: tuple[str, ...] = PLACEHOLDERS
) -> dict[str, pa.Array]:
    """Each field in its own type, and `repair`: a reason wherever something written could not be read."""
    fields = {"repair": pa.nulls(len(next(iter(written.values()))), TEXT)}
    for name, column in written.items():
        if name not in parsers:
            fields[name] = null_if(column, blanks)
            continue
        encoded = column.dictionary_encode()  # few values are distinct, so Python is called once for each
        parsed = [parsers[name](without_caption(text)) for text in encoded.dictionary.to_pylist()]
        fields[name] = pa.array(parsed, REPORT.field(name).type).take(encoded.indices)
        if name in _ACCOUNTED:
            unread = pc.and_not(
                fields[name].is_null(), pc.is_in(column, pa.array(PLACEHOLDERS + _NO_ANSWERS))
            )
            fields["repair"] = pc.if_else(
                unread, f"unusable {_ACCOUNTED[name]}, left empty", fields["repair"]
            )
    return fields
