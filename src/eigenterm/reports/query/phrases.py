"""The words that a term asks for, whatever their case, accents and punctuation, and where they stand."""

import re
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from eigenterm.reports.query.syntax import TEXT_FIELDS, Node, Term, Value, refusal, terms_of
from eigenterm.text.folding import fold_words

WORD = re.compile(r"[^\W_]+(?:[\xad\u0300-\u036f]+[^\W_]*)*")
# `50%` must not find 500, nor `patient's` "patient suffered".
_CLOSED_END = re.compile(r"(?:[\W_]|['’¿]\w+)$")
_MISPLACED_STAR = re.compile(r"(?<![^\W_])\*|\*[^\W_]")


class SoughtWord(NamedTuple):
    text: str
    is_prefix: bool

    def matches(self, word: str) -> bool:
        return word.startswith(self.text) if self.is_prefix else word == self.text


Phrase = tuple[SoughtWord, ...]


@lru_cache(maxsize=1 << 16)
def plain_words(text: str) -> list[str]:
    """The words as the index spells them."""
    if text.isascii():
        return re.findall("[a-z0-9]+", text.lower())
    return fold_words(pa.array([text]))[0].as_py().split()


def phrase_of(value: Value, term: Term) -> Phrase:
    """In a report's text, an unquoted word also finds the words that it begins: `air` finds "airway"."""
    text = value.text
    if misplaced := _MISPLACED_STAR.search(text):
        place = term.place + misplaced.start() + value.quoted if not term.field else term.place
        raise refusal(place, "* can only end a word, as in burn*")
    if term.field in TEXT_FIELDS and not value.quoted and not _CLOSED_END.search(text):
        text += "*"
    *starred, rest = map(plain_words, text.split("*"))
    words = [SoughtWord(word, at == len(part)) for part in starred for at, word in enumerate(part, start=1)]
    words += [SoughtWord(word, False) for word in rest]
    if not words:
        raise refusal(term.place, "a term needs a letter or a digit")
    return tuple(words)


def sought_terms(query: Node) -> list[Term]:
    """What the query looks for in reports' texts, leaving out what it excludes."""
    return [term for term, negated in terms_of(query) if term.field in TEXT_FIELDS and not negated]


def sought_phrases(query: Node) -> list[Phrase]:
    values = ((value, term) for term in sought_terms(query) for value in term.values)
    return [phrase_of(value, term) for value, term in values if not (term.field and value.text == "*")]


def places_of(phrases: list[Phrase], text: str) -> list[tuple[int, int]]:
    """The start and end of each occurrence, in order."""
    if not text.isascii():  # one plain letter for each, so that places stay the same
        text = text.translate({ord(each): (plain_words(each) or [" "])[0][0] for each in set(text)})
    text, places = text.lower().replace("_", " "), []
    for phrase in phrases:
        pattern = r"\W+".join(re.escape(word) + r"\w*" * is_prefix for word, is_prefix in phrase)
        places += [found.span() for found in re.finditer(rf"\b{pattern}\b", text)]
    return sorted(places)
