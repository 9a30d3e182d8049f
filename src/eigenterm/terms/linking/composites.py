"""Phrases that name several concepts: entries ("asthma; gout") and lists ("breast and ovarian cancer")."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from eigenterm.terms.method import Query, Search, asserted, doubt, score
from eigenterm.terms.results import LIST_EXAMPLE, LinkResult, Match, Status
from eigenterm.text.assertion.flags import Assertion, shared_fields
from eigenterm.text.assertion.phrases import without_cues
from eigenterm.text.assertion.scopes import assertions
from eigenterm.text.coordination import completions, conjuncts, entries, has_conjunction

SHARED_WORD_BONUS = 0.04  # "breast cancer" and not "breast", where both are names
SPLIT_MARGIN = 0.15
GOOD_PART = 0.75  # the score from which a piece counts as linked, or may take words from its neighbours
LEAST_CONFIDENCE = 0.25  # a piece below this is reported as not linked
RIVAL_AS_A_WHOLE = 0.7  # a list is not "matched" while another concept scores more for the whole of it
WORST_FIRST: tuple[Status, ...] = ("no_match", "uncertain", "ambiguous", "matched")


class Conjuncts(NamedTuple):
    query: Query
    options: list[list[str]]  # for each piece, what it may stand for
    assertions: Sequence[Assertion]


class Split(NamedTuple):
    phrase: str
    pieces: list[LinkResult]


def split_composites(queries: Sequence[Query], results: list[LinkResult], search: Search, top: int) -> None:
    """Replace each result that its pieces do better than."""
    divisible = {at: queries[at] for at, result in enumerate(results) if _whole_score(result) < 1}
    fields = {
        at: _pieces(each.text, spans) for at, each in divisible.items() if (spans := entries(each.text))
    }
    lists = [at for at in divisible if at not in fields]
    found = _split_lists([queries[at] for at in lists], [results[at] for at in lists], search)
    splits = {lists[place]: split for place, split in found.items()}

    # An entry may be a list in its turn: "stenosis\\bypass and valve replacement".
    asked = [queries[at]._replace(text=text) for at, own in fields.items() for text, _ in own]
    wholes = search(asked)
    inner = _split_lists(asked, wholes, search)
    answers = (inner[at].pieces if at in inner else [whole] for at, whole in enumerate(wholes))
    for at, own in fields.items():
        pieces = [asserted(piece, assertion) for _, assertion in own for piece in next(answers)]
        splits[at] = Split(queries[at].text, pieces)
    for at, split in splits.items():
        results[at] = _joined(split, results[at], top)


def _split_lists(queries: Sequence[Query], wholes: Sequence[LinkResult], search: Search) -> dict[int, Split]:
    """By place, the phrases whose conjuncts, with the words that they share, do better than the whole."""
    lists = {}
    for at, (query, whole) in enumerate(zip(queries, wholes, strict=True)):
        text, spans = query.text, conjuncts(query.text)
        if not spans and whole.phrase != text and not whole.cues:
            text, spans = whole.phrase, conjuncts(whole.phrase)  # "n/v" is a list once it is written out
        if spans and _whole_score(whole) < 1:
            findings, own = zip(*_pieces(text, spans), strict=True)
            lists[at] = Conjuncts(query._replace(text=text), completions(list(findings)), own)
    # Most lists without a conjunction fail at once, and looking only for names tells so cheaply.
    doubtful = {at: each for at, each in lists.items() if _needs_names(each.query.text, each.assertions)}
    for at, split in _best_splits(doubtful, search, names_only=True).items():
        if not all(score(part) == 1 for part in split.pieces):
            del lists[at]
    splits = _best_splits(lists, search)
    return {at: split for at, split in splits.items() if _beats_the_whole(split, wholes[at])}


def _best_splits(lists: dict[int, Conjuncts], search: Search, names_only: bool = False) -> dict[int, Split]:
    asked = [
        Query(text, query.context, query.vetoed, names_only)
        for query, options, _ in lists.values()
        for texts in options
        for text in texts
    ]
    found = iter(search(asked))
    splits = {}
    for at, (query, options, own) in lists.items():
        best = [_best_completion([next(found) for _ in texts]) for texts in options]
        splits[at] = Split(query.text, list(map(asserted, best, own)))
    return splits


def _differ_in_cues(pieces: Sequence[Assertion]) -> bool:
    """A piece with a cue of its own is a finding of its own, as in "pneumonia, r/o sepsis"."""
    return len({tuple(piece.flags) for piece in pieces}) > 1 and any(piece.cues for piece in pieces[1:])


def _needs_names(phrase: str, pieces: Sequence[Assertion]) -> bool:
    """A comma or "with" more often brings a qualifier ("pneumonia, bacterial") than another concept."""
    return not has_conjunction(phrase) and not _differ_in_cues(pieces)


def _pieces(phrase: str, spans: list[tuple[int, int]]) -> list[tuple[str, Assertion]]:
    """Each piece without its cues, and what its own cues and shared ones assert."""
    findings, own = zip(*(without_cues(phrase[start:end]) for start, end in spans), strict=True)
    starts = [phrase.index(finding, start) for finding, (start, _) in zip(findings, spans, strict=True)]
    shared = assertions(phrase, [(at, at + len(each)) for at, each in zip(starts, findings, strict=True)])
    for assertion, more in zip(own, shared, strict=True):
        assertion.add_assertion(more)
    return list(zip(findings, own, strict=True))


def _whole_score(result: LinkResult) -> float:
    """The score for the parts to beat. An example that lists several concepts speaks for the parts."""
    return 0.0 if result.matches and result.matches[0].source == LIST_EXAMPLE else score(result)


def _best_completion(options: list[LinkResult]) -> LinkResult:
    alone, *completed = options
    options = [alone, *(option for option in completed if score(option) >= GOOD_PART)]
    return max(options, key=lambda option: score(option) + SHARED_WORD_BONUS * len(option.phrase.split()))


def _is_linked(part: LinkResult) -> bool:
    return score(part) >= GOOD_PART or ((part.confidence or 0) >= LEAST_CONFIDENCE and len(part.phrase) > 1)


def _concepts(parts: Sequence[LinkResult]) -> set[str]:
    return {part.matches[0].concept_id for part in parts if part.matches}


def _beats_the_whole(split: Split, whole: LinkResult) -> bool:
    phrase, parts = split
    if _differ_in_cues(parts):
        return all(map(_is_linked, parts))
    if _needs_names(phrase, parts):
        are_names = all(score(part) == 1 for part in parts) and len(_concepts(parts)) > 1
        return are_names and _whole_score(whole) + SPLIT_MARGIN < 1
    linked = [part for part in parts if _is_linked(part)]
    weakest = min(map(score, linked), default=0)
    if len(linked) < len(parts):
        return weakest == 1 and _whole_score(whole) + SPLIT_MARGIN < 1
    # The whole of "hepatitis B and C" scores well, but only as hepatitis B.
    covers_one_part = any(score(part) == 1 and _concepts([part]) == _concepts([whole]) for part in parts)
    needed = GOOD_PART if covers_one_part else min(1, _whole_score(whole) + SPLIT_MARGIN)
    return len(_concepts(parts)) > 1 and weakest >= needed


def _joined(split: Split, whole: LinkResult, top: int) -> LinkResult:
    """One result for the pieces that found a concept. It names the others, and is then never matched."""
    linked = filter(_is_linked, split.pieces)
    parts = list({(piece.matches[0].concept_id, *piece.flags): piece for piece in linked}.values())
    if not parts or (len(parts) == 1 and score(parts[0]) <= _whole_score(whole)):
        return whole
    result = parts[0] if len(parts) == 1 else _composite(split.phrase, parts, top)
    if result.parts:
        result.whole = whole.matches
    has_rival = _whole_score(whole) > RIVAL_AS_A_WHOLE and not _concepts([whole]) <= _concepts(parts)
    if left_out := [piece.phrase for piece in split.pieces if not _is_linked(piece)]:
        result.reason = "; ".join(filter(None, (result.reason, f"not linked: {', '.join(left_out)}")))
        result.status = "uncertain"
    elif result.parts and result.status == "matched" and has_rival:
        doubt(result, f"{result.reason}, or else {whole.matches[0].concept_id} as a whole")
    return result


def _composite(phrase: str, parts: list[LinkResult], top: int) -> LinkResult:
    matches: dict[str, Match] = {}
    for rank in zip_longest(*(part.matches for part in parts)):
        for match in filter(None, rank):
            if len(matches) < top:
                matches.setdefault(match.concept_id, match)
    return LinkResult(
        phrase,
        min((part.status for part in parts), key=WORST_FIRST.index),
        matches=sorted(matches.values(), key=lambda match: -match.score),
        confidence=min(part.confidence or 0 for part in parts),
        reason=f"a composite of {len(parts)} parts",
        unknown_words=list(dict.fromkeys(word for part in parts for word in part.unknown_words)),
        parts=parts,
        **shared_fields(parts),
    )
