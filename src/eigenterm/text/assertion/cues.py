"""Kinds of cue, and finding cues in text that is in lower case.

A kind lists its cues with commas. In a cue, `a|b` is either word, `[a]` is optional and `a_b` is two words.
The first word is literal, so that a dictionary can find the cue; later words are regular expressions.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from eigenterm.text.normal import plain_words

FIRST_WORD = re.compile(r"[a-z]+(?:'t)?|[?(+-]")
WORD_END = r"(?![\w-])"
LOOK_BEHIND = 80


class Reach(Enum):
    WORD = auto()  # "non-diabetic"
    ITEM = auto()  # a few words, and their alternatives after "or"
    LIST = auto()  # "denies fever, chills and cough"
    CLAUSE = auto()
    SECTION = auto()  # up to the next heading


class CueKind(NamedTuple):
    flags: str  # those that it sets, parted by spaces
    reach: Reach
    cues: str
    looks_back: bool = False  # it follows its findings
    followed_by: str = WORD_END
    preceded_by: str = ""
    not_preceded_by: str = ""


class Cue(NamedTuple):
    start: int
    end: int
    kind: CueKind


class CueFinder:
    """Of the cues that start at one place, the first listed wins. Each is compiled when first needed."""

    def __init__(self, kinds: Iterable[CueKind]) -> None:
        self._by_first_word: dict[str, list[tuple[str, CueKind]]] = defaultdict(list)
        for kind in kinds:
            for cue in re.split(r",\s+", kind.cues.strip()):
                for choice in cue.split()[0].split("|"):
                    self._by_first_word[FIRST_WORD.findall(choice)[0]].append((cue, kind))

    def may_hold_cue(self, text: str) -> bool:
        """A quick test, of text in any case."""
        words = plain_words(text) or FIRST_WORD.findall(text.lower().replace("’", "'").replace("¿", "'"))
        return not self._by_first_word.keys().isdisjoint(words)

    def at(self, text: str, start: int) -> Cue | None:
        word = FIRST_WORD.match(text, start)
        for cue, kind in self._by_first_word.get(word[0], ()) if word else ():
            found = _compiled(cue).match(text, start)
            if found and _fits(kind, text, start, found.end()):
                return Cue(start, found.end(), kind)
        return None

    def find(self, text: str) -> Iterator[Cue]:
        """In order, without overlaps."""
        done, known = 0, self._by_first_word
        for start in [word.start() for word in FIRST_WORD.finditer(text) if word[0] in known]:
            inside_word = start > 0 and text[start].isalpha() and text[start - 1] in "_0123456789"
            if start >= done and not inside_word and (cue := self.at(text, start)):
                done = cue.end
                yield cue


def _fits(kind: CueKind, text: str, start: int, end: int) -> bool:
    if not _pattern(kind.followed_by).match(text, end):
        return False
    earliest = max(0, start - LOOK_BEHIND)
    if kind.preceded_by and not _pattern(rf"(?:{kind.preceded_by})\Z").search(text, earliest, start):
        return False
    return not (
        kind.not_preceded_by and _pattern(rf"(?:{kind.not_preceded_by})\Z").search(text, earliest, start)
    )


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)


@cache
def _compiled(cue: str) -> re.Pattern[str]:
    first, *rest = cue.split()
    parts = ["(?:" + "|".join(map(re.escape, first.split("|"))) + r")(?!(?<=\w)\w)"]
    for word in rest:
        is_optional = word[0] + word[-1] == "[]"
        parts.append(rf"(?: +(?:{word[1:-1]})(?!\w))?" if is_optional else rf" +(?:{word})(?!\w)")
    return re.compile("".join(parts).replace("_", " +"))
