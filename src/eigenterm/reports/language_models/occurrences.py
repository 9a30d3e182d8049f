"""Where an n-gram stands in some texts."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.ngrams.model import as_array
from eigenterm.ngrams.vocabulary import MARKERS, START, TokenForm, Vocabulary
from eigenterm.reports.query.phrases import WORD
from eigenterm.reports.query.postings import PLAIN_WORDS
from eigenterm.text.tokens import Documents, Rule

_SPACED_PIECE = re.compile(r"(?:\([bB]\)\s+\(\d\)|\S)+")  # FDA also writes (B) (4)


@dataclass(frozen=True)
class _WithoutPunctuation(TokenForm):
    @property
    def rule(self) -> Rule:
        if not self.keep_case:
            return PLAIN_WORDS
        cased = bytes(byte if folded else 0 for byte, folded in enumerate(PLAIN_WORDS.fold))
        return Rule(cased, PLAIN_WORDS.rewrite)


def form_for(ngram: str, form: TokenForm) -> TokenForm:
    """The form `words` leaves punctuation on, but "caught fire" must find "CAUGHT FIRE." too."""
    is_wordy = all(map(WORD.search, ngram.split()))
    return _WithoutPunctuation(keep_case=form.keep_case) if form.form == "words" and is_wordy else form


def count_in(ngram: str, vocabulary: Vocabulary, sentences: Documents) -> np.ndarray:
    """How often each sentence holds the n-gram."""
    starts = _starts(sentences.ids, _ids(vocabulary, ngram))
    holders = np.searchsorted(sentences.offsets, starts, side="right") - 1
    return np.bincount(holders, minlength=len(sentences.offsets) - 1)


def places_in(ngram: str, text: str, form: TokenForm) -> list[tuple[int, int]]:
    """The start and end of each occurrence, in whatever spelling the form takes for the same."""
    form = form_for(ngram, form)
    pieces = list((WORD if isinstance(form, _WithoutPunctuation) else _SPACED_PIECE).finditer(text))
    vocabulary, (ids, offsets) = Vocabulary.from_texts(
        pa.array([piece[0] for piece in pieces], pa.string()), form
    )
    # Each piece came back as a sentence. Only the first <s> and the last </s> belong to the text.
    owners = np.repeat(np.arange(len(pieces)), np.diff(offsets))
    kept = (ids >= len(MARKERS)) | (ids < START) | np.isin(np.arange(len(ids)), [0, len(ids) - 1])
    wanted, owners = _ids(vocabulary, ngram), owners[kept]
    starts = _starts(ids[kept], wanted)
    return [(pieces[owners[at]].start(), pieces[owners[at + len(wanted) - 1]].end()) for at in starts]


def _ids(vocabulary: Vocabulary, ngram: str) -> list[int]:
    """Words that the vocabulary has, such as <number>, stand as they are. Others take the token form."""
    ids = []
    for piece in ngram.split():
        found = vocabulary.table.find(as_array(piece)).ids
        if (found < 0).any() and not re.fullmatch(r"<\w+>", piece):
            words, documents = vocabulary.form.tokenise(as_array(piece))
            found = vocabulary.table.find(words).ids[documents.ids]
        ids += found.tolist()
    if not ids:
        raise UserError("Give an n-gram of at least one word.")
    return ids


def _starts(words: np.ndarray, ngram: list[int]) -> np.ndarray:
    places = np.flatnonzero(words[: max(0, len(words) - len(ngram) + 1)] == ngram[0])
    for step, word in enumerate(ngram[1:], start=1):
        places = places[words[places + step] == word]
    return places
