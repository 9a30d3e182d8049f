"""Spans that are names, but that the words around them show to be something else."""

import re

from eigenterm.terms.annotation.known_words import KnownWords
from eigenterm.terms.annotation.senses import NameSpan
from eigenterm.text.normal import STOP_WORDS, normal_form

INVERTED = re.compile(r"([^,]+), (?!(?:type|grade|stage|class) )([^, ]+)", re.IGNORECASE)
NEXT_WORD = re.compile(r"[ -]([^\W\d_]+)")
# What befalls devices as well as patients.
DAMAGE = re.compile(
    r"(?:fractur|ruptur|perforat|erosion|shock|dead|died|burn|fatigue|flush|occlu|dislocat)\w*", re.IGNORECASE
)
SUBJECT = re.compile(
    r"(\w+) (?:(?:was|were|is|had|has|been|became|found|to|be|have|then|also|not|delivered|an?|\w+ly) )*$",
    re.IGNORECASE,
)
OBJECT = re.compile(r" (?:(?:of|in|on) (?:the |an? )?)?(\w+)", re.IGNORECASE)
REACH = 50


def without_false_alarms(text: str, spans: list[NameSpan], lists: KnownWords) -> list[NameSpan]:
    places = {(start, end) for start, end, _ in spans}
    kept = []
    for span in spans:
        start, end, _ = span
        surface = text[start:end]
        if ("," in surface and _is_list(text, span, places)) or (
            DAMAGE.fullmatch(surface) and _is_of_device(text, span, lists)
        ):
            continue
        following = NEXT_WORD.match(text, end) if surface.lower() in lists.shorthand.keys else None
        if following and normal_form(following[1]) in lists.devices:  # "AAA batteries"
            continue
        is_left_open = text.startswith(")", end) and surface.count("(") > surface.count(")")
        kept.append(span._replace(end=end + 1) if is_left_open else span)
    return kept


def _is_list(text: str, span: NameSpan, places: set[tuple[int, int]]) -> bool:
    """A comma may part a list and not invert a name: "anxiety, depression", "cancer, kidney stones"."""
    if not (halves := INVERTED.fullmatch(text, span.start, span.end)):
        return False
    following = NEXT_WORD.match(text, span.end)
    goes_on = bool(following and following[1].lower() not in STOP_WORDS)
    return goes_on or (halves.span(1) in places and halves.span(2) in places)


def _is_of_device(text: str, span: NameSpan, lists: KnownWords) -> bool:
    """As in "the balloon ruptured", "fracture of the lead", "a dead battery"."""
    neighbours = SUBJECT.search(text, max(0, span.start - REACH), span.start), OBJECT.match(text, span.end)
    return any(each and normal_form(each[1]) in lists.devices for each in neighbours)
