"""What a span may mean, before the text around it has its say."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Sense(NamedTuple):
    concept: int
    score: float
    matched_name: str
    is_acronym: bool = False  # it then needs support from the text around it
    stands_alone: bool = False  # an acronym that seldom means anything else, which needs less support
    says_more: bool = False  # the concept has a qualifier, such as "congenital", that the span lacks


class NameSpan(NamedTuple):
    start: int
    end: int
    senses: Sequence[Sense]  # best first


def scaled(senses: Iterable[Sense], factor: float) -> list[Sense]:
    return [sense._replace(score=round(sense.score * factor, 3)) for sense in senses]
