"""Words that a near match must not get wrong: numbers, letters, sides, denials, and opposites."""

from collections.abc import Iterable, Sequence

import numpy as np

from eigenterm.text.normal import normal_form

NUMBER, LETTER, SIDE, DENIAL = 1, 2, 3, 4
MARKERS = {
    **dict.fromkeys(("left", "right", "bilateral", "unilateral"), SIDE),
    **dict.fromkeys(("no", "not", "non", "without"), DENIAL),
    **dict.fromkeys(("alpha", "beta", "gamma", "delta"), LETTER),
}
# Each pair gives two bits. A trailing hyphen marks a prefix.
OPPOSITES = (
    ("hyper- high higher increased increase elevated elevation raised excessive",
     "hypo- low lowered decreased decrease reduced"),
    ("tachy- fast rapid", "brady- slow"),
    ("macro- large", "micro- small"),
    ("acute", "chronic"),
    ("benign", "malignant"),
    ("upper superior", "lower inferior"),
    ("anterior", "posterior"),
    ("proximal", "distal"),
    ("medial", "lateral"),
    ("internal inner", "external outer"),
    ("primary", "secondary"),
    ("congenital", "acquired"),
    ("dominant", "recessive"),
    ("male", "female"),
    ("positive", "negative"),
    ("systolic", "diastolic"),
    ("open", "closed"),
    ("gain", "loss"),
    ("early", "late"),
    ("mild", "severe"),
    ("major", "minor"),
    ("stable", "unstable"),
    ("complete total", "incomplete partial"),
    ("typical", "atypical"),
    ("normal", "abnormal"),
    ("dependent", "independent"),
    ("intra-", "extra-"),
)  # fmt: skip
_BITS = {
    word if word.endswith("-") else normal_form(word): 1 << (2 * pair + side)
    for pair, sides in enumerate(OPPOSITES)
    for side, words in enumerate(sides)
    for word in words.split()
}
_PREFIXES = tuple(word[:-1] for word in _BITS if word.endswith("-"))


def markers(words: Iterable[str]) -> np.ndarray:
    """Each word's class of marker, or 0."""
    return np.array(list(map(_marker, words)), np.int8)


def _marker(word: str) -> int:
    if word[0].isdigit():
        return NUMBER
    return LETTER if len(word) == 1 and word.isascii() else MARKERS.get(word, 0)


def poles(words: Sequence[str]) -> np.ndarray:
    """Each word's bit among the opposites, or 0. A bit's neighbour in its pair is its opposite."""
    return np.array([_BITS.get(_pole_key(word), 0) for word in words], np.int64)


def _pole_key(word: str) -> str:
    if word.startswith(_PREFIXES):
        return next(f"{prefix}-" for prefix in _PREFIXES if word.startswith(prefix))
    return word
