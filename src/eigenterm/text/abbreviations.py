"""Abbreviations that a text defines, as in "Wilson disease (WD)".

After Schwartz and Hearst, "A simple algorithm for identifying abbreviation definitions in biomedical text"
(Pacific Symposium on Biocomputing, 2003).
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

BRACKETED = re.compile(r"[(\[]\s*([^()\[\];,]{2,80}?)\s*(?:[;,][^()\[\]]{0,120})?[)\]]")
CLAUSE_END = re.compile(r"[.;:!?]\s|[()\[\]\n]")
WORD = re.compile(r"[^\W_]+")
LONGEST_SHORT_FORM = 10
LOOK_BEHIND = 200


class Definition(NamedTuple):
    short: str
    long: str
    short_start: int
    long_start: int


def definitions(text: str) -> list[Definition]:
    """Each "long form (SF)" and "SF (long form)", in the order of the text."""
    found = []
    for bracket in BRACKETED.finditer(text):
        inside = bracket[1]
        before = CLAUSE_END.split(
            text[max(0, bracket.start() - LOOK_BEHIND) : bracket.start()].rstrip("\t ")
        )[-1]
        if not before.strip():
            continue
        before_start = text.rindex(before, 0, bracket.start())
        last_word = before.split()[-1]
        if _is_short_form(inside) and (start := _long_form_start(inside, before)) is not None:
            found.append(Definition(inside, before[start:].rstrip(), bracket.start(1), before_start + start))
        elif _is_short_form(last_word) and last_word.isupper() and _long_form_start(last_word, inside) == 0:
            found.append(
                Definition(last_word, inside, before_start + before.rindex(last_word), bracket.start(1))
            )
    return found


def _is_short_form(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return 2 <= len(text) <= LONGEST_SHORT_FORM and text[0].isalnum() and letters > 0 and text.count(" ") <= 1


def _long_form_start(short: str, before: str) -> int | None:
    """Where the shortest ending of `before` starts that spells `short`, its first letter opening a word."""
    letters = [letter.lower() for letter in short if letter.isalnum()]
    if short[-1] == "s" and short[:-1].isupper():
        letters.pop()
    spans = list(WORD.finditer(before))[-min(len(letters) + 5, 2 * len(letters)) :]
    if not spans or len(letters) < 2:
        return None
    initials = [span[0][0].lower() for span in spans[-len(letters) :]]
    if initials == letters:
        start: int | None = spans[-len(letters)].start()
    else:
        start = _spelled_from(letters, before, {span.start() for span in spans})
    # Initials out of order: "myotonic dystrophy (DM)".
    if start is None and short.isupper() and sorted(initials) == sorted(letters):
        start = spans[-len(letters)].start()
    if start is None or len(before) - start <= len(short) + 1 or short in WORD.findall(before[start:]):
        return None
    return start


def _spelled_from(letters: list[str], before: str, word_starts: set[int]) -> int | None:
    remaining = len(letters) - 1
    for place in range(len(before) - 1, min(word_starts) - 1, -1):
        if before[place].lower() == letters[remaining]:
            if remaining:
                remaining -= 1
            elif place in word_starts:
                return place
    return None


@lru_cache(maxsize=16)  # the mentions of one document come together
def long_forms(text: str) -> Mapping[str, str]:
    """Each short form's first definition, with the short forms inside it written out."""
    forms: dict[str, str] = {}
    for short, long, _, _ in definitions(text):
        singular = short[:-1] if short[-1] == "s" and short[:-1].isupper() else short
        if singular not in forms:
            inner = {word: forms[word] for word in (*long.split(), *WORD.findall(long)) if word in forms}
            forms[singular] = expand(long, inner)[:LOOK_BEHIND]
    return forms


def expand(phrase: str, forms: Mapping[str, str]) -> str:
    """The phrase with each short form written out, or dropped where its long form stands beside it."""
    folded = phrase.lower()
    present = sorted((short for short in forms if short.lower() in folded), key=len, reverse=True)
    if not present:
        return phrase

    def written_out(match: re.Match[str]) -> str:
        short = present[(match.lastindex or 1) - 1]
        # A short form in another case counts only as the whole phrase: "as" is seldom "AS".
        if not match[0].startswith(short) and match[0] != phrase.strip():
            return match[0]
        if forms[short].lower() in folded:
            return ""
        start, _, last = forms[short].rpartition(" ")
        # "WD disease" is not "Wilson disease disease".
        return start if phrase[match.end() :].lower().split()[:1] == [last.lower()] else forms[short]

    choices = "|".join(f"({re.escape(short)})" for short in present)
    return re.sub(rf"(?<!\w)(?:{choices})s?(?!\w)", written_out, phrase, flags=re.IGNORECASE)
