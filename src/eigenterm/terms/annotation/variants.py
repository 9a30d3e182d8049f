"""The words that may stand for a word of the text: other forms, learned synonyms and corrected spellings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import offsets_of_sorted, owners_of
from eigenterm.terms.annotation.candidates import MatchKind
from eigenterm.terms.index import hashing
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.spelling import corrections
from eigenterm.text.normal import normal_form
from eigenterm.text.shorthand import PLAIN_WORDS, Shorthand
from eigenterm.text.word_forms import noun_guesses

WEAKEST_PAIR = 0.5
RAREST_MEANING = 0.2  # of a short form's uses
SHORTEST_CORRECTED = 9  # a shorter unknown word is more often plain English than a misspelling
NO_NOUN = ("ed", "tly", "sly", "ely", "ically")  # many unknown words end so, and are not worth correcting
CORRECTED_AT_ONCE = 2048
OFTEN_MISSPELT = re.compile("[aeiouy]|(?<=r)h")
REPEATS = re.compile(r"(.)\1+")
# Where an edition has no "hepatic dysfunction", it is at least a "hepatic disease".
TROUBLES = frozenset({
    "abnormality", "complication", "damage", "defect", "deficit", "disturbance", "dysfunction", "illness",
    "impairment", "involvement", "lesion", "manifestation", "pathology", "problem", "symptom", "toxicity",
    "disease", "disorder", "condition", "issue",
})  # fmt: skip
DISEASE = ("disease", "disorder")


class Variants(NamedTuple):
    """Ragged rows, one for each word."""

    offsets: np.ndarray
    keys: np.ndarray
    kinds: np.ndarray
    strengths: np.ndarray


def variants_of(index: NameIndex, words: Sequence[str], rows: np.ndarray, shorthand: Shorthand) -> Variants:
    """`rows` are the words' rows in the index, or -1."""
    guesses = [*_related(words), *_written_out(words, shorthand), *_respelt(index, words, rows)]
    guessed = index.word_rows([other for _, other, _ in guesses])

    pairs = index.paired_words(rows)
    owners = np.append(np.array([at for at, _, _ in guesses], int), owners_of(pairs.offsets))
    others = np.concatenate((guessed, pairs.others))
    kinds = np.array([kind for _, _, kind in guesses] + [MatchKind.SYNONYM] * len(pairs.others), int)
    strengths = np.concatenate((np.ones(len(guesses)), pairs.strengths))
    is_loose = (kinds == MatchKind.SYNONYM) & np.isin(others, index.word_rows([*DISEASE, "syndrome"]))
    kept = np.flatnonzero(~is_loose & (strengths >= WEAKEST_PAIR) & (index.uses(others) > 0))
    kept = kept[np.argsort(owners[kept], kind="stable")]
    keys = hashing.word_keys(index.words_at(others[kept]))
    return Variants(offsets_of_sorted(owners[kept], len(words)), keys, kinds[kept], strengths[kept])


def _related(words: Sequence[str]) -> Iterator[tuple[int, str, MatchKind]]:
    for at, word in enumerate(words):
        yield from ((at, noun, MatchKind.FORM) for noun in noun_guesses(word))
        if word in TROUBLES:
            yield from ((at, other, MatchKind.BROADER) for other in DISEASE if other != word)


def _written_out(words: Sequence[str], shorthand: Shorthand) -> Iterator[tuple[int, str, MatchKind]]:
    for at, word in enumerate(words):
        if word in shorthand.keys and len(word) > 1 and word not in PLAIN_WORDS:
            usual = (each.text for each in shorthand.meanings(word) if each.share >= RAREST_MEANING)
            yield from ((at, normal_form(text), MatchKind.WRITTEN_OUT) for text in usual if text.isalpha())


def _respelt(
    index: NameIndex, words: Sequence[str], rows: np.ndarray
) -> Iterator[tuple[int, str, MatchKind]]:
    unknown = [at for at in np.flatnonzero(rows < 0).tolist() if len(words[at]) >= SHORTEST_CORRECTED]
    unknown = [at for at in unknown if not words[at].endswith(NO_NOUN)]
    for start in range(0, len(unknown), CORRECTED_AT_ONCE):
        places = {words[at]: at for at in unknown[start : start + CORRECTED_AT_ONCE]}
        for word, others in corrections(index, list(places)).items():
            alike = [other for other in others if _skeleton(other) == _skeleton(word)]
            yield from ((places[word], other, MatchKind.SPELLING) for other in alike)


def _skeleton(word: str) -> str:
    """The first and last letters and the undoubled consonants, which most misspellings get right."""
    return word[0] + REPEATS.sub(r"\1", OFTEN_MISSPELT.sub("", word[1:])) + word[-1]
