"""The ways in which a span can lead to a name."""

from enum import IntEnum


class MatchKind(IntEnum):
    SAME_WORDS = 0  # in any order, case, number or spelling convention
    RUN_TOGETHER = 1  # "thrombo-embolism"
    FORM = 2  # "hypotensive" for "hypotension"
    SPELLING = 3
    BROADER = 4  # "hepatic dysfunction" for "hepatic disease"
    SYNONYM = 5  # "renal" for "kidney"
    LISTED = 6  # a curator's alias, or a line of the list of shorthand
