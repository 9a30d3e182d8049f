"""Whether a span that shares a key with a name may be taken for it, and with what score."""

import re

from eigenterm.terms.annotation.candidates import MatchKind, NameCandidate
from eigenterm.terms.annotation.known_words import KnownWords
from eigenterm.text.normal import STOP_WORDS, words

SCORES = {
    MatchKind.SAME_WORDS: 1.0,
    MatchKind.RUN_TOGETHER: 0.97,
    MatchKind.FORM: 0.9,
    MatchKind.SPELLING: 0.85,
    MatchKind.WRITTEN_OUT: 0.85,
    MatchKind.BROADER: 0.8,
    MatchKind.SYNONYM: 0.8,
}
REORDERED = 0.95
SHORTEST_RUN = 6
SHARED_STEM = 5
INVERSION_MARKS = (", ", " of ")  # "Failure, Heart" and "Cancer of the lung" read as well the other way round

SEPARATOR = re.compile(
    r"[,:()\[\]]|\.(?=\s|[a-z]{2})|\s[-–—/]+\s|—|\b(?:" + "|".join(sorted(STOP_WORDS)) + r")\b(?!-)"
)
# What may stand between a name's words without the name having it: "cancer of the breast".
HARMLESS_SEPARATORS = frozenset({"of", "the", "in", "to", "my", "nos"})
COUNT = re.compile(
    r"\b(?:of|the|in|to)\s+(?:\d+|one|two|three|four|five|six|first|second|third)$", re.IGNORECASE
)
ADJECTIVE = re.compile(r"(?:[^v]al|ic|[^v]ary|lar|ous|ive|ac|ory|ian|ed)$")
LETTER_FIRST = re.compile(r"[AI] ")  # "I cell disease", whose normal form drops the letter as a pronoun


def agreement(surface: str, own: list[str], candidate: NameCandidate, lists: KnownWords) -> float:
    """0 if the span, whose words are `own`, should not be taken for the name."""
    name, kind = candidate.name.text, candidate.kind
    if len(surface) < 2 or all(word[0].isdigit() for word in own):
        return 0
    if candidate.is_acronym:
        has_same_letters = _bare(surface) in (_bare(name), _bare(name).upper())
        looks_like_word = surface.islower() or (surface.istitle() and len(surface) > 2 and surface.isalpha())
        return float(
            has_same_letters
            and not looks_like_word
            and kind in (MatchKind.SAME_WORDS, MatchKind.RUN_TOGETHER)
        )
    is_plain = all(word in lists.common or len(word) <= 2 or word.isdigit() for word in own)
    is_one_word = sum(not word.isdigit() for word in own) == 1  # "grade 4" may grade anything
    if is_plain and (is_one_word or kind != MatchKind.SAME_WORDS or candidate.is_vague):
        return 0
    is_verbatim = surface.lower() == name.lower()
    theirs = own if is_verbatim else words(name)
    if len(theirs) == 1 and not _stands_alone(theirs[0], candidate, lists):
        return 0
    if is_verbatim and kind == MatchKind.SAME_WORDS:
        return 1.0
    if LETTER_FIRST.match(name) and name[0].lower() != surface[0].lower():
        return 0
    score = round(SCORES[MatchKind(kind)] * (1 + candidate.strength) / 2, 3)
    if kind == MatchKind.RUN_TOGETHER:
        is_unbroken = not SEPARATOR.search(surface.lower()) and len("".join(own)) >= SHORTEST_RUN
        is_code = name.isupper() and " " not in name and " " in surface  # "SOFTTISSUE"
        return score if own != theirs and not is_code and is_unbroken and own[0] != "a" else 0
    if len(own) != len(theirs):  # "a hepatitis" has the key of "hepatitis A"
        return 0
    if len(own) == 1:
        return score if _may_vary_alone(own[0], candidate) else 0
    if kind != MatchKind.SAME_WORDS and "," in surface:
        return 0
    if kind == MatchKind.SYNONYM and all(word in lists.common or word in lists.modifiers for word in own):
        return 0
    if not joins_alike(surface, name, may_invert=kind == MatchKind.SAME_WORDS):
        return 0
    swapped_words = int(kind != MatchKind.SAME_WORDS)
    orders = [theirs, *(words(" ".join(name.split(mark)[::-1])) for mark in INVERSION_MARKS if mark in name)]
    if any(sum(map(str.__ne__, own, order)) <= swapped_words for order in orders):
        return score
    return round(score * REORDERED, 3) if _may_reorder(surface, own, kind) else 0


def joins_alike(surface: str, name: str, may_invert: bool = False) -> bool:
    """Whether nothing stands between the span's words that would part them: "heart and failure"."""
    separators = _separators(surface)
    if not separators:
        return True
    extra = separators - HARMLESS_SEPARATORS - _separators(name)
    if may_invert and surface.count(",") == 1:
        extra.discard(",")
    return not extra and not (COUNT.search(surface) and not COUNT.search(name))


def _bare(acronym: str) -> str:
    return acronym.removesuffix("s").replace("-", "")


def _separators(text: str) -> set[str]:
    return {"and" if separator == "or" else separator for separator in SEPARATOR.findall(text.lower())}


def _stands_alone(word: str, candidate: NameCandidate, lists: KnownWords) -> bool:
    if word in lists.common or candidate.is_vague:
        return False
    return word not in lists.modifiers or words(candidate.preferred_name) == [word]


def _may_vary_alone(word: str, candidate: NameCandidate) -> bool:
    """A lone derived word must share a stem with the preferred name: "narcotic" does not mean stupor."""
    if candidate.kind == MatchKind.FORM:
        stems = {other[:SHARED_STEM] for other in words(candidate.preferred_name)}
        return word[:SHARED_STEM] in stems or word.endswith("toxicity")
    return True


def _may_reorder(surface: str, own: list[str], kind: int) -> bool:
    if len(own[0]) == 1 or own[0].isdigit() or "\n" in surface:  # "2 diabetes"; two lines of a list
        return False
    has_preposition = bool(_separators(surface) & HARMLESS_SEPARATORS)
    if has_preposition and ADJECTIVE.search(own[-1]):  # "impairment of renal", and then "function"
        return False
    return kind == MatchKind.SAME_WORDS or has_preposition
