"""Settling each text's mentions: its abbreviations, its acronyms, the longest spans, and lists."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from eigenterm.terms.annotation import shared_words, short_forms
from eigenterm.terms.annotation.dictionary import Dictionary
from eigenterm.terms.annotation.false_alarms import without_false_alarms
from eigenterm.terms.annotation.passages import Passages
from eigenterm.terms.annotation.senses import NameSpan

QUALIFIER_REACH = 60  # characters
WORD = re.compile(r"[^\W\d_]{4,}")  # a number or a numeral nearby is seldom a subtype's


def resolve(dictionary: Dictionary, texts: Sequence[str]) -> list[list[NameSpan]]:
    """Spans of one sense each. A step sees all the texts, so that its look-ups go to the index together."""
    passages = Passages.of(texts)
    spans = _by_text(passages, dictionary.spans(passages))
    spans = [
        without_false_alarms(text, own, dictionary.lists) for text, own in zip(texts, spans, strict=True)
    ]
    spans = short_forms.settle(dictionary, texts, spans)
    spans = short_forms.widen(dictionary, texts, spans)
    spans = [_without_unstated(dictionary, text, own) for text, own in zip(texts, spans, strict=True)]
    spans = shared_words.complete(dictionary, texts, list(map(_longest, spans)))
    return [_chosen(own) for own in spans]


def _by_text(passages: Passages, spans: list[NameSpan]) -> list[list[NameSpan]]:
    starts = [span.start for span in spans]
    bounds = passages.text_starts.tolist()
    cuts = [bisect_left(starts, bound) for bound in bounds]
    return [
        [NameSpan(start - bound, end - bound, senses) for start, end, senses in spans[first:stop]]
        for bound, first, stop in zip(bounds, cuts, cuts[1:], strict=False)
    ]


def _without_unstated(dictionary: Dictionary, text: str, spans: list[NameSpan]) -> list[NameSpan]:
    """A concept that says more than its span stays only if the words before, or another span, say as much."""
    stated = {sense.concept for span in spans for sense in span.senses if not sense.says_more}
    kept = []
    for span in spans:
        if any(sense.says_more for sense in span.senses):
            surface = text[span.start : span.end]
            before = " ".join(WORD.findall(text, max(0, span.start - QUALIFIER_REACH), span.start))
            senses = [
                sense
                for sense in span.senses
                if sense.concept in stated
                or not dictionary.qualifiers.unstated(surface, sense.concept, before)
            ]
            span = span._replace(senses=senses)
        if span.senses:
            kept.append(span)
    return kept


def _longest(spans: list[NameSpan]) -> list[NameSpan]:
    """Of spans that overlap, the longest; of equal ones, the first listed."""
    taken = bytearray(max((span.end for span in spans), default=0))
    kept = []
    for span in sorted(spans, key=lambda span: span.start - span.end):
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)


def _chosen(spans: list[NameSpan]) -> list[NameSpan]:
    """An ambiguous name takes the concept that the text also calls by an unambiguous one."""
    certain = {span.senses[0].concept for span in spans if len(span.senses) == 1}
    return [
        NameSpan(start, end, [max(senses, key=lambda each: (each.score, each.concept in certain))])
        for start, end, senses in spans
    ]
