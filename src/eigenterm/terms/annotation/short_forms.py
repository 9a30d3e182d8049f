"""Abbreviations that a text defines, and acronyms that it does not."""

import re
from collections.abc import Iterator, Mapping, Sequence

from eigenterm.terms.annotation.dictionary import Dictionary, NameSpan, Sense, scaled
from eigenterm.text.abbreviations import Definition, definitions

DEFINED = 0.95  # a short form's share of its long form's score
UNDEFINED = 0.7
SHORTEST_UNDEFINED = 3
AROUND = 30
LOWER_CASE = re.compile(r"(?<![\w(])[A-Z]?[a-z]{2}")
WORD_IN_CAPITALS = re.compile(r"[A-Z]{5} $")
INTRODUCED = re.compile(
    r"\b(?:(?:HISTORY|HX|DIAGNOSIS) OF|DIAGNOSED WITH"
    r"|(?:SUFFER\w*|DIED) (?:FROM|OF)|(?:PATIENTS?|PT) (?:WITH|HAS))\s+$"
)


def settle(dictionary: Dictionary, texts: Sequence[str], spans: list[list[NameSpan]]) -> list[list[NameSpan]]:
    """Each text's spans, with those of its short forms, and without the acronyms that lack support."""
    defined = [_first_definitions(text) for text in texts]
    long_forms = list({each.long: None for own in defined for each in own.values()})
    meanings = dict(zip(long_forms, dictionary.look_up(long_forms), strict=True))
    settled = []
    for text, own, found in zip(texts, defined, spans, strict=True):
        added = list(_defined_spans(dictionary, text, own, meanings, found)) if own else []
        rest = [span for span in found if text[span.start : span.end].removesuffix("s") not in own]
        spelt_out = {sense.concept for span in added + rest for sense in span.senses if not sense.is_acronym}
        settled.append(
            added
            + [kept for span in rest if (kept := _with_supported_acronyms(dictionary, text, span, spelt_out))]
        )
    return settled


def _first_definitions(text: str) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    for each in definitions(text):
        # In lower case, a bracketed word is more often a remark, unless it is just the initials.
        if not each.short.islower() or each.short == "".join(word[0] for word in each.long.lower().split()):
            found.setdefault(each.short.removesuffix("s"), each)
    return found


def _defined_spans(
    dictionary: Dictionary,
    text: str,
    defined: Mapping[str, Definition],
    meanings: Mapping[str, Sequence[Sense]],
    found: list[NameSpan],
) -> Iterator[NameSpan]:
    longest_ending = {span.end: span.senses for span in reversed(found) if not span.senses[0].is_acronym}
    for short, definition in defined.items():
        long_end = definition.long_start + len(definition.long)
        if senses := meanings[definition.long]:
            yield NameSpan(definition.long_start, long_end, senses)
        else:  # "severe mitral regurgitation (SMR)" is still a mitral regurgitation
            senses = longest_ending.get(long_end, ())
        if senses := dictionary.permitted(short, scaled(senses, DEFINED)):
            # After "AORTIC STENOSIS (AS)", not every AS is the stenosis.
            is_word = short.lower() in dictionary.lists.common
            for start, end in _occurrences(text, short):
                if not is_word or start == definition.short_start or _stands_out(text, start, end):
                    yield NameSpan(start, end, senses)


def _occurrences(text: str, short: str) -> Iterator[tuple[int, int]]:
    start = text.find(short)
    while start >= 0:
        end = start + len(short) + text.startswith("s", start + len(short))
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            yield start, end
        start = text.find(short, end)


def _with_supported_acronyms(
    dictionary: Dictionary, text: str, span: NameSpan, spelt_out: set[int]
) -> NameSpan | None:
    """The span with only those acronyms among its senses that the text gives a reason for."""
    start, end, senses = span
    if not any(sense.is_acronym for sense in senses):
        return span
    surface = text[start:end]
    is_word = surface.lower() in dictionary.lists.common
    stands_out = _stands_out(text, start, end)
    words = [sense for sense in senses if not sense.is_acronym]
    acronyms = [sense for sense in senses if sense.is_acronym]
    if supported := [
        sense for sense in acronyms if sense.concept in spelt_out and (stands_out or not is_word)
    ]:
        return NameSpan(start, end, supported)
    if words and not stands_out:
        return NameSpan(start, end, words)
    is_marked = (
        stands_out or INTRODUCED.search(text, max(0, start - AROUND), start) or len(text) <= len(surface) + 2
    )
    is_distinctive = (
        len(surface) >= SHORTEST_UNDEFINED and not is_word and (len(surface) > 4 or surface.isalpha())
    )
    if is_marked and is_distinctive and len(acronyms) == 1:
        return NameSpan(start, end, [acronyms[0]._replace(score=UNDEFINED)])
    return NameSpan(start, end, words) if words else None


def _stands_out(text: str, start: int, end: int) -> bool:
    """Whether capitals mark the span: there is lower case nearby, and it does not end a run of capitals."""
    earliest = max(0, start - AROUND)
    has_lower_case = LOWER_CASE.search(text, earliest, start) or LOWER_CASE.search(text, end, end + AROUND)
    is_plain = text[start:end].islower()
    return bool(has_lower_case) and not is_plain and not WORD_IN_CAPITALS.search(text, earliest, start)
