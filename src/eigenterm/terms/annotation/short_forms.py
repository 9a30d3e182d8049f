"""Abbreviations that a text defines, and acronyms that it does not."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from eigenterm.terms.annotation.agreement import REORDERED
from eigenterm.terms.annotation.dictionary import Dictionary
from eigenterm.terms.annotation.senses import NameSpan, Sense, scaled
from eigenterm.terms.annotation.shorthand_senses import SHORTHAND
from eigenterm.text.abbreviations import LONGEST_SHORT_FORM, Definition, definitions
from eigenterm.text.shorthand import PLAIN_WORDS, short_key

DEFINED = 0.95  # a short form's share of its long form's score
UNDEFINED = 0.7
SHORTEST_UNDEFINED = 3
AROUND = 30
TWO_WORDS_BEFORE = re.compile(r"\b(\w+[ -])?(\w+[ -])\Z")
TWO_WORDS_AFTER = re.compile(r"([ -]?\w+)( \w+)?")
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


def widen(dictionary: Dictionary, texts: Sequence[str], spans: list[list[NameSpan]]) -> list[list[NameSpan]]:
    """Each text's spans, and the longer names that hold a short form: "acute CHF", "CKD stage 3"."""
    options = [list(_wider(text, own)) for text, own in zip(texts, spans, strict=True)]
    phrases = list({phrase: None for own in options for *_, phrase in own})
    found = zip(phrases, dictionary.look_up(phrases, with_shorthand=False), strict=True)
    meanings = {phrase: [each for each in senses if each.score >= REORDERED] for phrase, senses in found}
    return [
        own
        + [
            NameSpan(start, end, scaled(meanings[phrase], SHORTHAND))
            for start, end, phrase in wider
            if meanings[phrase]
        ]
        for own, wider in zip(spans, options, strict=True)
    ]


def _wider(text: str, spans: list[NameSpan]) -> Iterator[tuple[int, int, str]]:
    """Each short form with up to two words on either side, and that stretch with the long form in it."""
    for start, end, senses in spans:
        long = senses[0].matched_name
        if end - start > LONGEST_SHORT_FORM or " " not in long or " " in text[start:end]:
            continue
        before = TWO_WORDS_BEFORE.search(text, max(0, start - AROUND), start)
        after = TWO_WORDS_AFTER.match(text, end)
        firsts = {start, *(before.start(group) for group in (1, 2) if before and before[group])}
        lasts = {end, *(after.end(group) for group in (1, 2) if after and after[group])}
        for first, last in sorted(product(firsts, lasts)):
            if (first, last) != (start, end):
                yield first, last, text[first:start] + long + text[end:last]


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
    stands_out = _stands_out(text, start, end)
    is_marked = (
        stands_out or INTRODUCED.search(text, max(0, start - AROUND), start) or len(text) <= len(surface) + 2
    )
    is_word = surface.lower() in dictionary.lists.common or (surface.lower() in PLAIN_WORDS and not is_marked)
    words = [sense for sense in senses if not sense.is_acronym]
    acronyms = [sense for sense in senses if sense.is_acronym]
    if supported := [
        sense for sense in acronyms if sense.concept in spelt_out and (stands_out or not is_word)
    ]:
        return NameSpan(start, end, supported)
    if words and not stands_out:
        return NameSpan(start, end, words)
    # Shorthand is known to be clinical, so it needs no capitals to set it off. An edition's acronym does.
    is_shorthand = short_key(surface) in dictionary.lists.shorthand.keys
    is_long = len(short_key(surface)) >= SHORTEST_UNDEFINED
    clear = [sense for sense in acronyms if sense.stands_alone]
    if clear and not is_word and is_shorthand and (is_long or (is_marked and surface.isupper())):
        return NameSpan(start, end, clear)
    if len(clear) == len(acronyms) == 1 and not is_word and is_marked and is_long:
        return NameSpan(start, end, [clear[0]._replace(score=UNDEFINED)])
    return NameSpan(start, end, words) if words else None


def _stands_out(text: str, start: int, end: int) -> bool:
    """Whether capitals mark the span: there is lower case nearby, and it does not end a run of capitals."""
    earliest = max(0, start - AROUND)
    has_lower_case = LOWER_CASE.search(text, earliest, start) or LOWER_CASE.search(text, end, end + AROUND)
    is_plain = text[start:end].islower()
    return bool(has_lower_case) and not is_plain and not WORD_IN_CAPITALS.search(text, earliest, start)
