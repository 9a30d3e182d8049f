"""Token forms, and the vocabulary that models must share before their perplexities can be compared."""

import json
import re
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit, uint64

from eigenterm.files.arrays import map_texts, read_only, save_texts
from eigenterm.ngrams.settings import Form, ModelSettings
from eigenterm.text.folding import fold_case
from eigenterm.text.tokens import (
    LOWER_WHITE_SPACE,
    WHITE_SPACE,
    Documents,
    Rule,
    WordTable,
    look_up,
    rewrite_non_ascii,
    tokenise,
)
from eigenterm.text.word_forms import lemma

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)

_PARTS = re.compile(
    r"(?P<redacted>\([bB]\)\(\d\))"
    r"|(?P<number>\d+(?:[.,:/-]\d+)*)"
    r"|(?P<word>[^\W\d_]+(?:['’][^\W\d_]+)*)"
    r"|(?P<punctuation>(?:(?!\([bB]\)\(\d\))(?:[^\w\s]|_))+)"
)


@dataclass(frozen=True)
class TokenForm:
    form: Form = "words"
    keep_case: bool = False

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        return cls(settings.form, settings.keep_case)

    @property
    def rule(self) -> Rule:
        return Rule(WHITE_SPACE if self.keep_case else LOWER_WHITE_SPACE, partial(_rewrite, self))

    def prepare(self, texts: pa.Array) -> pa.Array:
        """FDA also writes (B) (4), which white space would cut in two."""
        if self.form == "words":
            return texts
        return pc.replace_substring_regex(texts, r"(\([bB]\))[\s\pZ]+(\(\d\))", r"\1\2")

    def tokenise(self, texts: pa.Array) -> tuple[pa.Array, Documents]:
        return tokenise(self.prepare(texts), self.rule)


@dataclass(frozen=True)
class Vocabulary:
    """The three markers, then the words."""

    words: pa.Array
    form: TokenForm

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def from_texts(cls, texts: pa.Array, form: TokenForm) -> tuple[Self, Documents]:
        """The vocabulary of some texts, and their sentences."""
        words, documents = form.tokenise(texts)
        table = marker_table()
        numbers = table.add(words).ids
        return cls(table.words(), form), sentences(documents, numbers)

    @cached_property
    def table(self) -> WordTable:
        return WordTable.of(self.words)

    def encode(self, texts: pa.Array) -> Documents:
        return sentences(*look_up(self.form.prepare(texts), self.form.rule, self.table))

    def save(self, folder: Path) -> None:
        save_texts(folder / "words.arrow", self.words)
        (folder / "form.json").write_text(json.dumps(asdict(self.form)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(
            map_texts(folder / "words.arrow"), TokenForm(**json.loads((folder / "form.json").read_text()))
        )


def marker_table() -> WordTable:
    return WordTable.of(pa.array(MARKERS))


def sentences(documents: Documents, numbers: np.ndarray) -> Documents:
    """Renumber each document's words and put them between <s> and </s>. An empty document stays empty.

    Unknown words become <unk>, and so does a marker that was typed in the text.
    """
    return Documents(*_sentences(*map(read_only, (documents.ids, documents.offsets, numbers))))


def _rewrite(form: TokenForm, pieces: pa.Array) -> pa.Array:
    plain = rewrite_non_ascii(pieces, partial(_plain, form.keep_case))
    if form.form == "words":
        return pieces if plain.equals(pieces) else plain  # the same array spares numbering them again
    spell = _class_of if form.form == "classes" else _lemma_of
    return pa.array(
        [" ".join(map(spell, _PARTS.finditer(piece))) for piece in plain.to_pylist()], pa.string()
    )


def _plain(keep_case: bool, pieces: pa.Array) -> pa.Array:
    pieces = pc.replace_substring_regex(pieces, r"[\pZ\x{85}\x{200B}\x{FEFF}]", " ")
    return pieces if keep_case else fold_case(pieces)


def _class_of(part: re.Match) -> str:
    return part[0] if part.lastgroup == "word" else f"<{part.lastgroup}>"


def _lemma_of(part: re.Match) -> str:
    return lemma(part[0]) if part.lastgroup == "word" else part[0]


@njit(cache=True, nogil=True)
def _sentences(ids: np.ndarray, offsets: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    marked, bounds = np.empty(len(ids) + 2 * len(offsets), np.int32), np.empty(len(offsets), np.int64)
    written = bounds[0] = 0
    for document in range(len(offsets) - 1):
        if offsets[document] < offsets[document + 1]:
            marked[written] = START
            for i in range(offsets[document], offsets[document + 1]):
                number = numbers[uint64(ids[uint64(i)])]
                written += 1
                marked[uint64(written)] = number if number > END else UNKNOWN
            marked[written + 1] = END
            written += 2
        bounds[document + 1] = written
    return marked[:written], bounds
