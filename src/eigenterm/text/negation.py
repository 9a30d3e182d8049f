"""Negation by cue and scope, in the manner of NegEx (Chapman and others, 2001)."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple


def _any_of(*phrases: str) -> str:
    return r"\b(?:" + "|".join(phrases).replace(" ", r"\s+") + r")(?![\w-])"


EVIDENCE = r"(?:\w+ )?(?:evidence|signs?|symptoms?|history|hx|indications?|complaints?|reports?) (?:of|for)"
HAVE = (
    "(?:have|had|show|shown|reveal|exhibit|experienced?|develop|developed|report|suffer|sustain|cause|caused"
    "|result in|resulted in|lead to|complain of|aware of)"
)
CONTRACTED = r"(?:did|does|do|has|have|had|is|was|are|were)n['’]t"
WAS_NOT = r"(?:(?:is|was|are|were)(?: not|n['’]t)|(?:has|have)(?: not|n['’]t) been|not)"
# These hold a cue and deny nothing.
NOT_A_CUE = _any_of(
    r"(?:not|cannot|\w+n['’]t) (?:yet )?(?:be |been )?(?:ruled? out|excluded?)",
    r"no (?:\w+ )?(?:change|increase|decrease|improvement|relief|reduction|difference|effect|response)s?",
    rf"(?:not|{CONTRACTED}) (?:only|necessarily|certain|sure|clear|known|otherwise|elsewhere)",
    rf"(?:not|{CONTRACTED})"
    r" (?:help|relieve|resolve|improve|prevent|control|stop|treat|affect|reduce|convert|attribute)\w*",
    r"without (?:difficulty|mention)",
    r"(?:with|w/) (?:or|and) without",
    r"whether or not|never had such",
    r"no(?=\.?\s*\d)",
)
BEFORE = _any_of(
    rf"(?:no|without|w/o|denies|denied|deny|denying)(?: any)?(?: {EVIDENCE})?(?: known)?",
    rf"(?:(?:did|does|do|has|have|had) not|(?:did|does|do|has|have|had)n['’]t|never|not) {HAVE}"
    rf"(?: any)?(?: {EVIDENCE})?",
    r"(?<!gram[- ])neg(?:ative)? for",
    r"absence of|free (?:of|from)|ruled out for|neither|nor|never|not",
)
AFTER = _any_of(
    r"(?:(?:is|was|are|were|has been|have been) )?(?:ruled out|excluded)",
    rf"{WAS_NOT} (?:seen|found|present|detected|observed|noted|reported|identified)",
    r"(?:is|was|are|were) (?:absent|denied|negative)(?! for| any)",
    r"(?:absent|denied|negative|none)(?=[^\S\n]*(?:[.;,\n]|$))",
    r"(?<=:\s)no(?=[^\S\n]*(?:[.;,\n]|$))|did not occur",
    r"free(?! of| from| flow)",
)
# These deny a drug or a procedure that is their subject. "Was not given heparin" looks forwards.
UNDONE = _any_of(
    rf"{WAS_NOT} (?:given|administered|taken|used|performed|done|required|needed|prescribed)"
    r"(?=[^\S\n]*(?:[.;,)\n]|$)| (?:and|but|as|because|due|at|during|for|in|on|until|before|after)\b)"
)
CUE = re.compile(
    rf"(?P<none>{NOT_A_CUE})|(?P<after>{AFTER})|(?P<undone>{UNDONE})"
    rf"|(?P<before>{BEFORE}|\bnon(?=[- ]))|(?P<contracted>{_any_of(CONTRACTED)})",
    re.IGNORECASE,
)
# Every cue holds one of these, which are ten times quicker to search for.
TRIGGER = re.compile(
    r"\b(?=[nwdafrec])(?:no[tnr]?\b|ne[giv]|none|without|w/o|den[iy]|absen|free\b|ruled|excluded|cannot)|['’]t\b",
    re.IGNORECASE,
)
BEFORE_TRIGGER, AFTER_TRIGGER = 16, 100  # the characters of a cue on either side of it
SCOPE_END = re.compile(
    r"[.;!?](?=\s|$|[a-z]{3})|\n\s*(?:\n|[-*•]|(?-i:[A-Z][a-z]))|"
    + _any_of(
        "but|however|although|though|yet|except|apart from|aside from|other than|which|who|because|due to",
        "secondary to|despite|until|after|when|while|since|reports|complains|complained|presents|presented",
        "(?:and|,) (?:the )?(?:he|she|it|they|i|patient|pt|has|had|was|is|then|developed)",
        "positive for|admits|resulting in|causing|leading to|only|in patients|potential for",
    )
    + r"|,\s+(?:has|had|with|(?:the )?(?:patient|pt)|he|she)\b",
    re.IGNORECASE,
)
WORD = re.compile(r"[^\s,]+")
WORD_START = re.compile(r"\b\w")
NEXT_ITEM = re.compile(r"(,?\s+(?:and/or|or|nor)\s+)|,?\s+and\s+|,\s*", re.IGNORECASE)
ALTERNATIVE = re.compile(r"\bn?or\b", re.IGNORECASE)
# With one of these, what follows a comma or "and" is a statement of its own and no item of a denied list.
STATEMENT = re.compile(
    _any_of("is|was|are|were|has|had|have|present|positive|persists|continues|occurred|developed|started"),
    re.IGNORECASE,
)
# "The cause of death was not reported" and "did not cause the patient's death" take the death as given.
PRESUPPOSED = re.compile(
    r"(?:\b(?:the|his|her|their|this)(?: patient| pt)?|\w['’]s|\b(?:cause|date|time) of)\s+$", re.IGNORECASE
)
UNABLE = re.compile(r"\b(?:cannot|can['’]t|unable|could not|couldn['’]t)\b[^.;,]*$", re.IGNORECASE)
PREPOSITION = re.compile(_any_of("for|of|to|with|in|on|against"), re.IGNORECASE)
WORDS_AFTER_CUE = 6
WORDS_AFTER = {"not": 3, "never": 3, "non": 1}  # a bare "not" mostly denies a verb
WORDS_IN_ITEM = 4
WORDS_BEFORE_CUE = 4
LOOK_AROUND = 300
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
    for cue in _cues(text):
        start, end = cue.span()
        if cue[0].lower() == "without" and UNABLE.search(text, max(0, start - LOOK_AROUND // 4), start):
            continue  # "cannot walk without pain"
        if cue.lastgroup in ("before", "contracted"):
            found.append(Scope(end, _end_of_denial(text, cue), start, end))
        elif cue.lastgroup == "after":
            found.append(Scope(_start_of_denial(text, cue), start, start, end))
        elif cue.lastgroup == "undone" and not PREPOSITION.search(text, _start_of_denial(text, cue), start):
            # Only the last word: "pain medication was not given" and "surgery for pain" leave the pain.
            found.append(Scope(_start_of_denial(text, cue, reach=1), start, start, end))
    return [scope for scope in found if scope.start < scope.end]


def _cues(text: str) -> Iterator[re.Match[str]]:
    done = 0
    for trigger in TRIGGER.finditer(text):
        at = trigger.start()
        if at < done:
            continue
        for start in WORD_START.finditer(text, max(done, at - BEFORE_TRIGGER), at + 1):
            if (cue := CUE.match(text, start.start(), at + AFTER_TRIGGER)) and cue.end() > at:
                done = cue.end()
                yield cue
                break


def _end_of_denial(text: str, cue: re.Match[str]) -> int:
    """A denial covers a few words, and goes on for as long as they are items of a list."""
    start = end = cue.end()
    stop = SCOPE_END.search(text, start, start + LOOK_AROUND)
    latest = stop.start() if stop else min(len(text), start + LOOK_AROUND)
    closing = text.find(")", start, latest)
    if closing >= 0 and text.find("(", start, closing) < 0:
        latest = closing
    # In "tiredness, no appetite, hair loss" the cue is inside a list of complaints. An "or" shows otherwise.
    word = "not" if cue.lastgroup == "contracted" else cue[0].lower()
    is_item = word == "no" and text.endswith(", ", 0, cue.start())
    is_item = is_item and not ALTERNATIVE.search(text, start, latest)
    is_weak = word in WORDS_AFTER
    reach = WORDS_AFTER.get(word, WORDS_AFTER_CUE)
    while True:
        joint = NEXT_ITEM.search(text, start, latest)
        item_end = joint.start() if joint else latest
        if following := list(WORD.finditer(text, start, item_end)):
            end = following[:reach][-1].end()
        if not joint or len(following) > reach or reach == 1 or ((is_weak or is_item) and not joint[1]):
            return end
        next_joint = NEXT_ITEM.search(text, joint.end(), latest)
        # "No fever or rash was seen" goes on; "no alarm was heard and bleeding occurred" does not.
        if not joint[1] and STATEMENT.search(text, start, next_joint.start() if next_joint else latest):
            return end
        start, reach = joint.end(), WORDS_AFTER_CUE if joint[1] else WORDS_IN_ITEM


def _start_of_denial(text: str, cue: re.Match[str], reach: int = WORDS_BEFORE_CUE) -> int:
    start = cue.start()
    earliest = max(0, start - LOOK_AROUND // 3)
    stops = (stop.end() for stop in SCOPE_END.finditer(text, earliest, start) if stop[0][0] != "\n")
    earliest = max(earliest, *stops, *(text.rfind(mark, earliest, start) + 1 for mark in ",\n"))
    reach = 1 if cue[0].lower() == "free" else reach
    preceding = list(WORD.finditer(text, earliest, start))[-reach:]
    return preceding[0].start() if preceding else start


def negated(text: str, spans: list[tuple[int, int]]) -> list[bool]:
    """Whether each (start, end) is denied. The spans are in order, and do not overlap.

    A cue inside a longer span is part of a name, as in "migraine without aura", and denies nothing.
    """
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    denied = [False] * len(spans)
    for scope in scopes(text):
        around = bisect_right(starts, scope.cue_start) - 1
        is_inside = around >= 0 and scope.cue_end <= ends[around]
        if is_inside and ends[around] - starts[around] > scope.cue_end - scope.cue_start:
            continue
        if scope.start >= scope.cue_end:
            first, stop = bisect_left(starts, scope.start), bisect_left(starts, scope.end)
        else:
            first, stop = bisect_right(ends, scope.start), bisect_right(ends, scope.end)
        for at in range(first, stop):
            denied[at] = not PRESUPPOSED.search(text, max(0, starts[at] - BEFORE_TRIGGER), starts[at])
    return denied


def affirmed_part(phrase: str) -> str | None:
    """What a short phrase denies: "pneumonia" for "no evidence of pneumonia". None if it denies nothing.

    The cue must open or close the phrase: "migraine without aura" is still a migraine.
    """
    for cue in CUE.finditer(phrase):
        before, after = phrase[: cue.start()], phrase[cue.end() :]
        if cue[0].lower() == "non":  # "non-Hodgkin lymphoma" is a lymphoma of its own
            continue
        if cue.lastgroup == "before" and SUBJECT.fullmatch(before) and WORD.search(after):
            return after.strip(" :,")
        if cue.lastgroup == "after" and not after.strip(" .)") and WORD.search(before):
            return before.strip(" :,-(")
    return None
