"""The suffix rules of English words in lower case. Each method takes the kind that it needs.

- `spelling_key`: one key for a word's plurals and spellings, for the default linker and annotation.
- `base_guesses`: the nouns that a word may come from, for LSI, which checks them against its lexicon.
- `noun_guesses`: fewer and safer guesses, for annotation, which takes them without a second look.
- `lemma`: the dictionary form, for reports and language models.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

Rewrites = Sequence[tuple[re.Pattern[str], str]]

REGULAR_PLURALS: Rewrites = (
    (re.compile(r"(?<=..)ies$"), "y"),
    (re.compile(r"(?:(?<=...o)|(?<=.ly)|(?<=sta)|(?<=..ia))ses$"), "sis"),  # stenoses
    (re.compile(r"(?:(?<=ss)|(?<=sh)|(?<=x)|(?<=[^a]ch)|(?<=[^ab]us))es$|(?<=..[^siu])s$"), ""),
)
KEY_REWRITES: Rewrites = (
    (re.compile(r"(?<=..)ie$"), "y"),  # "calorie" must meet "calories"
    *REGULAR_PLURALS,
    (re.compile(r"(?<=oma)ta$|(?<=a)e$"), ""),  # adenomata, vertebrae
    (re.compile(r"(?<=..[ouc]l|.omb|onch|.nae|..ne|.occ|fung)i$|(?<=nev)i$"), "us"),  # emboli
    (re.compile(r"[ao]e(?=.)"), "e"),  # British spellings from here on
    (re.compile(r"(?<=...)our"), "or"),
    (re.compile(r"(?<=...[iy])s(?=ed?$|ing$|ation)"), "z"),
    (re.compile(r"(?<=..[tb])re$"), "er"),
    (re.compile(r"leuc(?=[oe])"), "leuk"),
    (re.compile(r"sulph"), "sulf"),
)
MAY_BE_REWRITTEN = re.compile(r"[si]$|[ao]e|ie$|ta$|re$|our|[iy]s[eia]|leuc|sulph")  # most words are not
BRITISH_LETTER = re.compile(r"[ao](?=e..)|(?<=...o)u(?=r)")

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
SAFE_DERIVATIONS = {
    "toxicity": "pathy", "ing": "- e ion ation", "ive": "ion", "tic": "sis sy sia tes te", "ous": "-",
    "ian": "ism", "ed": "- e ing ion ation", "ic": "ia y is e icity a",
}  # fmt: skip
SHORTEST_STEM, LONGEST_SUFFIX = 4, 8


def spelling_key(word: str) -> str:
    return _rewritten(word, KEY_REWRITES) if len(word) > 3 and MAY_BE_REWRITTEN.search(word) else word


def regular_singular(word: str) -> str:
    return _rewritten(word, REGULAR_PLURALS)


def base_guesses(word: str) -> Iterator[str]:
    """The American spelling, then singulars, then the nouns behind an adjective, a verb or an adverb."""
    if (american := BRITISH_LETTER.sub("", word)) != word and len(american) > 4:
        yield american
    if not word.endswith(("ss", "us", "is")):
        yield from _with_other_endings(word, PLURALS, 2 if word.endswith("es") else 3)
    yield from _with_other_endings(word, DERIVATIONS, SHORTEST_STEM)


def noun_guesses(word: str) -> Iterator[str]:
    return _with_other_endings(word, SAFE_DERIVATIONS, SHORTEST_STEM)


def lemma(word: str) -> str:
    """The dictionary form of a lower-case English word. Anything else stays as it is."""
    if not word.isalpha():
        return word
    dictionary, rules = _lemma_sources()
    return (dictionary(word, "en") or rules(word, "en") or word).lower()


@cache
def _lemma_sources() -> tuple[Callable[[str, str], str | None], ...]:
    """The two steps of simplemma's search that apply to English words. The whole search is far slower."""
    from simplemma.strategies import DictionaryLookupStrategy, RulesStrategy

    return DictionaryLookupStrategy().get_lemma, RulesStrategy().get_lemma


def _rewritten(word: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        word = pattern.sub(replacement, word)
    return word


def _with_other_endings(word: str, rules: Mapping[str, str], shortest_stem: int) -> Iterator[str]:
    for cut in range(max(shortest_stem, len(word) - LONGEST_SUFFIX), len(word)):
        for ending in rules.get(word[cut:], "").split():
            yield word[:cut] + ending.strip("-")
