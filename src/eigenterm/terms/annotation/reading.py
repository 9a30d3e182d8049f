"""Settling each text's mentions: its abbreviations, its acronyms, the longest spans, and lists."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from eigenterm.terms.annotation import lists, short_forms
from eigenterm.terms.annotation.context import in_context
from eigenterm.terms.annotation.dictionary import Dictionary, Sense, Span
from eigenterm.terms.annotation.passages import Passages


class Found(NamedTuple):
    start: int
    end: int
    sense: Sense


def read(dictionary: Dictionary, texts: Sequence[str]) -> list[list[Found]]:
    """Each step sees all the texts, so that its look-ups go to the index together."""
    passages = Passages.of(texts)
    spans = _by_text(passages, dictionary.spans(passages))
    spans = [in_context(text, own, dictionary.lists) for text, own in zip(texts, spans, strict=True)]
    spans = short_forms.settle(dictionary, texts, spans)
    spans = lists.complete(dictionary, texts, list(map(_longest, spans)))
    return [_chosen(own) for own in spans]


def _by_text(passages: Passages, spans: list[Span]) -> list[list[Span]]:
    starts = [span.start for span in spans]
    bounds = passages.text_starts.tolist()
    cuts = [bisect_left(starts, bound) for bound in bounds]
    return [
        [Span(start - bound, end - bound, senses) for start, end, senses in spans[first:stop]]
        for bound, first, stop in zip(bounds, cuts, cuts[1:], strict=False)
    ]


def _longest(spans: list[Span]) -> list[Span]:
    """Of spans that overlap, the longest; of equal ones, the first listed."""
    taken = bytearray(max((span.end for span in spans), default=0))
    kept = []
    for span in sorted(spans, key=lambda span: span.start - span.end):
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)


def _chosen(spans: list[Span]) -> list[Found]:
    """A name of several concepts takes the one that the text names elsewhere without doubt."""
    certain = {span.senses[0].concept for span in spans if len(span.senses) == 1}
    found = []
    for start, end, senses in spans:
        likeliest = (each for each in senses if each.concept in certain and each.score == senses[0].score)
        found.append(Found(start, end, next(likeliest, senses[0])))
    return found
