"""The seventh character, which tells the encounter for an injury, or an eye, a stage or a fetus."""

import re

from eigenterm.terms.classification.categories import Code, Leaf
from eigenterm.terms.classification.statements import statement, stems

# How a phrase may end, in full or as systems shorten it: "initial encounter", "subs for fx w nonunion".
ENCOUNTER = re.compile(
    r"""(?<=[\w).])[\s,;(-]+
    (?: (?:initial|subsequent)\ (?:encounter|encntr|visit)\b.* | (?:init|subs)\b(?:\ (?:enc|for\b).*)?
      | initial | subsequent | sequela | sqla | 7th(?P<seventh>\w) )\)?\s*$""",
    re.IGNORECASE | re.VERBOSE,
)
_SHORTENED = {
    "init": "initial", "subs": "subsequent", "sqla": "sequela", "opn": "open", "clos": "closed",
    "routn": "routine", "delay": "delayed", "3A/B/C": "IIIA",
}  # fmt: skip
_IN_MANY_ENDINGS = stems("encounter fracture closed open stage eye healing fetus")
_DEFAULT = re.compile(r"initial encounter|unspecified|not applicable|without")


def with_seventh(leaf: Leaf, endings: list[Code], phrase: str) -> tuple[Code, bool]:
    """The one of a leaf's codes that the phrase asks for, and whether it had to be assumed."""
    if endings[0].key == leaf.key:
        return endings[0], False
    encounter = ENCOUNTER.search(phrase)
    if encounter and encounter["seventh"]:
        for code in endings:
            if code.key[-1] == encounter["seventh"].upper():
                return code, False
    # The words of the injury itself, such as "open" in "open bite", say nothing of the encounter.
    own_words = leaf.states.said if not encounter else frozenset()
    text = statement(
        " ".join(_SHORTENED.get(word, word) for word in (encounter[0] if encounter else phrase).split())
    )
    said = text.mentioned - own_words | (statement(phrase).mentioned & stems("open") - leaf.states.said)

    def meaning(code: Code) -> str:
        return code.title.removeprefix(leaf.title)

    def score(code: Code) -> tuple[int, bool]:
        own = statement(meaning(code))
        fit = (
            len(own.mentioned & said - stems("fracture"))
            + len(own.denied & text.denied)
            - len(own.denied & said)
        )
        return fit, bool(_DEFAULT.search(meaning(code)))

    best = max(endings, key=score)  # of equals the first, such as routine healing
    is_stated = bool(statement(meaning(best)).said & said - _IN_MANY_ENDINGS) or stems(best.title) <= stems(
        phrase
    )
    return best, not is_stated
