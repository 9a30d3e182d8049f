"""A batch of texts as arrays of content words, each with its place."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from eigenterm.numeric.ragged import offsets_of_lengths
from eigenterm.text.normal import BEFORE_CLAUSE, CLAUSE_OPENERS, STOP_WORDS, TOKEN, normal_form

# The same tokens as TOKEN's, with a short cut for plain words that cannot be Roman numerals.
PLAIN_WORD = r"(?-i:[a-hj-uw-zA-HJ-UW-Z][a-zA-Z]*+(?=[ ,.]))"
PIECES = re.compile(f"(?![ ])({PLAIN_WORD}|{TOKEN.pattern}\n)", TOKEN.flags)
BETWEEN_TEXTS = "\n\n"
# No name runs across these. A full stop may belong to an initial, as in "E. coli".
BARRIER = re.compile(r"[;!?=<>|•]|\n\s*\n|.{80}", re.DOTALL)
FULL_STOP = re.compile(r"\.\W{0,3}\s")
LONGEST_INITIAL = 2


@dataclass(frozen=True)
class Passages:
    """Places count characters of `text`, which is all the texts joined."""

    text: str
    text_starts: np.ndarray
    vocabulary: list[str]  # the distinct words, in normal form
    words: np.ndarray  # each content word's place in `vocabulary`
    starts: np.ndarray
    ends: np.ndarray
    clauses: np.ndarray  # a number that the words between two barriers share

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Passages":
        text = BETWEEN_TEXTS.join(texts)
        text_starts = offsets_of_lengths(np.array([len(each) + len(BETWEEN_TEXTS) for each in texts], int))
        pieces = PIECES.split(text)
        bounds = np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        starts, ends = bounds[:-1:2], bounds[1::2]
        written, tokens = _numbered(pieces[1::2])
        separators, gaps = _numbered(pieces[:-1:2])
        vocabulary, word_of_token = _numbered(map(normal_form, map(str.casefold, written)))
        words = word_of_token[tokens]

        is_barrier = _mask(map(BARRIER.search, separators))[gaps]
        is_barrier[1:] |= _mask(map(FULL_STOP.search, separators))[gaps[1:]] & (
            (ends - starts)[:-1] > LONGEST_INITIAL
        )
        opens_clause = is_barrier.copy()
        opens_clause[:1] = True
        opens_clause[1:] |= _mask(word in BEFORE_CLAUSE for word in vocabulary)[words[:-1]]
        is_article = opens_clause & _mask(token in CLAUSE_OPENERS for token in written)[tokens]
        is_article[:-1] &= _mask(gap[:1].isspace() for gap in separators)[gaps[1:]]
        kept = ~is_article & ~_mask(word in STOP_WORDS for word in vocabulary)[words]
        clauses = np.cumsum(is_barrier)
        return cls(text, text_starts, vocabulary, words[kept], starts[kept], ends[kept], clauses[kept])


def _numbered(items: Iterable[str]) -> tuple[list[str], np.ndarray]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    found = np.fromiter(map(numbers.__getitem__, items), np.int64)
    return list(numbers), found


def _mask(values: Iterable[object]) -> np.ndarray:
    return np.fromiter(map(bool, values), bool)
