"""What a release says of itself: its name, its family and its date."""

import datetime
import re
from contextlib import suppress
from typing import NamedTuple


class Identity(NamedTuple):
    edition: str | None = None
    family: str | None = None
    released: datetime.date | None = None


def release_of(family: str, version: str, released: datetime.date | None = None) -> Identity:
    """A release such as `hp-2025-01-16` or `efo-3.85.0`. Its version may be a whole address."""
    family, dated = _name(family.lower()), date_in(version)
    if "/" in version:  # the last part that holds a number, as in .../releases/v3.85.0/efo.owl
        version = next((part for part in reversed(version.split("/")) if re.search(r"\d", part)), "")
    label = dated.isoformat() if dated else _name(re.sub(r"^v(?=\d)", "", version))
    return Identity("-".join(filter(None, (family, label))) or None, family or None, dated or released)


def date_in(text: str) -> datetime.date | None:
    if found := re.search(r"\d{4}-?\d\d-?\d\d", text):
        with suppress(ValueError):
            return datetime.date.fromisoformat(found[0])
    return None


def parsed_date(text: str, layout: str) -> datetime.date | None:
    with suppress(ValueError):
        return datetime.datetime.strptime(text, layout).date()
    return None


def _name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._]+", "-", text)[:45].strip("-._")
