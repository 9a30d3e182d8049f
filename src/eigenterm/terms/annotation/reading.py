"""Settling each text's mentions: its abbreviations, its acronyms, the longest spans, and lists."""

import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from eigenterm.terms.annotation.passages import Passages
from eigenterm.terms.annotation.senses import Dictionary, Sense, Span


class Found(NamedTuple):
    start: int
    end: int
    sense: Sense


def read(dictionary: Dictionary, texts: Sequence[str]) -> list[list[Found]]:
    passages = Passages.of(texts)
    spans = dictionary.spans(passages)
    starts = [span.start for span in spans]
    bounds = passages.text_starts.tolist()
    result = []
    for text, begin, stop in zip(texts, bounds, bounds[1:]):
        own = [Span(a - begin, b - begin, s) for a, b, s in spans[bisect_left(starts, begin) : bisect_left(starts, stop)]]
        own = [span for span in own if not span.senses or not span.senses[0].is_acronym]
        result.append([Found(a, b, s[0]) for a, b, s in _longest(own) if s])
    return result


def _longest(spans: list[Span]) -> list[Span]:
    taken = bytearray(max((span.end for span in spans), default=0))
    kept = []
    for span in sorted(spans, key=lambda span: span.start - span.end):
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)
