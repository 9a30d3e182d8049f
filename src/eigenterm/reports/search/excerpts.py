"""The part of a report that shows why it matched."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from eigenterm.reports.query.phrases import Phrase, places_of

TEXTS = ("description", "manufacturer_narrative")


class Excerpt(NamedTuple):
    field: str
    text: str
    places: list[tuple[int, int]]  # of the phrases


def excerpt_of(report: Mapping[str, Any], phrases: list[Phrase], length: int) -> Excerpt:
    """From a little before the first phrase, in the first text that has one. Else the report's beginning."""
    texts = {field: " ".join(report[field].split()) for field in TEXTS if report[field]} or {TEXTS[0]: ""}
    found = ((field, places) for field, text in texts.items() if (places := places_of(phrases, text)))
    field, places = next(found, (next(iter(texts)), []))
    text, lead = texts[field], length // 3
    start = text.rfind(" ", 0, places[0][0] - lead) + 1 if places and places[0][0] > lead else 0
    end = start + length
    if end < len(text):
        end = max(text.rfind(" ", start, end), start + length // 2)
    shift = bool(start) - start
    inside = [(first + shift, min(last, end) + shift) for first, last in places if first < end]
    return Excerpt(field, "…" * bool(start) + text[start:end] + "…" * (end < len(text)), inside)
