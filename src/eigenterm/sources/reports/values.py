"""The many spellings of ids, event types and lists of codes, as one."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.files.tables import header_key
from eigenterm.sources.reports.report_table import TEXT

TEXTS = pa.list_(TEXT)
NO_TEXT = pa.scalar(None, TEXT)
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
}


def map_distinct(column: pa.Array, convert: Callable[[str], Any], type: pa.DataType) -> pa.Array:
    """Convert a column of few distinct values, calling Python once for each."""
    encoded = column.dictionary_encode()
    return pa.array([convert(value) for value in encoded.dictionary.to_pylist()], type).take(encoded.indices)


def null_if(column: pa.Array, values: tuple[str, ...] = PLACEHOLDERS) -> pa.Array:
    return pc.if_else(pc.is_in(column, pa.array(values)), NO_TEXT, column)


def whole_numbers(column: pa.Array) -> pa.Array:
    """`123.0`, as a data frame saves a whole number, as `123`."""
    if pc.all(pc.ascii_is_decimal(column)).as_py():
        return column
    return pc.replace_substring_regex(column, r"^(\d+)[.,]0$", r"\1")


def event_type(text: str) -> str | None:
    return _EVENT_TYPES.get(header_key(text))


def note_unread(repairs: pa.Array, written: pa.Array, read: pa.Array, what: str) -> pa.Array:
    """`repairs`, with a reason wherever something was written but nothing could be read."""
    unread = pc.and_(read.is_null(), pc.invert(pc.is_in(written, pa.array(PLACEHOLDERS + _NO_ANSWERS))))
    return pc.if_else(unread, f"unusable {what}, left empty", repairs)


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


def unlabelled(text: str) -> str:
    """A value copied from a report's page on FDA's site, without the label in front of it."""
    return re.sub(r"^(Event (Date|Type)|Date Received|(Device|Patient) Problems?):?\s+", "", text)
