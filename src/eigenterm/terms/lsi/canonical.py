"""Canonical words, as in Chute, Yang and Evans (1991): singular nouns, with near synonyms merged.

The lexicon comes first. For an unlisted word, suffix rules propose nouns, and a proposal counts only if the
lexicon or the thesaurus has that word, so the result is never a cut stem.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain

Forms = Callable[[str], str | None]  # a known word's canonical words, joined by spaces

WORD = re.compile(r"[^\W_]+")
POSSESSIVE = re.compile(r"(?<=\w)['’`ʼ]s(?![^\W_])")
ACCENTS = {**dict.fromkeys([*range(0x300, 0x370), 0xAD]), ord("æ"): "ae", ord("œ"): "oe", ord("ø"): "o"}

BRITISH = re.compile(r"[ao](?=e..)|(?<=...o)u(?=r)")
GREEK_PLURAL = re.compile(r"(?:(?<=...o)|(?<=.ly)|(?<=sta)|(?<=..ia))ses$")
PLAIN_PLURAL = re.compile(r"(?:(?<=ss)|(?<=sh)|(?<=x)|(?<=[^a]ch)|(?<=[^ab]us))es$|(?<=..[^siu])s$")

# A suffix, and the endings to try in its place; "-" is no ending. Longer suffixes are tried first.
PLURALS = {
    "itides": "itis", "omata": "oma", "ices": "ice ix ex", "nges": "nge nx", "oses": "osis", "ies": "y ie",
    "ses": "se sis s", "ae": "a", "es": "e -", "s": "-", "i": "us",
}  # fmt: skip
DERIVATIONS = {
    # adjectives
    "plastic": "plasia", "omatous": "oma", "otic": "osis", "ytic": "ysis yte", "etic": "esis", "itic": "itis",
    "ical": "y ic", "ular": "ule ula ulus ulum le", "ient": "iency", "sive": "sion", "tive": "tion",
    "tory": "tion", "geal": "x", "eal": "ea eum", "ial": "ium ia y", "ous": "a - y us", "ant": "ance ancy",
    "ent": "ence ency", "ary": "a y -", "ic": "y ia ism - a e us", "al": "a um - us e is", "ar": "a us um e",
    # verbs and adverbs
    "ized": "ization", "izing": "ization", "ted": "tion", "ting": "tion", "sed": "sion", "ed": "- e",
    "ing": "- e osis", "ly": "-",
}  # fmt: skip
SHORTEST_STEM = 4


def spellings(text: str) -> list[str]:
    """A text's words in lower case, without accents or possessives."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).casefold().translate(ACCENTS)
    return WORD.findall(POSSESSIVE.sub("", text.lower()))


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
    for proposal in _proposals(word):
        if form := forms(proposal):
            return form
    singular = PLAIN_PLURAL.sub("", GREEK_PLURAL.sub("sis", re.sub(r"(?<=..)ies$", "y", word)))
    return word if singular == word else canonical_form(singular, forms) or word


def _proposals(word: str) -> Iterator[str]:
    if (american := BRITISH.sub("", word)) != word and len(american) > 4:
        yield american
    if not word.endswith(("ss", "us", "is")):
        yield from _with_other_endings(word, PLURALS, 2 if word.endswith("es") else 3)
    yield from _with_other_endings(word, DERIVATIONS, SHORTEST_STEM)


def _with_other_endings(word: str, rules: Mapping[str, str], shortest_stem: int) -> Iterator[str]:
    for cut in range(max(shortest_stem, len(word) - 7), len(word)):
        for ending in rules.get(word[cut:], "").split():
            yield word[:cut] + ending.strip("-")
