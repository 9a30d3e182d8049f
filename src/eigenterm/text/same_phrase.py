"""Which phrases a curator's decision covers.

It covers its phrase in any case, spacing, punctuation or plural. It never covers one that differs by a sign
("Rh-" and "Rh+"), or that is another acronym ("PCO" and "PCOS"), though the linker's normal form is the same.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

from eigenterm.text.normal import NUMBERS, STOP_WORDS, normal_form, phrase_key

T = TypeVar("T")

LONGEST_ACRONYM = 6
_MINUS = r"""
    (?<=[\w)])[-−–](?![\w\-−–])(?!\s+(?:and|or|to)\b\s+\w+-\w)  # "HER2- cancer", but not "pre- and post-op"
    | (?<![\w\-−–])[-−–](?=[\w)]|\s*(?:$|[/,;)]))               # "-ve", "(-)", "Rh -"
    | (?<=\d\ )[-−–](?=\ )                                      # "HER2 - cancer"
    | (?<=\b\w\w\ )[-−–](?=\ )                                  # "Rh - mother"
    | ^\s*[-−–](?=\s)
"""
SIGNS = [
    (re.compile(pattern, re.VERBOSE | re.IGNORECASE), f" {word} ")
    for pattern, word in (
        (r"± | \+/?[-−]", "plusminus"),
        (r"\+(?:\ ?ve\b)? | [⁺＋]", "positive"),
        (r"[-−–]ve\b | ⁻", "negative"),
        (_MINUS, "negative"),
        (r"≤ | <=", "atmost"),
        (r"≥ | >=", "atleast"),
        (r"<", "less"),
        (r">", "greater"),
        (r"↑", "raised"),
        (r"↓", "lowered"),
        (r"%", "percent"),
        (r"\#", "hash"),
    )
]
ANY_SIGN = re.compile(r"[-−–+±⁺⁻＋≤≥<>↑↓%#]")
LETTERS = re.compile(r"[^\W\d_]+")
PLURAL_OF_ACRONYM = re.compile(r"(?<=[A-Z]{2})['’]?s\b")


def signed_key(phrase: str) -> str:
    """`phrase_key` with each sign as a word. Phrases that are the same have one key."""
    if ANY_SIGN.search(phrase):
        for sign, word in SIGNS:
            phrase = sign.sub(word, phrase)
    return phrase_key(PLURAL_OF_ACRONYM.sub("", phrase))


def are_same_phrase(one: str, other: str) -> bool:
    return signed_key(one) == signed_key(other) and _have_same_acronyms(one, other)


def _have_same_acronyms(one: str, other: str) -> bool:
    """For phrases with one key: whether each spells the other's acronyms letter for letter."""
    first, second = (LETTERS.findall(PLURAL_OF_ACRONYM.sub("", phrase)) for phrase in (one, other))
    for own, theirs, phrase in ((first, second, one), (second, first, other)):
        spelt = {word.casefold() for word in theirs}
        differing = (word for word in own if word.casefold() not in spelt)
        if any(_is_acronym(word, phrase, is_alone=phrase.strip(" .") == word) for word in differing):
            return False
    return True


def _is_acronym(word: str, phrase: str, is_alone: bool) -> bool:
    """Capitals tell, unless the whole phrase has them; otherwise a short word that is not English is one."""
    from simplemma import is_known

    folded = word.casefold()
    if not 2 <= len(word) <= LONGEST_ACRONYM or not word.isascii() or folded in ("nos", "ve"):
        return False
    if folded in NUMBERS and not is_alone:  # "type II" is "type 2"
        return False
    if word.isupper() and (is_alone or not phrase.isupper()):
        return True
    return folded not in STOP_WORDS and normal_form(word) != folded and not is_known(folded, "en")


class PhraseMap(Generic[T]):
    """Values filed under phrases, and found by any phrase that is the same."""

    def __init__(self) -> None:
        self._entries: dict[str, list[tuple[str, T]]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def __iter__(self) -> Iterator[tuple[str, T]]:
        return (entry for entries in self._entries.values() for entry in entries)

    def add(self, phrase: str, value: T) -> None:
        self._entries[signed_key(phrase)].append((phrase, value))

    def find(self, phrase: str) -> list[T]:
        """Oldest first."""
        entries = self._entries.get(signed_key(phrase), ()) if self._entries else ()
        return [value for filed, value in entries if _have_same_acronyms(filed, phrase)]
