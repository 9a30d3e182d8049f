"""Settling each text's mentions: its abbreviations, its acronyms, the longest spans, and lists."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from eigenterm.terms.annotation import shared_words, short_forms
from eigenterm.terms.annotation.dictionary import Dictionary, NameSpan, Sense
from eigenterm.terms.annotation.false_alarms import without_false_alarms
from eigenterm.terms.annotation.passages import Passages


class Resolved(NamedTuple):
    start: int
    end: int
    sense: Sense


def resolve(dictionary: Dictionary, texts: Sequence[str]) -> list[list[Resolved]]:
    """Each step sees all the texts, so that its look-ups go to the index together."""
    passages = Passages.of(texts)
    spans = _by_text(passages, dictionary.spans(passages))
    spans = [
        without_false_alarms(text, own, dictionary.lists) for text, own in zip(texts, spans, strict=True)
    ]
    spans = short_forms.settle(dictionary, texts, spans)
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


def _longest(spans: list[NameSpan]) -> list[NameSpan]:
    """Of spans that overlap, the longest; of equal ones, the first listed."""
    taken = bytearray(max((span.end for span in spans), default=0))
    kept = []
    for span in sorted(spans, key=lambda span: span.start - span.end):
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)


def _chosen(spans: list[NameSpan]) -> list[Resolved]:
    """An ambiguous name takes the concept that the text also calls by an unambiguous one."""
    certain = {span.senses[0].concept for span in spans if len(span.senses) == 1}
    found = []
    for start, end, senses in spans:
        likeliest = (each for each in senses if each.concept in certain and each.score == senses[0].score)
        found.append(Resolved(start, end, next(likeliest, senses[0])))
    return found
