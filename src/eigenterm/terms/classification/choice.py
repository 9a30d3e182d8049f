"""From a code that a search found to the one to assign: the most specific that the phrase's words support.

The complete codes of the found code's category are scored by their titles. A word that the phrase has counts
for a code, and a word that it lacks counts against. With nothing to tell them apart, "unspecified" wins.
"""

import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from eigenterm.terms.classification.categories import Category, Code, Leaf
from eigenterm.terms.classification.seventh import with_seventh
from eigenterm.terms.classification.statements import QUALIFIERS, Words, statement, stems

QUALIFIER_WEIGHT = 1.5  # of a side or an acuity, against 1 for another word
UNSAID = 2.2  # what a word of the title costs if the phrase lacks it
DROPPED = 1.0  # what it costs to lose a word of the found code's title
MOST_DROPPED = 2
CONTRADICTED = 3.0
STEP_AWAY = 0.2  # for each character of the found code that changes
UNSPECIFIED, ENDS_IN_NINE, OTHER, EXCUSED = 0.3, 0.15, -0.6, -0.3


class Choice(NamedTuple):
    code: Code
    gained: Words  # the phrase's words that this code explains, and the found name did not
    unsaid: Words  # the words of its title that nothing supports
    assumes_seventh: bool


class Evidence(NamedTuple):
    """What is known, in the words that the category's titles use."""

    said: Words
    denied: Words
    granted: Words  # the words of the found code's title that need not be said
    excused: Words  # what the found code is "without", if the phrase has any of it
    says_other: bool


def choose(
    category: Category,
    found: Code,
    name: str,
    phrase: str,
    is_exact: bool,
    barred: Container[int] = (),
    unknown: tuple[str, ...] = (),
) -> Choice | None:
    """`name` is the name of `found` that the phrase matched. `barred` rows are never chosen.

    `unknown` holds the phrase's words that no name uses, which may have been cut short.
    """
    text, title, named = statement(phrase), statement(found.title), statement(name)
    # A name from the index vouches for the words of the title that it does not have itself. The search may
    # have matched the name's other words by their sense, if the phrase has words left over, but never a
    # qualifier or a complication.
    said = text.mentioned & category.words | _written_out(unknown, category)
    doubted = named.said - text.mentioned - said
    if not text.said <= named.mentioned | title.mentioned:
        doubted &= QUALIFIERS | title.complications
    granted = title.said if is_exact else title.said - doubted
    excused = title.denied if title.denied & said else Words()
    evidence = Evidence(said, text.denied & category.words, granted, excused, text.is_other)
    new_words = said - named.mentioned
    is_other_for_nothing = named.is_other and not text.is_other and text.said <= named.mentioned
    may_move = not is_exact and bool(
        new_words - title.mentioned or granted != title.said or is_other_for_nothing
    )
    leaves = _ranked(category, found.stem, evidence, may_move)
    for leaf in leaves:
        if endings := [code for code in leaf.endings if code.row not in barred]:
            code, is_assumed = with_seventh(leaf, endings, phrase)
            unavoidable = Words.intersection(*(other.states.said for other in leaves))
            return Choice(
                code, leaf.states.mentioned & new_words, _unsaid(leaf, evidence) - unavoidable, is_assumed
            )
    return None


@lru_cache(maxsize=1 << 12)
def _written_out(unknown: tuple[str, ...], category: Category) -> Words:
    """The category's words that have an unknown word's letters in order, as "comminuted" has "commnt"."""
    shortened = (stem for word in unknown if len(word) > 2 for stem in stems(word) if stem.isalpha())
    pattern = re.compile(
        "|".join(stem[0] + "".join(f"[^{letter}]*+{letter}" for letter in stem[1:]) for stem in shortened)
        or "$^"
    )
    return Words(filter(pattern.match, category.words))


@lru_cache(maxsize=1 << 15)
def _ranked(category: Category, key: str, evidence: Evidence, may_move: bool) -> list[Leaf]:
    """The complete codes under `key`, best first; with `may_move`, those beside it too."""

    def score(leaf: Leaf) -> float:
        if leaf.key.startswith(key):
            return _fit(leaf, evidence)
        steps = sum(not leaf.key.startswith(key[:length]) for length in range(4, len(key) + 1))
        dropped = evidence.granted - leaf.states.mentioned
        return _fit(leaf, evidence) - STEP_AWAY * steps - DROPPED * len(dropped)

    def is_near(leaf: Leaf) -> bool:
        if leaf.key.startswith(key):
            return True
        dropped = evidence.granted - leaf.states.mentioned
        loses_little = len(dropped) <= MOST_DROPPED and dropped.isdisjoint(evidence.said)
        return may_move and loses_little and not _unsaid(leaf, evidence)

    return sorted(filter(is_near, category.leaves), key=score, reverse=True)


def _fit(leaf: Leaf, evidence: Evidence) -> float:
    title = leaf.states
    support = _weight(title.mentioned & evidence.said) + len(title.denied & evidence.denied)
    contradictions = len(title.denied & evidence.said) + len(title.said & evidence.denied)
    default = UNSPECIFIED * title.unspecified + ENDS_IN_NINE * leaf.key.endswith("9")
    default += OTHER * (title.is_other != evidence.says_other) * (1 + evidence.says_other)
    default += EXCUSED * len(title.said & evidence.excused - evidence.said)
    return support - UNSAID * _weight(_unsaid(leaf, evidence)) - CONTRADICTED * contradictions + default


def _weight(own: Words) -> float:
    return len(own) + (QUALIFIER_WEIGHT - 1) * len(own & QUALIFIERS)


def _unsaid(leaf: Leaf, evidence: Evidence) -> Words:
    unsaid = leaf.states.said - evidence.said - evidence.granted - evidence.excused
    return unsaid.difference(*(pair for pair in leaf.states.alternatives if not pair <= unsaid))
