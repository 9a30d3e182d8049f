"""Clinical shorthand as an edition's concepts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eigenterm.numeric.ragged import offsets_of_lengths
from eigenterm.terms.annotation.senses import Sense, scaled
from eigenterm.terms.index import hashing
from eigenterm.terms.index.layout import Keys
from eigenterm.text.normal import words
from eigenterm.text.shorthand import CLEAR_CHANCE, Shorthand, chances

SHORTHAND = 0.85  # a short form's share of its long form's score
LookUp = Callable[[Sequence[str]], list[Sequence[Sense]]]


class ShorthandSenses(NamedTuple):
    is_settled: bool
    senses: list[Sense]  # none if the edition has no name for any meaning


def phrase_keys(phrases: Iterable[str]) -> Keys:
    """A table for spotting phrases: under the key of each, its number of words."""
    own = list(map(words, phrases))
    offsets = offsets_of_lengths(np.array(list(map(len, own)), int))
    keys = hashing.bag_keys(offsets, hashing.word_keys([word for each in own for word in each]))
    return Keys.of(keys, np.diff(offsets))


@lru_cache(maxsize=1)
def shorthand_keys(shorthand: Shorthand) -> Keys:
    return phrase_keys(key for key in shorthand.keys if len(key) > 1)


def shorthand_senses(
    shorthand: Shorthand, surfaces: Iterable[str], look_up: LookUp
) -> dict[str, ShorthandSenses]:
    """For those of the surfaces that are short forms. Unless a list settles one, its senses need support."""
    forms = {
        surface: form
        for surface in surfaces
        for form in shorthand.find(surface)
        if form.end - form.start == len(surface)
    }
    # An edition without "congestive heart failure" still has "heart failure" for CHF.
    wordings = {
        meaning.text: _endings(meaning.text) if form.is_settled else [meaning.text]
        for form in sorted(forms.values(), key=lambda form: form.is_settled)
        for meaning in form.meanings
    }
    phrases = list({phrase: None for own in wordings.values() for phrase in own})
    named = {
        phrase: [sense for sense in senses if not sense.is_acronym and not sense.says_more]
        for phrase, senses in zip(phrases, look_up(phrases), strict=True)
    }
    found = {}
    for surface, form in forms.items():
        meant = [next(filter(None, map(named.get, wordings[each.text])), []) for each in form.meanings]
        by_concept: dict[int, float] = defaultdict(float)  # two wordings may name one concept
        for own, chance in zip(meant, chances(form.meanings, list(map(bool, meant)), ()), strict=True):
            by_concept[own[0].concept if own else -1] += chance
        senses = [
            own[0]._replace(
                is_acronym=not form.is_settled, stands_alone=by_concept[own[0].concept] >= CLEAR_CHANCE
            )
            for own in meant
            if own
        ]
        found[surface] = ShorthandSenses(form.is_settled, scaled(senses, SHORTHAND))
    return found


def _endings(phrase: str) -> list[str]:
    """The phrase, then without its first words, down to two."""
    return [phrase.split(maxsplit=dropped)[-1] for dropped in range(max(phrase.count(" "), 1))]
