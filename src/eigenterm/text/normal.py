"""The normal form of words, in which the default linker compares names, phrases and running text.

A normal form is a key, not a lemma: it need only be the same for a word's spellings and plurals.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from eigenterm.text.folding import fold
from eigenterm.text.word_forms import spelling_key

TOKEN = re.compile(
    r"""
    (?: \b(?:i{2,3}|iv|vi{2,3})(?=[a-d]\b) | (?<=type\ )i(?=[a-e]\b) )  # the numeral of "IIb"
    | [^\W\d_]+ (?:[\u0300-\u036f\u00ad]+[^\W\d_]*)* (?:['’`](?:s|t|m|ve)\b)?
    | \d+ (?:\.\d+|(?:st|nd|rd|th)\b)?
    | (?<=[\w)])\+(?!\w) | (?<=\d)-$  | [<>](?=[ =]*\d)  # the signs of "HER2+", "HER2-" and "< 7"
    """,
    re.VERBOSE | re.IGNORECASE,
)
STOP_WORDS = frozenset({
    "an", "and", "are", "at", "by", "for", "from", "in", "is", "my", "nos", "of", "on", "or", "the", "to",
    "was", "were", "with", "i'm", "i've",
})  # fmt: skip
# Where these open a clause they are the article and the pronoun, and not "hepatitis A" or "type I".
CLAUSE_OPENERS = frozenset("aAiI")
# Those, and the words that `TOKEN` may cut in two, such as "IIb".
NEEDS_CARE = CLAUSE_OPENERS | set(map("".join, product(("i", "ii", "iii", "iv", "vii", "viii"), "abcde")))
FOLLOWED = re.compile(r"\s+(?!(?:cell|fib|flutter)\b)[^\W\d_]", re.IGNORECASE)
BEFORE_CLAUSE = STOP_WORDS | {"had", "has", "have", "like", "when", "that", "if", "as", "but", "so"}

GREEK = {
    code: unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in range(0x3B1, 0x3CA)
}
NUMBERS = {
    word: str(number)
    for words in (
        "i ii iii iv v vi vii viii ix _ xi xii xiii",  # X is far more often the chromosome
        "one two three four five six seven eight nine ten eleven twelve",
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    )
    for number, word in enumerate(words.split(), start=1)
}
IRREGULAR = {
    **NUMBERS,
    "+": "positive", "-": "negative", "feet": "foot", "teeth": "tooth", "children": "child",
    "women": "woman", "calves": "calf", "testes": "testis", "pelves": "pelvis", "varices": "varix",
    "cortices": "cortex", "appendices": "appendix", "crises": "crisis", "bacteria": "bacterium",
    "lens": "lens", "lenses": "lens", "<": "less", ">": "greater",
    "cannot": "not", "cant": "not", "lt": "left", "rt": "right",
}  # fmt: skip


@lru_cache(maxsize=1 << 19)
def normal_form(token: str) -> str:
    """One token without case, accents, possessive, plural or British spelling. Numbers become digits."""
    word = fold(token) or token
    if not word.isascii() and (len(word) == 1 or any(map(str.isascii, word))):
        word = word.translate(GREEK)  # "β-blocker", but no word of Greek
    word = word.replace("`", "'").removesuffix("'s")
    if word in IRREGULAR:
        return IRREGULAR[word]
    if word[0].isdigit():
        return word.rstrip("stndrh")
    if word.endswith("n't"):
        return "not"
    return spelling_key(word)


def plain_words(text: str) -> list[str] | None:
    """The words in lower case, if the text has only ASCII letters and spaces, as most phrases do.

    Splitting is several times as fast as any regular expression.
    """
    return text.lower().split() if text.isascii() and text.replace(" ", "").isalpha() else None


def _content_words(text: str) -> Iterator[str]:
    previous = "the"
    for token in TOKEN.finditer(text):
        word = normal_form(token[0])
        opens_clause = token[0] in CLAUSE_OPENERS and previous in BEFORE_CLAUSE
        if word not in STOP_WORDS and not (opens_clause and FOLLOWED.match(text, token.end())):
            yield word
        previous = word


def words(text: str) -> list[str]:
    """The content words of a name or phrase. A lone stop word is kept, as it may be an acronym (AT, OR)."""
    written = plain_words(text.replace("-", " ").replace(",", " "))
    if written is None or not NEEDS_CARE.isdisjoint(written):
        written = TOKEN.findall(text)
        if len(written) > 1 and not CLAUSE_OPENERS.isdisjoint(written):
            return list(_content_words(text))
    if len(written) == 1:
        return [normal_form(written[0])]
    return [word for word in map(normal_form, written) if word not in STOP_WORDS]


def phrase_key(text: str) -> str:
    """What two phrases share when they differ only in case, spacing, punctuation, plurals or stop words."""
    return " ".join(words(text))
