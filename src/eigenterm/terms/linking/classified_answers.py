"""Second thoughts about a classification's answer, once the whole phrase has been read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from eigenterm.terms.classification import history
from eigenterm.terms.classification.rules import Barred, Classification
from eigenterm.terms.classification.statements import statement, stems
from eigenterm.terms.linking.classified_search import doubt
from eigenterm.terms.method import Query, list_matches, score
from eigenterm.terms.results import CURATOR, LinkResult, Match

Search = Callable[[Sequence[Query], np.ndarray | None], list[LinkResult]]  # among the concepts of a mask

PART_WORTH, PER_SHARE_OF_WORDS = 0.65, 0.25  # what a part's score counts for, against the whole phrase's
MOST_PARTS = 5
GOOD_HISTORY = 0.65  # the score from which a history code's name counts as being about the finding
_OF_ANY_HISTORY = stems("personal family history status post presence old")
_CODE = re.compile(r"\s*[A-Z]\d\d(?:\.?\d[\dA-Z]{0,3}|\.[\dA-Z]{0,4})?\s*", re.IGNORECASE)
_SCREENING = re.compile(r"\bscreen", re.IGNORECASE)
_REMARK = re.compile(r"\([^()]*\)")
_BREAK = re.compile(r"[,;:]\s| - | / |\s(?=(?:due to|secondary to|from|with|without)\s)", re.IGNORECASE)
_SUBORDINATE = re.compile(r"(?:due to|secondary to|from|with|without|after|following|in|on)\s", re.IGNORECASE)


class Revision:
    def __init__(
        self, classification: Classification, search: Search, top: int, allowed: np.ndarray | None
    ) -> None:
        self._classification, self._search, self._top, self._allowed = classification, search, top, allowed

    def revise(self, queries: Sequence[Query], results: list[LinkResult]) -> None:
        for at, (query, result) in enumerate(zip(queries, results, strict=True)):
            if result.parts and (single := self._as_one_code(query, result.parts)):
                results[at] = single
        open_to_change = [
            (query._replace(text=part.phrase), part)
            for query, result in zip(queries, results, strict=True)
            for part in result.parts or [result]
            if not (part.best and part.best.source == CURATOR)
        ]
        self._try_main_parts([(query, result) for query, result in open_to_change if _fits_loosely(result)])
        for of_relative in (False, True):
            histories = (pair for pair in open_to_change if history.is_history(pair[1]))
            self._code_histories(
                [pair for pair in histories if pair[1].other_person == of_relative], of_relative
            )
        self._code_screenings([pair for pair in open_to_change if pair[1].hypothetical])
        for query, result in zip(queries, results, strict=True):
            if result.parts:
                _sum_up(result, self._top)
            elif _CODE.fullmatch(query.text) and score(result) < 1:
                result.status, result.matches, result.confidence = "no_match", [], None
                result.reason, result.phrase = "the edition has no such code", query.text

    def _as_one_code(self, query: Query, parts: list[LinkResult]) -> LinkResult | None:
        """A list may only narrow one condition down, or have a code for the combination."""
        first, phrase = parts[0], " with ".join(part.phrase for part in parts)
        if not first.best or any(part.flags != first.flags for part in parts):
            return None
        if _is_narrowing(parts):
            return parts[-1]
        combined = self._completed(first.best, first.phrase, query._replace(text=phrase))
        if (
            combined.concept_id == first.best.concept_id
            or not statement(phrase).said <= statement(f"{first.phrase}, {combined.name}").mentioned
        ):
            return None
        result = replace(first, phrase=phrase, matches=[])
        self._put_first(result, combined)
        doubt(result, "one code covers the combination")
        return result

    def _try_main_parts(self, pairs: list[tuple[Query, LinkResult]]) -> None:
        """No code says all of "hyperkalemia, moderate, due to renal disease". Its main part is coded."""
        parts = [_main_parts(query.text) for query, _ in pairs]
        asked = [
            query._replace(text=part) for (query, _), own in zip(pairs, parts, strict=True) for part in own
        ]
        answers = iter(self._search(asked, self._allowed))
        for (query, result), own in zip(pairs, parts, strict=True):
            found = [(part, answer.best) for part in own if (answer := next(answers)).best]
            options = [self._for_whole(match, part, query) for part, match in found]
            best = max(options, key=lambda match: match.score, default=None)
            if best and best.score > score(result):
                self._put_first(result, best)
                result.status, result.reason, result.confidence = "uncertain", "", min(best.score, 0.5)
                doubt(result, "only a part of the phrase is coded")

    def _for_whole(self, match: Match, part: str, query: Query) -> Match:
        """The rest of the phrase may still tell a side or a complication."""
        share = len(statement(part).mentioned) / max(len(statement(query.text).mentioned), 1)
        worth = round(match.score * (PART_WORTH + PER_SHARE_OF_WORDS * min(share, 1)), 4)
        return self._completed(replace(match, score=worth), part, query)

    def _completed(self, match: Match, name: str, query: Query, is_exact: bool = False) -> Match:
        barred = Barred(query.vetoed, self._allowed)
        choice = self._classification.choose(match.concept_id, name, query.text, is_exact, barred)
        if choice is None:
            return match
        concept_id = self._classification.id_of(choice.code.row)
        return replace(match, concept_id=concept_id, name=choice.code.title, code=concept_id)

    def _code_histories(self, pairs: list[tuple[Query, LinkResult]], of_relative: bool) -> None:
        if not pairs:
            return
        codes = self._classification.history[of_relative]
        allowed = codes.mask if self._allowed is None else codes.mask & self._allowed
        wordings = [self._history_wordings(query.text, result, of_relative) for query, result in pairs]
        asked = [
            query._replace(text=text) for (query, _), own in zip(pairs, wordings, strict=True) for text in own
        ]
        answers = iter(self._search(asked, allowed))
        for (query, result), own in zip(pairs, wordings, strict=True):
            about = [answer for _ in own if _is_about(answer := next(answers), query.text)]
            self._code_history(query, result, max(about, key=score, default=None), codes, allowed)

    def _history_wordings(self, text: str, result: LinkResult, of_relative: bool) -> list[str]:
        """The finding's title helps too: a former smoker has a personal history of nicotine dependence."""
        by_title = history.wordings(result.best.name.partition(",")[0], of_relative) if result.best else []
        return [*history.wordings(text, of_relative), *by_title[:1]]

    def _code_history(
        self,
        query: Query,
        result: LinkResult,
        named: LinkResult | None,
        codes: history.HistoryCodes,
        allowed: np.ndarray,
    ) -> None:
        """By an exact name; else by a narrow code that covers the finding; a near name; or a broad code."""
        finding = self._classification.code(result.best.concept_id) if result.best else None
        if finding and codes.mask[finding.row] and (not named or score(named) <= score(result)):
            return
        cover = codes.covering(finding.key) if finding else None
        cover = cover if cover and allowed[cover.row] else None
        is_narrow = cover is not None and cover.width <= history.NARROW
        if named and (score(named) == 1 or not is_narrow):
            self._put_first(result, named.matches[0])
            if query.text in named.phrase:  # and not by way of a finding that may be in doubt
                result.status, result.reason, result.confidence = named.status, named.reason, named.confidence
        elif cover:
            present = result.matches[0]
            above = replace(present, concept_id=self._classification.id_of(cover.row))
            self._put_first(result, self._completed(above, "", query, is_exact=True))
            if not is_narrow:
                advice = "" if result.other_person else f"; if it is still present, use {present.concept_id}"
                doubt(result, f"a broad code for a history{advice}")
        elif finding:
            doubt(result, "no code is for a history of it")

    def _code_screenings(self, pairs: list[tuple[Query, LinkResult]]) -> None:
        """A screening has a code of its own. Any other risk or precaution must not pass for the disease."""
        for query, result in pairs:
            if not result.best or result.best.concept_id.startswith("Z"):  # the chapter for such things
                continue
            if _SCREENING.search(" ".join(result.cues)):
                findings = (query.text, result.best.name.partition(",")[0])
                asked = [query._replace(text=f"encounter for screening for {each}") for each in findings]
                named = max(self._search(asked, self._allowed), key=score)
                if named.best and named.best.score >= GOOD_HISTORY and _SCREENING.search(named.best.name):
                    self._put_first(result, named.best)
                    if named.best.score < 1:
                        doubt(result, "the nearest code for a screening")
                    continue
            doubt(result, "the code is for a patient who has the condition")

    def _put_first(self, result: LinkResult, match: Match) -> None:
        list_matches(result, [match, *result.matches], self._top)


def _fits_loosely(result: LinkResult) -> bool:
    """Whether the code leaves words out, or is another disease's: "agitation, mild" is not mild dementia."""
    if not result.best:
        return True
    said, named = statement(result.phrase).said, statement(result.best.matched_name)
    opening = statement(_BREAK.split(result.phrase)[0]).said
    is_only_complication = bool(opening) and opening <= named.complications and not named.said <= said
    coded = statement(result.best.name).mentioned | named.mentioned
    return result.best.score < 1 and (is_only_complication or not said <= coded)


def _main_parts(phrase: str) -> list[str]:
    """The phrase without its remarks; its opening; and each later part, alone and with the opening."""
    head, *others = pieces = [piece.strip() for piece in _BREAK.split(_REMARK.sub("", phrase))][:MOST_PARTS]
    parts = [" ".join(pieces), head, *(f"{head} {other}" for other in others)]
    # One word only qualifies the opening: the "ulcer" of "upper GI bleeding, ulcer" is not the skin's.
    parts += [other for other in others if not _SUBORDINATE.match(other) and len(statement(other).said) > 1]
    return [part for part in dict.fromkeys(parts) if part and part != phrase]


def _is_about(answer: LinkResult, finding: str) -> bool:
    """Whether a history code's name has all of the finding's words, or has only words of the finding's."""
    if not answer.best or answer.best.score < GOOD_HISTORY:
        return False
    named, said = statement(answer.best.matched_name).said - _OF_ANY_HISTORY, statement(finding).said
    return answer.best.score == 1 or said <= named or (bool(named) and named <= said)


def _is_narrowing(parts: list[LinkResult]) -> bool:
    """Whether a list only names one condition ever more closely: "anemia, iron deficiency anemia"."""
    return all(
        statement(wider.phrase).said < statement(closer.phrase).said for wider, closer in pairwise(parts)
    )


def _sum_up(composite: LinkResult, top: int) -> None:
    """A composite lists its parts' first matches first, and is no surer than they are."""
    firsts = {part.best.concept_id: part.best for part in composite.parts if part.best}
    others = [match for match in composite.matches if match.concept_id not in firsts]
    composite.matches = [*sorted(firsts.values(), key=lambda match: -match.score), *others][:top]
    if composite.status == "matched" and any(part.status != "matched" for part in composite.parts):
        composite.status = "uncertain"
