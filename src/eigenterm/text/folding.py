"""Folding case, accents and ligatures, so that "Ménière" and "MENIERE" are one word."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

COMBINING_ACCENTS = range(0x300, 0x370)
SOFT_HYPHEN = 0xAD
_PLAIN_LETTERS = {
    **dict.fromkeys([*COMBINING_ACCENTS, SOFT_HYPHEN]),
    **str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "’": "'"}),
}


def fold(text: str) -> str:
    """For names and phrases, which are read one at a time."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)


def fold_words(texts: pa.Array) -> pa.Array:
    """For the words of a whole collection. Unicode's spaces and symbols become plain spaces."""
    texts = pc.replace_substring_regex(texts, r"\x{AD}|[\x{200C}\x{200D}\x{2060}]", "")
    # Symbols go first, or the trade mark sign would become the letters TM on the end of a brand.
    texts = pc.replace_substring_regex(texts, r"[^\pL\pN\pM]+", " ")
    texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"[\x{300}-\x{36F}]", "")
    return fold_case(pc.replace_substring_regex(texts, r"[^\pL\pN\pM ]+", " "))


def fold_case(texts: pa.Array) -> pa.Array:
    """For language models, which keep accents."""
    return pc.utf8_lower(pc.utf8_normalize(texts, "NFC"))
