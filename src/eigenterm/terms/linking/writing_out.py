"""Searching for a phrase with its shorthand written out, and choosing among the meanings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenterm.terms.curation import Rules
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.method import BARE_ACRONYM, Query, Search, list_matches, score
from eigenterm.terms.results import CURATOR, LinkResult, Match
from eigenterm.text.normal import words
from eigenterm.text.shorthand import CLEAR_CHANCE, Meaning, ShortForm, Shorthand, support

LONGEST_ALIAS = 2  # words, of one that is written out inside other phrases
MOST_EXPANSIONS = 6
RAREST = 0.03  # of a meaning's weight, against the likeliest
LEFT_AS_IT_IS = 0.5  # the weight of not writing out one of several short forms
SCORE_PER_LOG_WEIGHT = 0.06
WRITTEN_OUT_BONUS = 0.05
BARE_ACRONYM_SCORE = 0.7  # what an edition's acronym counts for, against a meaning that is in common use
GOOD_FIT = 0.85  # the score from which the edition counts as having a meaning


class Expansion(NamedTuple):
    text: str
    weight: float  # the product of its meanings' shares, raised by the context


def with_aliases(concepts: Concepts, shorthand: Shorthand, rules: Rules) -> Shorthand:
    """The shorthand, in which each short alias stands for its concept's name: "acute CHF" follows "CHF"."""
    short = {phrase: alias.concept for phrase, alias in rules.aliases if len(phrase.split()) <= LONGEST_ALIAS}
    names = concepts.values("name", np.array(list(short.values()), int))
    return shorthand.with_aliases(dict(zip(short, names, strict=True)))


def search_written_out(
    shorthand: Shorthand, search: Search, top: int, queries: Sequence[Query]
) -> list[LinkResult]:
    """The better of each phrase as it stands and as written out. A result's `phrase` says which it was."""
    results = search(queries)
    forms = {
        at: found
        for at, (query, result) in enumerate(zip(queries, results, strict=True))
        if not _is_named(result) and (found := shorthand.find(query.text))
    }
    expansions = {at: _expansions(queries[at], own) for at, own in forms.items()}
    asked = [queries[at]._replace(text=each.text) for at, own in expansions.items() for each in own]
    answers = iter(search(asked))
    for at, own in expansions.items():
        options = [(next(answers), each.weight) for each in own]
        results[at] = _choose(results[at], forms[at], options, top)
    return results


def _is_named(result: LinkResult) -> bool:
    """Whether the phrase is a name as it stands, and no mere acronym."""
    if score(result) < 1:
        return False
    best = result.matches[0]
    is_acronym = best.matched_name.isupper() and " " not in best.matched_name
    return best.source in (CURATOR, "example") or not (is_acronym or _is_bare(result))


def _is_bare(result: LinkResult) -> bool:
    return result.reason == BARE_ACRONYM


def _expansions(query: Query, forms: list[ShortForm]) -> list[Expansion]:
    """The likeliest ways to write the phrase out, by a beam search from left to right."""
    context = set(words(query.context))
    beam, written = [Expansion("", 1)], 0
    for start, end, meanings, is_settled in forms:
        choices = [Meaning(each.text, each.share * support(each.text, context)) for each in meanings]
        if len(forms) > 1 and not is_settled:
            choices.append(Meaning(query.text[start:end], LEFT_AS_IT_IS))
        gap = " " if query.text[end : end + 1].isalnum() else ""  # "w/RVR"
        longer = (
            Expansion(f"{text}{query.text[written:start]}{choice.text}{gap}", weight * choice.share)
            for text, weight in beam
            for choice in choices
        )
        beam, written = sorted(longer, key=lambda each: -each.weight)[:MOST_EXPANSIONS], end
    likely = (each for each in beam if each.weight >= RAREST * beam[0].weight)
    whole = (Expansion(text + query.text[written:], weight) for text, weight in likely)
    return [each for each in whole if each.text != query.text]


def _choose(
    plain: LinkResult, forms: list[ShortForm], options: list[tuple[LinkResult, float]], top: int
) -> LinkResult:
    if not options:
        return plain
    is_alone = not any(map(str.isalnum, plain.phrase[: forms[0].start] + plain.phrase[forms[0].end :]))
    heaviest = max(weight for _, weight in options)

    def value(option: tuple[LinkResult, float]) -> float:
        result, weight = option
        # A rare meaning that is a name itself draws a near match to it, whatever the other words say.
        caution = 1 if score(result) == 1 or is_alone else 2
        return score(result) + caution * SCORE_PER_LOG_WEIGHT * math.log(weight / heaviest)

    chosen, _ = best = max(options, key=value)
    if score(plain) < 1:
        # A short form that the names use, such as the ST of "ST elevation", may be meant as it stands.
        is_needed = plain.unknown_words or any(form.is_settled for form in forms) or is_alone
        to_beat = score(plain) - WRITTEN_OUT_BONUS if is_needed else score(plain)
    elif is_alone and forms[0].is_settled and _concept(plain) != _concept(chosen):
        to_beat = -1  # "CHF" is never Crimean-Congo hemorrhagic fever
    elif _is_bare(plain):
        to_beat = BARE_ACRONYM_SCORE
    else:
        return plain
    if _is_bare(plain) and _concept(plain) == _concept(chosen) and chosen.status != "matched":
        chosen.status, chosen.reason = "matched", ""  # the edition and the list agree
        chosen.matches[0], chosen.confidence = plain.matches[0], max(chosen.confidence or 0, CLEAR_CHANCE)
    elif value(best) <= to_beat or (not chosen.matches and to_beat >= 0):
        if _is_bare(plain):
            plain.reason += f"; it usually stands for {forms[0].meanings[0].text}"
        return plain
    unlisted = 1 - sum(each.share for each in forms[0].meanings) if is_alone else 0
    _weigh_rivals(chosen, options, is_alone, unlisted, top)
    if score(plain) == 1:
        _offer(chosen, plain.matches[:1], top)
    return chosen


def _weigh_rivals(
    chosen: LinkResult, options: list[tuple[LinkResult, float]], is_alone: bool, unlisted: float, top: int
) -> None:
    """Lower the status if other meanings compete. In a longer phrase, only those that fit it can."""
    own = sum(weight for result, weight in options if _concept(result) == _concept(chosen))
    others = (option for option in options if _concept(option[0]) != _concept(chosen))
    rivals = [(result, weight) for result, weight in others if is_alone or score(result) >= GOOD_FIT]
    chance = own / (own + sum(weight for _, weight in rivals) + unlisted)
    fitting = [result for result, _ in rivals if score(result) >= GOOD_FIT]
    _offer(chosen, [result.matches[0] for result in fitting], top)
    if chance < CLEAR_CHANCE and chosen.matches:
        competing = bool(fitting) and score(chosen) >= GOOD_FIT
        chosen.status = "ambiguous" if competing else "uncertain"
        meanings = [result.phrase for result in (fitting if competing else [each for each, _ in rivals])]
        chosen.reason = f"it may also stand for {meanings[0] if meanings else 'something else'}"
        chosen.confidence = round((chosen.confidence or 0) * chance, 2)


def _offer(result: LinkResult, others: list[Match], top: int) -> None:
    """List further concepts just after the best, with scores no higher than its own."""
    if result.matches:
        list_matches(result, [result.matches[0], *others, *result.matches[1:]], top)


def _concept(result: LinkResult) -> str | None:
    return result.matches[0].concept_id if result.matches else None
