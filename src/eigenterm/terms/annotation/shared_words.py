"""Lists that share words with a mention: "breast and ovarian cancer", "cleft lip and palate"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eigenterm.terms.annotation.dictionary import Dictionary
from eigenterm.terms.annotation.senses import NameSpan, scaled
from eigenterm.text.coordination import completions

WORD = r"[^\W\d_][\w'’]+(?:-\w+)*"
CONJUNCTION = r"(?:,?\s(?:and/or|and|or|nor)\s|-?/)"
# Both read away from the mention, so the first is matched against the text backwards.
BACKWARD_CONJUNCTION = r"(?:\s(?:ro/dna|dna|ro|ron)\s,?-?|/)"
BEFORE = re.compile(rf"{BACKWARD_CONJUNCTION}(?:[\w'’-]{{3,}}(?:\s,(?=\w)|\b)){{1,6}}", re.IGNORECASE)
AFTER = re.compile(rf"(?:,\s{WORD}){{0,5}}{CONJUNCTION}{WORD}", re.IGNORECASE)
ITEM = re.compile(r"(?<!\w)(?!(?:and|or|nor)\b)" + WORD, re.IGNORECASE)
REACH = 120
COMPLETED = 0.9


class Completion(NamedTuple):
    start: int
    end: int
    phrase: str


def complete(
    dictionary: Dictionary, texts: Sequence[str], spans: list[list[NameSpan]]
) -> list[list[NameSpan]]:
    """Each text's spans, and those of the lone words that make a name with part of a mention beside them."""
    options = [list(_options(text, own)) for text, own in zip(texts, spans, strict=True)]
    phrases = list({option.phrase: None for own in options for option in own})
    meanings = dict(zip(phrases, dictionary.look_up(phrases), strict=True))
    completed = []
    for own, proposed in zip(spans, options, strict=True):
        added = {}
        for start, end, phrase in proposed:
            if senses := [each for each in meanings[phrase] if not each.is_acronym and not each.says_more]:
                added[start] = NameSpan(start, end, scaled(senses, COMPLETED))
        completed.append(sorted(own + list(added.values())) if added else own)
    return completed


def _options(text: str, spans: list[NameSpan]) -> Iterator[Completion]:
    """Shortest first. No option overlaps a span, which are in order."""
    for place, (start, end, _) in enumerate(spans):
        mention = text[start:end]
        if " " not in mention:
            continue
        earliest = max(spans[place - 1].end if place else 0, start - REACH)
        if before := BEFORE.match(text[earliest:start][::-1]):
            for item in ITEM.finditer(text, start - before.end(), start):
                yield from (
                    Completion(*item.span(), phrase) for phrase in completions([item[0], mention])[0][1:]
                )
        latest = min(spans[place + 1].start if place + 1 < len(spans) else len(text), end + REACH)
        if after := AFTER.match(text, end, latest):
            for item in ITEM.finditer(text, end, after.end()):
                yield from (
                    Completion(*item.span(), phrase) for phrase in completions([mention, item[0]])[1][1:]
                )
