"""From a code that a search found to the one to assign: the most specific that the phrase's words support.

Each complete code of the found code's category is scored by its title. A word that the phrase has counts for
it, and a word that it lacks counts against. With nothing to tell them apart, the "unspecified" code wins.
"""

import re
from collections.abc import Container
from typing import NamedTuple

from eigenterm.terms.classification.categories import SEVEN, Category, Code, Leaf, stem_of
from eigenterm.terms.classification.statements import QUALIFIERS, Statement, statement, stems

QUALIFIER_WEIGHT = 2.5  # of a side or an acuity, against 1 for another word
UNSAID = 0.7  # what a word of the title costs if the phrase lacks it
UNSAID_COMPLICATION = 1.2
DROPPED = 1.0  # what it costs to lose a word of the found code's title
CONTRADICTED = 3.0
STEP_AWAY = 0.3  # for each character of the found code that changes
UNSPECIFIED, ENDS_IN_NINE, OTHER = 0.3, 0.15, -0.6
# These tell nothing about which seventh character is meant.
_IN_MANY_ENDINGS = stems("encounter fracture closed open stage eye healing fetus")
_DEFAULT_ENDING = re.compile(r"initial encounter|unspecified|not applicable|without")


class Choice(NamedTuple):
    code: Code
    gained: int  # the phrase's words that this code explains, and the found name did not
    unsaid: int  # the words of its title that nothing supports
    assumes_seventh: bool


def choose(
    category: Category, found: Code, name: str, phrase: str, is_exact: bool, barred: Container[int] = ()
) -> Choice | None:
    """`name` is the name of `found` that the phrase matched. `barred` rows are never chosen."""
    text, anchor, key = statement(phrase), statement(found.title), stem_of(found.key)
    named, said = statement(name).mentioned, text.mentioned
    # A name from the index vouches for the words of the title that it does not have itself. The search may
    # have matched the name's other words by their sense, but a qualifier has to be in the phrase.
    granted = anchor.said - ((QUALIFIERS | anchor.complications) & named if not is_exact else frozenset())

    def score(leaf: Leaf) -> float:
        steps_away = sum(not leaf.key.startswith(key[:length]) for length in range(4, len(key) + 1))
        dropped = granted - leaf.states.mentioned - said
        return _fit(leaf, text, granted) - STEP_AWAY * steps_away - DROPPED * len(dropped) * bool(steps_away)

    leaves = [
        leaf
        for leaf in category.leaves
        if (leaf.key.startswith(key) or not is_exact) and any(code.row not in barred for code in leaf.endings)
    ]
    if not leaves:
        return None
    best = max(leaves, key=score)
    endings = [code for code in best.endings if code.row not in barred]
    code, is_assumed = (endings[0], False) if len(endings[0].key) < SEVEN else _ending(best, endings, phrase)
    gained = (statement(code.title).mentioned & said) - named - anchor.mentioned
    return Choice(code, len(gained), len(_unsaid(best.states, said | granted)), is_assumed)


def _fit(leaf: Leaf, text: Statement, granted: frozenset[str]) -> float:
    title, said = leaf.states, text.mentioned
    unsaid = _unsaid(title, said | granted)
    support = _weight(title.mentioned & said) + len(title.denied & text.denied)
    doubt = UNSAID * _weight(unsaid) + (UNSAID_COMPLICATION - UNSAID) * len(unsaid & title.complications)
    contradictions = len(title.denied & said) + len(title.said & text.denied)
    default = UNSPECIFIED * title.unspecified + ENDS_IN_NINE * leaf.key.endswith("9") + OTHER * title.is_other
    return support - doubt - CONTRADICTED * contradictions + default


def _weight(own: frozenset[str]) -> float:
    return len(own) + (QUALIFIER_WEIGHT - 1) * len(own & QUALIFIERS)


def _unsaid(title: Statement, known: frozenset[str]) -> frozenset[str]:
    return title.said.difference(known, *(pair for pair in title.alternatives if pair & known))


def _ending(leaf: Leaf, endings: list[Code], phrase: str) -> tuple[Code, bool]:
    """The code with the seventh character that the phrase asks for, and whether it had to be assumed."""
    text = statement(phrase)

    def meaning(code: Code) -> str:
        return code.title.removeprefix(leaf.title)

    def score(code: Code) -> tuple[float, bool]:
        own = statement(meaning(code))
        stated, unsaid = own.mentioned & text.mentioned - leaf.states.said, own.said - text.mentioned
        fit = len(stated) + len(own.denied & text.denied) - CONTRADICTED * len(own.denied & text.mentioned)
        return fit - 0.01 * len(unsaid) * bool(stated), bool(_DEFAULT_ENDING.search(meaning(code)))

    best = max(endings, key=score)
    telling = stems(meaning(best)) - _IN_MANY_ENDINGS - stems(leaf.title)
    is_stated = bool(telling & stems(phrase)) or stems(best.title) <= stems(phrase)
    return best, not is_stated
