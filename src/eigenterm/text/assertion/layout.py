"""The layout of a note: which line breaks only wrap prose, and where a section ends."""

import re
from itertools import pairwise

BULLET = re.compile(r"\s*(?:[-*•·–]|\(?\d{1,2}[.)]\s|\([+-]\))")
LABELLED = re.compile(r"\s*[A-Za-z][\w /&'-]{1,30}:")
UNFINISHED = re.compile(
    r"(?:,|\b(?:a|an|the|any|of|or|and|nor|for|to|with|without|in|on|not|if|is|was|has|had|his|her"
    r"|acute|chronic))$",
    re.IGNORECASE,
)
CONTINUATION = re.compile(r"\s*(?:or|and|nor|of)\b", re.IGNORECASE)
CAPITALISED = re.compile(r"\s*[A-Z][a-z]")
FULL_STOP = re.compile(r"\.(?:\s|$)")
NARROWEST_PROSE, FULL_LINE = 25, 55
# A heading without its colon, known by its last word: "Assessment and plan", "Hospital course".
HEADING_LINE = (
    r"[ #*]*(?:(?:[a-z&/]+ ){0,3}(?:a[/&]p|assessment|plan|impressions?|recommendations|medications|meds"
    r"|exam(?:ination)?|course|complaint|present illness|diagnos[ie]s|problem list|results|vital signs)"
    r"|(?:(?:active|current|hospital) )?(?:problems|issues)|(?:social|family|past \w+) history"
    r"|assessment/plan|ros|hpi|labs|vitals|imaging|findings|review of systems|allergies"
    r"|subjective|objective)[ *]*"
)
# A blank line, or the next heading. A label that is a finding or a relative is an item of the section.
SECTION_END = re.compile(rf"\n *\n|\n{HEADING_LINE}\n|\n#+ [a-z ]+\n(?=\s*[-*\d])|(?P<label>[a-z][a-z_/&]*):")
LONGEST_SECTION = 3000


def unwrapped(text: str) -> str:
    """The text, at the same length, with a space for each line break that only wraps a sentence."""
    lines = (
        text.replace("\r\n", " \n").replace("\r", "\n").replace("\t", " ").replace("\xa0", " ").split("\n")
    )
    ends = (" " if _wraps(line.strip(), following) else "\n" for line, following in pairwise(lines))
    return "".join(line + end for line, end in zip(lines, ends, strict=False)) + lines[-1]


def _wraps(line: str, following: str) -> bool:
    if not line or not following.strip() or line.endswith(":") or BULLET.match(following):
        return False
    if LABELLED.match(following):
        return False
    if UNFINISHED.search(line[-10:]) or CONTINUATION.match(following):
        return True
    is_prose = len(following) >= FULL_LINE or bool(
        FULL_STOP.search(following) or UNFINISHED.search(following.rstrip())
    )
    return len(line) >= NARROWEST_PROSE and is_prose and not CAPITALISED.match(following)


def end_of_bullets(text: str, start: int, latest: int) -> int:
    """Where a list that begins on the line after `start` stops having bullets. `latest` if it has none."""
    place = text.find("\n", start, latest)
    if place < 0 or not BULLET.match(text, place):
        return latest
    while place >= 0 and BULLET.match(text, place):
        place = text.find("\n", place + 1, latest)
    return latest if place < 0 else place
