"""Splitting a coordinated phrase, such as "breast and ovarian cancer", into what it stands for."""

import re

CONJUNCTION = re.compile(
    r"(?:,\s*)?(?<=\s)(?:and ?/ ?or|and|or|nor|but|&|\+|plus|vs\.?|versus)\s"
    r"|[;,](?!\d)|(?<=\w\w) ?/ ?(?=\w\w)"
    r"|(?<=\w) (?=(?:r/o|s/p|h/o) \w|rule out \w|\?\w)",  # "chest pain r/o MI"
    re.IGNORECASE,
)
WITH = re.compile(r"\s(?:with\s|w/(?!o\b))", re.IGNORECASE)
JOINING_WORDS = frozenset({"and", "or", "nor", "but", "plus", "vs", "vs.", "versus", "with", "rule"})
JOINING_MARK = re.compile("[;,/&+?]")
SEPARATOR = re.compile(r"[;\\|\n]")
MOST_PARTS, MOST_ENTRIES = 8, 100
MOST_SHARED_WORDS = 3


def conjuncts(phrase: str) -> list[tuple[int, int]]:
    """The start and end of each piece between conjunctions, or nothing if the phrase is not a list."""
    if JOINING_WORDS.isdisjoint(phrase.lower().split()) and not JOINING_MARK.search(phrase):
        return []  # a quick test, which most phrases fail
    if CONJUNCTION.search(phrase):
        return _between(CONJUNCTION, phrase)
    return _between(WITH, phrase) if WITH.search(phrase) else []


def entries(phrase: str) -> list[tuple[int, int]]:
    """The start and end of each entry in a field that holds several, such as "asthma; gout"."""
    return _between(SEPARATOR, phrase, MOST_ENTRIES) if SEPARATOR.search(phrase) else []


def _between(joints: re.Pattern[str], phrase: str, most: int = MOST_PARTS) -> list[tuple[int, int]]:
    cuts = [0, *(edge for joint in joints.finditer(phrase) for edge in joint.span()), len(phrase)]
    pieces = ((phrase[start:end], start, end) for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    spans = [
        (end - len(text.lstrip()), start + len(text.rstrip())) for text, start, end in pieces if text.strip()
    ]
    return spans if 2 <= len(spans) <= most else []


def has_conjunction(phrase: str) -> bool:
    """Whether more than commas joins the pieces."""
    return any(joint.strip() != "," for joint in CONJUNCTION.findall(phrase)) or bool(entries(phrase))


def completions(pieces: list[str]) -> list[list[str]]:
    """For each piece, what it may stand for: itself, then itself with words shared by the first or last."""
    first, last = pieces[0].split(), pieces[-1].split()
    heads = [" ".join(last[-count:]) for count in range(1, min(len(last), MOST_SHARED_WORDS + 1))]
    modifiers = [" ".join(first[:count]) for count in range(1, min(len(first), MOST_SHARED_WORDS + 1))]
    found = []
    for place, piece in enumerate(pieces):
        piece = piece.rstrip("- ")
        own = piece.lower().split()
        options = [piece]
        if place < len(pieces) - 1:
            options += [f"{piece} {head}" for head in heads if head.lower().split()[-1] not in own]
        if place > 0:
            options += [f"{shared} {piece}" for shared in modifiers if shared.lower().split()[0] not in own]
        found.append(options)
    return found
