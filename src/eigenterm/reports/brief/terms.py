"""The terms that a brief counts: harms, failures, and the month's own words and pairs of words.

Words are reduced to their dictionary form, and a pair may have had grammar words between its two.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from scipy import sparse

from eigenterm.core.home import CONF, conf_layers
from eigenterm.numeric.ragged import owners_of
from eigenterm.reports.query.phrases import WORD, plain_words
from eigenterm.reports.query.postings import PLAIN_WORDS
from eigenterm.text.tokens import Documents, tokenise
from eigenterm.text.word_forms import lemma, spelling_key
from eigenterm.text.word_lists import listed_lines, listed_words

FEWEST_REPORTS = 3
SHORTEST_WORD = 3
GRAMMAR, UNKNOWN = -1, 0  # in place of a word's id
SECOND_WORDS = 1 << 31  # a pair's key is its first word's id times this, plus its second's
MISLEADING = ("shock", "flushing", "death")  # devices shock and are flushed; deaths are counted apart
PLAIN_LISTS = ("common_words", "paperwork_words", "filler_words")
Files = dict[str, list[Path]]


class TermKind(IntEnum):
    HARM = 0
    FAILURE = 1
    WORD = 2
    PAIR = 3
    CODE = 4  # of a device's or a patient's problem


def term_files() -> Files:
    vocabularies = [CONF / "vocabularies" / name for name in ("mesh/concepts.tsv.gz", "harms/concepts.tsv")]
    lists = ("everyday_terms", "failure_terms", "stop_words", *PLAIN_LISTS)
    return {"vocabularies": vocabularies} | {name: conf_layers(f"words/{name}.txt") for name in lists}


@lru_cache(maxsize=1 << 20)
def base_form(word: str) -> str:
    return spelling_key(lemma(word))


def base_forms(text: str) -> list[str]:
    return [base_form(word) for word in plain_words(text)]


class Terms:
    """Each term is a column. The names of one harm or failure share theirs."""

    def __init__(self, month_texts: pa.ChunkedArray, files: Files) -> None:
        self._grammar = listed_words(files["stop_words"], base_forms) | {"a", "i", "s"}
        self._ids: dict[str, int] = {"": UNKNOWN}
        plain = listed_words((file for name in PLAIN_LISTS for file in files[name]), base_forms)
        plain |= {base_form(word) for word in MISLEADING}
        self._columns: dict[int, int] = {}
        kinds: list[TermKind] = []
        for kind, names in _listed_terms(files):
            for name in names:
                own = [word for word in base_forms(name) if word not in self._grammar]
                is_telling = kind is TermKind.FAILURE or (own and own[0] not in plain and len(own[0]) > 3)
                if len(own) == 2 or (len(own) == 1 and is_telling):
                    self._columns.setdefault(self._key([self._numbered(word) for word in own]), len(kinds))
            kinds.append(kind)

        words, documents = tokenise(month_texts, PLAIN_WORDS)
        for word in words.to_pylist():
            if word.isalpha() and len(word) >= SHORTEST_WORD:
                self._numbered(base_form(word))
        is_plain = np.array([word in plain or len(word) < SHORTEST_WORD for word in self._ids])
        owners, keys = self._occurrences(words, documents)
        distinct, codes = np.unique(keys, return_inverse=True)
        reports = np.bincount(np.unique(owners * len(distinct) + codes) % max(len(distinct), 1))
        first, last = np.divmod(distinct, SECOND_WORDS)
        is_dull = is_plain[last] & (is_plain[first] | (first == UNKNOWN))
        for key in distinct[(reports >= FEWEST_REPORTS) & ~is_dull].tolist():
            if self._columns.setdefault(key, len(kinds)) == len(kinds):
                kinds.append(TermKind.PAIR if key >= SECOND_WORDS else TermKind.WORD)
        self.kinds = np.array(kinds)
        self._keys = pa.array(self._columns, pa.int64())
        self._column_of_key = np.fromiter(self._columns.values(), np.int32)

    def matrix(self, texts: pa.ChunkedArray) -> sparse.csr_array:
        """Texts by terms: whether each holds each."""
        owners, keys = self._occurrences(*tokenise(texts, PLAIN_WORDS))
        places = pc.index_in(keys, self._keys).fill_null(-1).to_numpy()
        known = places >= 0
        cells = owners[known].astype(np.int32), self._column_of_key[places[known]]
        return sparse.csr_array((np.ones(len(cells[0]), bool), cells), (len(texts), len(self.kinds)))

    def places(self, text: str, column: int) -> list[tuple[int, int]]:
        """Where a term stands in a text, in order and without overlaps."""
        found: list[tuple[int, int]] = []
        previous, previous_start = UNKNOWN, 0
        for piece in WORD.finditer(text):
            if (word := self._id("".join(plain_words(piece[0])))) == GRAMMAR:
                continue
            if previous and self._columns.get(self._key([previous, word])) == column:
                found = [place for place in found if place[1] <= previous_start]
                found.append((previous_start, piece.end()))
            elif self._columns.get(word) == column:
                found.append(piece.span())
            previous, previous_start = word, piece.start()
        return found

    def _occurrences(self, words: pa.Array, documents: Documents) -> tuple[np.ndarray, np.ndarray]:
        """The text and the key of every known word and pair."""
        ids = np.fromiter(map(self._id, words.to_pylist()), np.int64, len(words))[documents.ids]
        is_content = ids != GRAMMAR
        ids, owners = ids[is_content], owners_of(documents.offsets)[is_content].astype(np.int64)
        known = ids != UNKNOWN
        paired = np.flatnonzero(known[:-1] & known[1:] & (owners[:-1] == owners[1:]))
        pairs = ids[paired] * SECOND_WORDS + ids[paired + 1]
        return np.append(owners[known], owners[paired]), np.append(ids[known], pairs)

    def _id(self, word: str) -> int:
        base = base_form(word)
        return GRAMMAR if base in self._grammar else self._ids.get(base, UNKNOWN)

    def _numbered(self, base: str) -> int:
        return self._ids.setdefault(base, len(self._ids))

    @staticmethod
    def _key(ids: Sequence[int]) -> int:
        return ids[0] if len(ids) == 1 else ids[0] * SECOND_WORDS + ids[1]


def _listed_terms(files: Files) -> Iterator[tuple[TermKind, list[str]]]:
    for line in listed_lines(files["failure_terms"]):
        yield TermKind.FAILURE, line.entries
    harms = _harms(tuple(files["vocabularies"]))
    owners = {name.lower(): concept for concept, names in harms.items() for name in names}
    everyday: dict[str, list[str]] = {}
    for line in listed_lines(files["everyday_terms"]):
        if "~" not in line.text and (known := [owners[each] for each in line.entries if each in owners]):
            everyday.setdefault(known[0], []).extend(line.entries)
    for concept, names in harms.items():
        yield TermKind.HARM, names + everyday.get(concept, [])


@cache
def _harms(vocabularies: tuple[Path, ...]) -> dict[str, list[str]]:
    """The short names of each concept. Those with a comma are inverted, as no report writes them."""
    names: dict[str, list[str]] = {}
    for file in vocabularies:
        table = csv.read_csv(file, parse_options=csv.ParseOptions(delimiter="\t", quote_char=False))
        for concept, name in zip(table["id"].to_pylist(), table["name"].to_pylist(), strict=True):
            if re.fullmatch(r"[A-Za-z]+(?:[ -](?:of )?[A-Za-z]+)?", name) and not name.isupper():
                names.setdefault(concept, []).append(name)
    return names
