"""A classification's rules in `annotate`: each mention gets a code that can be assigned."""

import re

from eigenterm.terms.annotation.dictionary import Dictionary, NameSpan, Sense
from eigenterm.terms.classification import history
from eigenterm.terms.classification.rules import Barred, Classification
from eigenterm.text.assertion.flags import Assertion

ASSUMED = 0.8  # the highest score of a code that says more than the text, such as its seventh character
REACH = 80  # characters on each side of a mention
_QUALIFIER = r"(?:left|right|bilateral|lt|rt|acute|chronic|subacute|recurrent|acute[ -]on[ -]chronic)"
_BEFORE = re.compile(rf"(?:\b{_QUALIFIER}(?:[ -]sided)? )+$", re.IGNORECASE)
_AFTER = re.compile(
    rf"""(?: ,?\ \(?(?:on\ the\ )?{_QUALIFIER}(?:[ -]sided?)?(?=\)|[,.;]|$)  # "otitis media, left."
       | \ (?:of|in|on)\ (?:the\ )?(?:left|right|both)\ \w+
       | \ with(?:out)?(?:\ (?!and\b|but\b)[\w-]+){{1,5}}
       | ,?\ (?:stage|type)\ (?:\d[ab]?|[iv]+)\b
       | ,?\ (?:initial|subsequent)\ encounter )+""",
    re.IGNORECASE | re.VERBOSE,
)


def coded(dictionary: Dictionary, text: str, span: NameSpan, asserted: Assertion) -> Sense | None:
    """The sense of the code to assign. The words beside a mention may give a side, acuity or complication."""
    rules, (start, end, (sense,)) = dictionary.classification, span
    assert rules
    before, after = _BEFORE.search(text, max(start - REACH, 0), start), _AFTER.match(text, end, end + REACH)
    phrase = text[before.start() if before else start : after.end() if after else end]
    barred = Barred(dictionary.rules.vetoed(text[start:end]), dictionary.allowed)
    choice = rules.choose(
        rules.id_of(sense.concept), sense.matched_name, phrase, not (before or after), barred
    )
    if choice and history.is_history(asserted):
        findings = text[start:end], sense.matched_name  # which differ for shorthand
        row = _history_row(dictionary, rules, findings, choice.code.key, asserted.other_person)
        if row is not None:
            choice = rules.choose(rules.id_of(row), "", phrase, True, barred) or choice
    if choice is None:
        return None
    says_more = choice.assumes_seventh or (choice.unsaid and choice.code.row != sense.concept)
    return sense._replace(
        concept=choice.code.row, score=min(sense.score, ASSUMED) if says_more else sense.score
    )


def _history_row(
    dictionary: Dictionary, rules: Classification, findings: tuple[str, ...], key: str, of_relative: bool
) -> int | None:
    """Only a code for this very history. Most of what a note lists as history, the patient still has."""
    codes = rules.history[of_relative]
    wordings = [
        wording for each in dict.fromkeys(findings) for wording in history.wordings(each, of_relative)
    ]
    senses = (sense for own in dictionary.look_up(wordings) for sense in own)
    if named := [sense.concept for sense in senses if codes.mask[sense.concept]]:
        return named[0]
    cover = codes.covering(key)
    return cover.row if cover and (of_relative or cover.width <= history.NARROW) else None
