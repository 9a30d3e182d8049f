"""Taking the cues off a short phrase, such as a line of a problem list."""

import re

from eigenterm.text.assertion.cues import Cue, Reach
from eigenterm.text.assertion.english import CUES
from eigenterm.text.assertion.flags import Assertion
from eigenterm.text.assertion.scopes import plain

OPENING = re.compile(
    r"(?:\W|\b(?:the|patient|pt|he|she|they|there|is|was|are|were|has|had|have|does|did|do"
    r"|shows?|showed|reports?|with|a|an|his|her|my|'s|s|maternal|paternal|positive"
    r"|strong|known|return|call|encounter for|at|high|increased)\b)*"
)
# What joins a cue to the finding: "mother was diagnosed with", "if you develop".
AFTER_CUE = re.compile(
    r"(?:[\s:,.-]|\b(?:has|had|have|with|was|is|diagnosed|died of|died from|significant for"
    r"|positive for|you|he|she|develops?|any|an?(?= \w{3})|of|for)\b(?=\W+\w))*"
)
BEFORE_CUE = re.compile(r"(?:[\s:,(\[=–—-]|\b(?:is|was|are|were|has|have|been|did|could|can)\b)*\Z")
COUNT = re.compile(
    r"[\s,(]+\d+ (?=(?:year|yr|month)s? ago)"
)  # the cue's own number, unlike that of "COVID-19"
MINUS_SIGN = re.compile(r"(?<=\w) +[-–−]\s*\Z|(?<=[A-Z]{3})-\s*\Z")  # "COVID-19 -", "HIV-"
CONTENT = re.compile(r"\w")
LONGEST_FILLER = 30


def may_have_cues(phrase: str) -> bool:
    """A quick test, which most phrases fail."""
    return CUES.may_hold_cue(phrase) or phrase.rstrip().endswith(("–", "−"))


def without_cues(phrase: str) -> tuple[str, Assertion]:
    """The finding, and what is asserted of it: "pneumonia" and a denial for "no evidence of pneumonia".

    A cue must open or close the phrase: "migraine without aura" is still a migraine.
    """
    assertion, start, end = Assertion(), 0, len(phrase)
    if not may_have_cues(phrase):
        return phrase, assertion
    if sign := MINUS_SIGN.search(phrase):
        assertion.add_cue("-", ["negated"])
        end = sign.start()
    text = plain(phrase[:end])
    cues = [cue for cue in CUES.find(text) if _frames_a_phrase(cue)]
    for cue in cues:
        if (
            not cue.kind.looks_back
            and OPENING.fullmatch(text, start, cue.start)
            and CONTENT.search(text, cue.end)
        ):
            assertion.add_cue(phrase[cue.start : cue.end], cue.kind.flags.split())
            joint = AFTER_CUE.match(text, cue.end)
            start = joint.end() if joint else cue.end
    for cue in reversed(cues):
        if cue.kind.looks_back and not text[cue.end : end].strip(" .)]"):
            earliest = max(start, cue.start - LONGEST_FILLER)
            joint = COUNT.search(text, earliest, cue.end) or BEFORE_CUE.search(text, earliest, cue.start)
            if joint and CONTENT.search(text, start, joint.start()):
                assertion.add_cue(phrase[cue.start : cue.end], cue.kind.flags.split())
                end = joint.start()
    return phrase[start:end], assertion


def _frames_a_phrase(cue: Cue) -> bool:
    """A cue that binds to one word makes a term of its own: "non-Hodgkin lymphoma", "cancer screening"."""
    return bool(cue.kind.flags) and (cue.kind.reach is not Reach.WORD or cue.kind.flags == "historical")
