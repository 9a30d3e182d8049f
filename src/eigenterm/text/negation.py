"""Negation by cue and scope, in the manner of NegEx (Chapman and others, 2001)."""

import re
from bisect import bisect_left
from itertools import islice
from typing import NamedTuple


def _any_of(*phrases: str) -> str:
    return r"\b(?:" + "|".join(phrases).replace(" ", r"\s+") + r")(?![\w-])"


EVIDENCE = r"(?:\w+ )?(?:evidence|signs?|symptoms?|history|hx|indications?|complaints?|reports?) (?:of|for)"
# These hold a cue and deny nothing.
NOT_A_CUE = _any_of(
    r"(?:not|cannot|can['’]t|n['’]t) (?:be |been )?(?:ruled? out|excluded?)",
    r"no (?:\w+ )?(?:change|increase|decrease|improvement|relief)s?",
    r"not (?:only|necessarily|certain|sure|clear|known|otherwise|elsewhere)",
    r"without (?:difficulty|mention)",
    r"no(?=\.?\s*\d)",
)
BEFORE = _any_of(
    rf"(?:no|without|w/o|denies|denied|deny|denying)(?: any)?(?: {EVIDENCE})?(?: known)?",
    r"(?:(?:did|does|do|has|have|had) not|(?:did|does|do|has|have|had)n['’]t|never)"
    rf" (?:have|had|show|shown|reveal|experienced?|developed|develop|report|suffer|sustain|cause)(?: any)?(?: {EVIDENCE})?",
    r"(?<!gram[- ])neg(?:ative)? for",
    r"absence of|free (?:of|from)|ruled out for|neither|nor|never|not",
)
AFTER = _any_of(
    r"(?:(?:is|was|are|were|has been|have been) )?"
    r"(?:ruled out|excluded|not (?:seen|found|present|detected|observed|noted|reported|identified))",
    r"(?:is|was|are|were) (?:absent|denied|negative)",
    r"(?:absent|denied|negative|none)(?=\s*(?:[.;,]|$))",
    r"(?<=:\s)no(?=\s*(?:[.;,]|$))|did not occur",
)
CUE = re.compile(f"(?P<none>{NOT_A_CUE})|(?P<after>{AFTER})|(?P<before>{BEFORE})", re.IGNORECASE)
SCOPE_END = re.compile(
    r"[.;!?](?=\s|$)|\n\s*\n|"
    + _any_of(
        "but|however|although|though|yet|except|apart from|aside from|other than|which|who|because|due to",
        "secondary to|despite|until|after|when|while|since|reports|complains|complained|presents|presented",
        "positive for|admits|(?:and|,) (?:the )?(?:he|she|it|they|patient|pt|has|had|was|is|then|developed)",
    )
    + r"|,\s+(?:has|had|with|patient|pt)\b",
    re.IGNORECASE,
)
WORD = re.compile(r"[^\s,]+")
WORDS_AFTER_CUE = 8
WORDS_AFTER_NOT = 3  # a bare "not" mostly denies a verb
WORDS_BEFORE_CUE = 4
LOOK_AROUND = 200
SUBJECT = re.compile(
    r"\W*(?:(?:the|patient|pt|he|she|they|there|is|was|are|were|has|had|shows?|showed|reports?|with)\W+)*",
    re.IGNORECASE,
)


class Scope(NamedTuple):
    """The characters `start:end` are denied by the cue at `cue_start:cue_end`."""

    start: int
    end: int
    cue_start: int
    cue_end: int


def scopes(text: str) -> list[Scope]:
    """The stretches of running text that a cue denies."""
    found = []
    for cue in CUE.finditer(text):
        start, end = cue.span()
        if cue.lastgroup == "before":
            stop = SCOPE_END.search(text, end, end + LOOK_AROUND)
            reach = WORDS_AFTER_NOT if cue[0].lower() == "not" else WORDS_AFTER_CUE
            following = list(
                islice(WORD.finditer(text, end, stop.start() if stop else end + LOOK_AROUND), reach)
            )
            if following:
                found.append(Scope(following[0].start(), following[-1].end(), start, end))
        elif cue.lastgroup == "after":
            earliest = max(0, start - LOOK_AROUND)
            earliest = max([earliest, *(stop.end() for stop in SCOPE_END.finditer(text, earliest, start))])
            earliest = max(earliest, text.rfind(",", earliest, start) + 1)
            preceding = list(WORD.finditer(text, earliest, start))[-WORDS_BEFORE_CUE:]
            if preceding:
                found.append(Scope(preceding[0].start(), preceding[-1].end(), start, end))
    return found


def negated(text: str, spans: list[tuple[int, int]]) -> list[bool]:
    """Whether each (start, end) is denied. A cue inside a mention is part of its name and does not count."""
    denied = sorted(scopes(text))
    starts = [scope.start for scope in denied]
    return [
        any(
            (scope.cue_end <= start < scope.end) or (scope.start < end <= scope.cue_start)
            for scope in denied[bisect_left(starts, start - LOOK_AROUND) : bisect_left(starts, end)]
        )
        for start, end in spans
    ]


def affirmed_part(phrase: str) -> str | None:
    """What a short phrase denies: "pneumonia" for "no evidence of pneumonia". None if it denies nothing.

    The cue must open or close the phrase: "migraine without aura" is still a migraine.
    """
    for cue in CUE.finditer(phrase):
        before, after = phrase[: cue.start()], phrase[cue.end() :]
        if cue.lastgroup == "before" and SUBJECT.fullmatch(before) and WORD.search(after):
            return after.strip(" :,")
        if cue.lastgroup == "after" and not after.strip(" .)") and WORD.search(before):
            return before.strip(" :,-(")
    return None
