"""What a title or a phrase states, as sets of word stems that can be compared."""

import re
from functools import lru_cache
from typing import NamedTuple

from eigenterm.text.normal import words

Words = frozenset[str]

_ENDING = re.compile(r"(?<=....)(?:ation|ion|ated|ical|ous|ary|ive|ing|ial|ia|ic|al|ar|ed|is|um|us|[aey])$")
_SAME_SENSE = {
    word: words(group)[0]
    for group in (
        "hemorrhage bleeding bleed",
        "kidney renal",
        "heart cardiac",
        "liver hepatic",
        "lung pulmonary",
        "stomach gastric",
        "brain cerebral",
        "eye ocular",
        "exacerbation flare decompensated",
        "hyperglycemia uncontrolled",
        "neoplasm cancer carcinoma tumor",
        "disease disorder",
        "limb extremity",
        "poisoning overdose",
        "artificial replacement prosthesis",
    )
    for word in words(group)
}


@lru_cache(maxsize=1 << 16)
def stems(text: str) -> Words:
    """So that "diabetic" meets "diabetes", and "renal" meets "kidney"."""
    return frozenset(_ENDING.sub("", _SAME_SENSE.get(word, word)) for word in words(text))


SIDES = stems("left right bilateral")
# Words that change the code whenever they are said, and that are never assumed.
QUALIFIERS = SIDES | stems("acute chronic subacute recurrent")
# Words that a title may have although nobody said them. A fracture is coded as closed and displaced, and
# osteoarthritis as primary, unless it is said to be otherwise.
_ASSUMED = stems("closed displaced primary unilateral uncomplicated native female accidental")
_EMPTY = stems(
    "unspecified specified other classified elsewhere site part side type organism due both disease as"
)
_IMPLIED = {"leg": stems("lower limb"), "arm": stems("upper limb")}
_OPTIONAL = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\w+(?= or unspecified)|(?<=unspecified or )\w+")
_UNKNOWN = re.compile(r"(?:unspecified|not specified) (?:as|whether)\b[^,]*|not elsewhere classified")
_DENIED = re.compile(r"\b(?:without|not|no|non)\b[ -]((?:(?! with\b)[^,;])*)")
_WITH = re.compile(r"\bwith\b(.*)")
_ALTERNATIVES = re.compile(r"(\w+),? or (\w+)")


class Statement(NamedTuple):
    said: Words
    optional: Words  # in parentheses, assumed or implied
    denied: Words  # after "without" or "not"
    complications: Words  # those of `said` that follow "with"
    alternatives: tuple[Words, ...]  # of "bronchus or lung", one is enough
    unspecified: int  # how many things it leaves open
    is_other: bool

    @property
    def mentioned(self) -> Words:
        return self.said | self.optional


@lru_cache(maxsize=1 << 16)
def statement(text: str) -> Statement:
    text = text.lower()
    plain = _UNKNOWN.sub("", _OPTIONAL.sub("", text))
    affirmed = _DENIED.sub("", plain)
    said = stems(affirmed) - _EMPTY
    return Statement(
        said=said - _ASSUMED,
        optional=(stems(" ".join(_OPTIONAL.findall(text))) - _EMPTY)
        | (said & _ASSUMED)
        | Words().union(*(_IMPLIED[word] for word in said & _IMPLIED.keys())),
        denied=stems(" ".join(_DENIED.findall(plain))) - _EMPTY - said,
        complications=stems(" ".join(_WITH.findall(affirmed))) & said,
        alternatives=tuple(stems(" ".join(pair)) for pair in _ALTERNATIVES.findall(affirmed)),
        unspecified=len(re.findall(r"unspecified|not specified|uncomplicated", text)),
        is_other=bool(re.search(r"\bother\b(?! (?:and|or) unspecified)|elsewhere", text)),
    )
