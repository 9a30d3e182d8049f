"""Cutting text at its marks, so that a template can escape each piece and wrap it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from eigenterm.terms.annotation.annotator import Mention

WeightedRange = tuple[int, int, float]  # start, end, and the weight of the word there


class Piece(NamedTuple):
    text: str
    weight: float  # 0 unless it is a telling word


class Stretch(NamedTuple):
    mention: Mention | None  # None between mentions
    pieces: list[Piece]


def mark(text: str, words: Sequence[WeightedRange] = (), mentions: Sequence[Mention] = ()) -> list[Stretch]:
    """The whole text, in order. Words may overlap mentions; mentions come in order, and apart."""
    weights = [0.0] * len(text)
    for start, end, weight in words:
        weights[start:end] = [weight] * (end - start)

    def stretch(start: int, end: int, mention: Mention | None = None) -> Stretch:
        cuts = [start, *(at for at in range(start + 1, end) if weights[at] != weights[at - 1]), end]
        return Stretch(mention, [Piece(text[a:b], weights[a]) for a, b in pairwise(cuts) if a < b])

    stretches, done = [], 0
    for mention in mentions:
        stretches += [stretch(done, mention.start), stretch(mention.start, mention.end, mention)]
        done = mention.end
    return [*stretches, stretch(done, len(text))]
