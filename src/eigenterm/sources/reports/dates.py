"""Dates as FDA and spreadsheets write them."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

_TIME = re.compile(r"(?:T|,? +)\d{1,2}:\d\d.*$")
_YEAR_LAST = re.compile(r"(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?(\d{4}|\d\d)")
_FORMATS = ("%Y %m %d", "%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%A %B %d %Y")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
PLACEHOLDER_YEAR = 1900  # FDA's way to write "unknown"


@lru_cache(maxsize=1 << 16)
def read_date(text: str, day_first: bool = False) -> date | None:
    """The date, without any time of day. `day_first` matters only to the form 01/02/2024."""
    day = _read_day(_TIME.sub("", text), day_first)
    return day if day and day.year > PLACEHOLDER_YEAR else None


@lru_cache(maxsize=1 << 16)
def _read_day(text: str, day_first: bool) -> date | None:
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):  # a spreadsheet's date that lost its format
        return _SPREADSHEET_EPOCH + timedelta(days=int(text[:5]))
    formats: tuple[str, ...] = _FORMATS
    if _YEAR_LAST.fullmatch(text):
        formats = ("%d %m %Y", "%d %m %y") if day_first else ("%m %d %Y", "%m %d %y")
    spaced = re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0)?$", r"\1 \2 \3", text)
    spaced = re.sub(r"(?<=\d)(st|nd|rd|th)\b|[-/., ]+", " ", spaced).strip()
    for format in formats:
        try:
            return datetime.strptime(spaced, format).date()
        except ValueError:
            continue
    return None
