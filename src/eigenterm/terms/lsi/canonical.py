"""Canonical words, as in Chute, Yang and Evans (1991): singular nouns, with near synonyms merged.

The lexicon comes first. For an unlisted word, suffix rules propose nouns, and a proposal counts only if the
lexicon or the thesaurus has that word, so the result is never a cut stem.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from eigenterm.text.folding import fold
from eigenterm.text.word_forms import base_guesses, regular_singular

Forms = Callable[[str], str | None]  # a known word's canonical words, joined by spaces

WORD = re.compile(r"[^\W_]+")
POSSESSIVE = re.compile(r"(?<=\w)['’`ʼ]s(?![^\W_])")


def spellings(text: str) -> list[str]:
    """A text's words in lower case, without accents or possessives."""
    return WORD.findall(POSSESSIVE.sub("", fold(text)))


def canonical_words(text: str, forms: Forms) -> list[str]:
    """A name's or an inquiry's canonical words. A word that nothing is known of stays as it is."""
    return [word for spelling in spellings(text) for word in canonical_form(spelling, forms).split()]


def canonical_form(word: str, forms: Forms) -> str:
    """One word's canonical words, joined by spaces; none for a stop word."""
    known = forms(word)
    return _by_rule(word, forms) if known is None else known


def learn_forms(lexicon: Mapping[str, str], words: Iterable[str]) -> dict[str, str]:
    """The canonical form of every word of the lexicon and of a thesaurus, whatever order they come in.

    The lexicon gives one step for a word (tumorous: tumor), and steps are followed to their end (cancer).
    """
    attested = {*words, *lexicon, *" ".join(lexicon.values()).split()}
    forms: dict[str, str] = {}

    def resolve(word: str) -> str | None:
        if word not in forms and word in attested:
            forms[word] = word  # where a circle of steps comes to rest
            if word in lexicon:
                ends = " ".join(resolve(step) or "" for step in lexicon[word].split())
                forms[word] = " ".join(dict.fromkeys(ends.split()))
            else:
                forms[word] = _by_rule(word, resolve)
        return forms.get(word)

    # The rules alone never go in a circle, so only the lexicon's order can matter.
    for word in chain(sorted(lexicon), attested):
        resolve(word)
    return forms | {noun: noun for form in forms.values() for noun in form.split() if noun not in forms}


def _by_rule(word: str, forms: Forms) -> str:
    if not 3 < len(word) < 50 or not word.isalpha():
        return word
    for proposal in base_guesses(word):
        if form := forms(proposal):
            return form
    singular = regular_singular(word)
    return word if singular == word else canonical_form(singular, forms) or word
