"""Which findings of a running text each cue marks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from eigenterm.text.assertion import layout
from eigenterm.text.assertion.cues import Cue, Reach
from eigenterm.text.assertion.english import CUES, RELATIVE
from eigenterm.text.assertion.flags import Assertion

Place = tuple[int, int]  # a start and an end

SENTENCE_END = (
    r"[;!\n•]| \d{1,2}\) |(?<=\w)\?(?!\w)"
    r"|(?<!\b[a-z])(?<!\b(?:dr|mr|ms|vs|st))(?<!\b(?:mrs|fam))(?<!\bposs)\.(?=\s|$|[a-z]{3})"
    r"|(?<=\s[ai])\.\s"
)
CONTRAST = "but|however|although|though|yet|except|apart from|aside from|other than|whereas"
PRESENTING = (
    r"(?:present|complain)(?:s|ed|ing)|admitted|comes|came|arrive[sd]|(?:here|seen|brought in) (?:for|with)"
    r"|now|today|currently|p/w|c/o"
)
PATIENT = r"(?:the )?(?:patient|pt)(?!'s)"
NEW_SUBJECT = rf"(?:\band|,) (?:{PATIENT}|he|she|it|they|i|then)\b"
FINITE_VERB = r"has|had|was|is|show(?:s|ed)|reveal(?:s|ed)|demonstrate[sd]|developed|underwent|experienced"
# What ends a scope, by the cue's first flag.
DENIAL_END = re.compile(
    rf"{SENTENCE_END}|{NEW_SUBJECT}|:|\(\+\)|(?<!\w)\+|(?:\band|,) (?:{FINITE_VERB})\b|, (?:with|known|no)\b"
    rf"|\b(?:{CONTRAST}|which|who|because|due to|secondary to|despite|until|after|when|while|since|reports"
    r"|complain(?:s|ed)|present(?:s|ed)|positive for|admits|endorses|resulting in|causing|leading to|only"
    r"|in patients|potential for)\b"
)
SCOPE_ENDS = {
    "negated": DENIAL_END,
    "possible": DENIAL_END,
    "historical": re.compile(
        rf"{SENTENCE_END}|{NEW_SUBJECT}|, with\b|\b(?:{CONTRAST}|{PRESENTING}|who|because|denies|developed"
        r"|underwent|experienced|received|reported|new|(?:was|were)(?! (?:significant|notable|positive)))\b"
    ),
    "hypothetical": re.compile(
        rf"{SENTENCE_END}|\b(?:but|however|because|since|given|who|due to|for (?:his|her))\b"
    ),
    "other_person": re.compile(
        rf"{SENTENCE_END}|{NEW_SUBJECT}|\b(?:{CONTRAST}|{PRESENTING}|{PATIENT}|personal|(?:him|her|my)self)\b"
    ),
}
# What ends a section before the next heading, as the text has gone back to the patient's present state.
NEW_SENTENCE = r"(?<=[.\n])\s*"
SECTION_LEAVERS = {
    "negated": re.compile(
        rf"{NEW_SENTENCE}(?:{PATIENT}|he|she|reports|admits|endorses|positive|has)\b|\(\+\)"
    ),
    "possible": re.compile(rf"{NEW_SENTENCE}(?:{PATIENT}|he|she|will|plan)\b"),
    "historical": re.compile(rf"\b(?:{PRESENTING})\b|(?<=\.) (?=[^.\n]{{0,200}}\b(?:was|were|showed)\b)"),
    "hypothetical": re.compile(rf"{NEW_SENTENCE}(?:{PATIENT}|he|she) (?:has|had|is|was)\b"),
    "other_person": re.compile(
        rf"{NEW_SENTENCE}(?:{PATIENT}|he|she)\b(?! (?:died|was diagnosed))|\b(?:{PRESENTING})\b"
    ),
}
NOTHING_TO_TELL = re.compile(r"(?:non-?contributory|unremarkable|negative|none|unknown|nil|n/a|nkda) *[.\n]")
AFTER_HEADING = re.compile(r"[\s:-]*")
MY = re.compile(r"\b(?:my|our) (?:\w+ )?\Z")
IS_RELATIVE = re.compile(rf"{RELATIVE}|maternal|paternal")

WORD = re.compile(r"[^\s,]+")
INSIDE_NAME = re.compile(r"\W")
LEADING_FILLER = re.compile(r"(?:[ :]+(?:\w+ )?(?:history of|hx of|h/o)\b)?[ :]*")
TRAILING_FILLER = re.compile(
    r"(?:[\s,:(?=–—-]|\b(?:is|was|are|were|has|have|had|been|did|could|can|also|now|since|\d+)\b)*\Z"
)
PLURAL_VERB = re.compile(r"\b(?:are|were|have|aren't|weren't)\b")
NEXT_ITEM = re.compile(r"(,?\s+(?:and/or|or|nor)\s+)|,?\s+and\s+|,\s*")
ALTERNATIVE = re.compile(r"\bn?or\b")
# Whoever is treated for a condition has it: "HTN on lisinopril". Most drugs are known by their stems.
TREATED = (
    r"(?:treated|managed|maintained) (?:with|by|on)|on (?:home )?(?:meds|medications?|treatment|therapy"
    r"|insulin|dialysis|hd|cpap|oxygen|o2|steroids|aspirin|\w+(?:pril|sartan|olol|dipine|statin|formin"
    r"|semide|thiazide|prazole|xaban|farin|parin|thyroxine|terol|sone|oxetine|cillin|mycin|mab))"
)
# With one of these, what follows a comma or "and" is a statement of its own and no item of a denied list.
STATEMENT = re.compile(
    r"\b(?:is|was|are|were|has|had|have|present|positive|persists|continues|occurred|developed|started"
    rf"|controlled|stable(?!_)|improv(?:ed|ing)|unchanged|{TREATED})\b"
)
GRADED = re.compile(
    r"(?:an? )?(?:mild|moderate|severe|small|large|trace|minimal|slight)[ _]"
)  # "no effusion, mild edema"
# "No medication for epilepsy" and "no injury from the fall" deny only what stands before the preposition.
OTHER_MATTER = re.compile(
    r"\b(?:(?:medic|treat|therap|surg|intervention|drug|admi|hospital|need|reason|cause|explanation)\w* for"
    r"|from|during|following|related to|associated with)\b"
)
# "The cause of death was not reported" and "if the pain returns" take the death and the pain as given.
PRESUPPOSED = re.compile(
    r"(?:\b(?:the|his|her|their|this|your)(?: patient| pt)?|\w's|\b(?:cause|date|time) of) +\Z"
)
WORDS_AFTER = {Reach.WORD: 1, Reach.ITEM: 3, Reach.LIST: 6}
WORDS_IN_ITEM = 4
WORDS_BEFORE, WORDS_BEFORE_PLURAL = 4, 10
LOOK_AHEAD, LOOK_BEHIND = 600, 100


def assertions(text: str, findings: Sequence[Place], in_reports: bool = False) -> list[Assertion]:
    """What the text asserts about each finding. They are in order, and do not overlap."""
    asserted = [Assertion() for _ in findings]
    mark_findings(text, findings, asserted, in_reports)
    return asserted


def mark_findings(
    text: str, findings: Sequence[Place], asserted: Sequence[Assertion], in_reports: bool = False
) -> None:
    """`assertions`, written into the findings' own records.

    In an adverse event report, "my father died" is how a relative tells of the patient.
    """
    if not findings:
        return
    note = Note(text, findings)
    for cue in CUES.find(note.text):
        if (
            in_reports
            and cue.kind.flags == "other_person"
            and MY.search(note.text, max(0, cue.start - 12), cue.start)
        ):
            continue
        for at in note.marked_by(cue) if cue.kind.flags else ():
            asserted[at].add_cue(" ".join(text[cue.start : cue.end].split()), cue.kind.flags.split())


def plain(text: str) -> str:
    """The text as cues are written, at the same length. FDA writes ¿ for an apostrophe."""
    return (
        layout.unwrapped(text).replace("İ", "i").lower().replace("’", "'").replace("¿", "'").replace("−", "-")
    )


class Note:
    """In `text`, each finding is one word, so that "migraine without aura" holds no cue and ends no scope."""

    def __init__(self, text: str, findings: Sequence[Place]) -> None:
        self._starts, self._ends = [start for start, _ in findings], [end for _, end in findings]
        text, pieces, done = plain(text), [], 0
        for start, end in findings:
            name = text[start:end]
            # A vocabulary may name the cue itself: "family history".
            if not name.isalpha() and not ((cue := CUES.at(text, start)) and cue.end >= end):
                pieces += [text[done:start], INSIDE_NAME.sub("_", name)]
                done = end
        self.text = "".join(pieces) + text[done:]

    def marked_by(self, cue: Cue) -> Iterator[int]:
        """The numbers of the findings in the cue's scope."""
        written = self.text[cue.start : cue.end]
        spares_given = cue.kind.flags in ("negated", "hypothetical", "possible") and "ruled" not in written
        scopes = [] if cue.kind.looks_back else list(self._scopes_after(cue))
        marked = [
            at for start, end in scopes for at in range(*(bisect_left(self._starts, x) for x in (start, end)))
        ]
        if cue.kind.looks_back or written in ("vs", "vs.", "versus"):
            marked += range(
                bisect_right(self._ends, self._start_before(cue)), bisect_right(self._ends, cue.start)
            )
        for at in marked:
            start = self._starts[at]
            if not (spares_given and PRESUPPOSED.search(self.text, max(0, start - 16), start)):
                yield at

    def _scopes_after(self, cue: Cue) -> Iterator[Place]:
        text, reach = self.text, cue.kind.reach
        if reach is Reach.SECTION or text[cue.end : cue.end + 4].replace(" ", "").startswith(":\n"):
            yield cue.end, self._section_end(cue)
            return
        start = _past(LEADING_FILLER, text, cue.end)
        latest = min(len(text), start + LOOK_AHEAD)
        if stop := SCOPE_ENDS[cue.kind.flags.split()[0]].search(text, start, latest):
            latest = stop.start()
        closing = text.find(")", start, latest)
        if closing >= 0 and text.find("(", start, closing) < 0 and not text[closing - 1].isdigit():
            latest = closing
        yield from [(start, latest)] if reach is Reach.CLAUSE else self._items(cue, start, latest)

    def _items(self, cue: Cue, start: int, latest: int) -> Iterator[Place]:
        """A scope covers a few words, and goes on for as long as they are items of a list."""
        text, reach = self.text, WORDS_AFTER[cue.kind.reach]
        # In "tiredness, no appetite, hair loss" the cue is one of the complaints, unless an "or" follows.
        among_complaints = text[cue.start - 2 : cue.end] == ", no" and self._is_end(cue.start - 2)
        # So too in "diabetes without complications, gout", where the cue only narrows the finding before it.
        among_complaints |= text[cue.start : cue.end] in ("without", "w/o") and self._is_end(cue.start - 1)
        needs_or = cue.kind.reach is Reach.ITEM or (
            among_complaints and not ALTERNATIVE.search(text, start, latest)
        )
        while True:
            joint = NEXT_ITEM.search(text, start, latest)
            item_end = joint.start() if joint else latest
            other = OTHER_MATTER.search(text, start, item_end) if cue.kind.flags == "negated" else None
            words = list(WORD.finditer(text, start, other.start() if other else item_end))
            if words:
                yield start, words[:reach][-1].end()
            if not joint or len(words) > reach or reach == 1:
                return
            if not joint[1] and (needs_or or self._opens_statement(start, joint.end(), latest)):
                return
            start, reach = joint.end(), WORDS_AFTER[Reach.LIST] if joint[1] else WORDS_IN_ITEM

    def _opens_statement(self, previous_item: int, start: int, latest: int) -> bool:
        """As in "no alarm was heard and bleeding occurred", but not "no fever or rash was seen"."""
        joint = NEXT_ITEM.search(self.text, start, latest)
        if STATEMENT.search(self.text, previous_item, joint.start() if joint else latest):
            return True
        return bool(GRADED.match(self.text, start)) and not ALTERNATIVE.search(self.text, start, latest)

    def _start_before(self, cue: Cue) -> int:
        text, earliest = self.text, max(0, cue.start - LOOK_BEHIND)
        filler = TRAILING_FILLER.search(text, max(0, cue.start - 24), cue.start)
        end = filler.start() if filler else cue.start
        if "\n" in text[end : cue.start]:
            return cue.start
        earliest = max([earliest, *(stop.end() for stop in DENIAL_END.finditer(text, earliest, end))])
        if cue.kind.reach is Reach.WORD:
            reach = 1
        elif PLURAL_VERB.search(text, end, cue.end):  # "fever, chills and cough were denied"
            reach = WORDS_BEFORE_PLURAL
        else:
            reach, earliest = WORDS_BEFORE, max(earliest, text.rfind(",", earliest, end) + 1)
            earliest = max(earliest, text.rfind(" and ", earliest, end) + 1)
        words = list(WORD.finditer(text, earliest, end))[-reach:]
        return words[0].start() if words else cue.start

    def _section_end(self, cue: Cue) -> int:
        text = self.text
        start = _past(AFTER_HEADING, text, cue.end)
        latest = min(len(text), start + layout.LONGEST_SECTION)
        if "\n" in text[cue.end : start]:
            latest = layout.end_of_bullets(text, cue.end, latest)
        for stop in layout.SECTION_END.finditer(text, start, latest):
            if not (stop["label"] and (self._is_end(stop.end() - 1) or IS_RELATIVE.fullmatch(stop["label"]))):
                latest = stop.start()
                break
        if NOTHING_TO_TELL.match(text, start):
            return start
        leaver = SECTION_LEAVERS[cue.kind.flags.split()[0]].search(text, start, latest)
        return leaver.start() if leaver else latest

    def _is_end(self, place: int) -> bool:
        """Whether a finding ends here."""
        at = bisect_left(self._ends, place)
        return self._ends[at : at + 1] == [place]


def _past(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
