"""What to suggest for a project's rows: the linker's answers, as the project's decisions have taught it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from threading import Lock
from typing import NamedTuple

from eigenterm.store import mapping_store
from eigenterm.store.mapping_records import RowLinks, SourceRow, Target, same_phrase_key, target_words
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.mapping.teaching import Answer, Lesson, Ranked, Teacher, answer_of
from eigenterm.terms.results import CURATOR, LinkResult, Status
from eigenterm.text.assertion.scopes import assertions
from eigenterm.text.coordination import conjuncts, entries

CANDIDATES = 9  # one for each digit key
ROWS_AT_ONCE = 2048


class Candidate(NamedTuple):
    target: Target
    score: float | None = None  # the linker's, if it found the concept
    note: str = ""


@dataclass(frozen=True)
class Suggestion:
    result: LinkResult  # the linker's own
    status: Status
    reason: str
    targets: tuple[Target, ...]
    taught: Sequence[Candidate] = ()  # the concepts of other rows' decisions, the best first

    @property
    def links(self) -> RowLinks:
        linked_ids = "|".join(answer_of(self.result))
        return RowLinks(
            _read_as(self.result), linked_ids, self.result.status, self.status, target_words(self.targets)
        )

    def candidates(self) -> list[Candidate]:
        """The suggested concepts first."""
        found = candidates_of(self.result)
        scores = {each.target.concept_id: each.score for each in found}
        taught = [each._replace(score=scores.get(each.target.concept_id)) for each in self.taught]
        by_id: dict[str, Candidate] = {}
        for candidate in (*taught[:3], *found):
            by_id.setdefault(candidate.target.concept_id, candidate)
        suggested = [by_id.pop(target.concept_id, Candidate(target)) for target in self.targets]
        own_first = sorted(
            by_id.values(), key=lambda each: each.target.concept_id not in answer_of(self.result)
        )
        return [*suggested, *own_first][: max(CANDIDATES, len(suggested))]

    def assertions_for(self, concept_id: str) -> tuple[str, ...]:
        """What the phrase says of a concept: in a list, what its own part says."""
        for part in self.result.parts:
            if any(match.concept_id == concept_id for match in part.matches):
                return tuple(part.flags)
        return tuple(self.result.flags)


def candidates_of(result: LinkResult) -> list[Candidate]:
    """Those of a list's parts come in turn: each part's best and the whole's, then each one's second."""
    ranked = []
    for part in result.parts or [result]:
        for rank, match in enumerate(part.matches):
            notes = [f"for “{part.phrase}”"] if result.parts else []
            if match.source == CURATOR:
                notes.append("an alias")
            elif match.matched_name.casefold() != match.name.casefold():
                notes.append(f"as “{match.matched_name}”")
            target = Target(match.concept_id, match.name, assertions=tuple(part.flags))
            ranked.append((rank, Candidate(target, match.score, ", ".join(notes))))
    for rank, match in enumerate(result.whole):
        target = Target(match.concept_id, match.name, assertions=tuple(result.flags))
        ranked.append((rank, Candidate(target, match.score, "for the whole phrase")))
    return [candidate for _, candidate in sorted(ranked, key=lambda entry: entry[0])]


def unaided(result: LinkResult) -> Suggestion:
    """The linker's answer, before any lesson."""
    targets = (
        Target(part.best.concept_id, part.best.name, assertions=tuple(part.flags))
        for part in result.parts or [result]
        if part.best
    )
    return Suggestion(result, result.status, result.reason, tuple(dict.fromkeys(targets)))


def unaided_answers(
    linker: Linker, rows: Iterable[SourceRow]
) -> Iterator[tuple[tuple[str, str], Suggestion]]:
    """Each distinct phrase and context, with its answer."""
    distinct = {(row.phrase, row.context): row for row in rows}
    return zip(distinct, map(unaided, _link_rows(linker, list(distinct.values()))), strict=True)


def _link_rows(linker: Linker, rows: Sequence[SourceRow]) -> Iterator[LinkResult]:
    return linker.stream([row.phrase for row in rows], [row.context for row in rows], CANDIDATES)


def _read_as(result: LinkResult) -> str:
    return same_phrase_key(result.read_as or result.phrase)


class Suggester:
    """It may be kept and shared between threads: each call first learns what was decided since the last."""

    def __init__(self, project_id: int) -> None:
        self._project_id = project_id
        self._teacher, self._log_id, self._update_id = Teacher(), 0, 0
        self._lock = Lock()

    def suggest(self, linker: Linker, rows: Sequence[SourceRow]) -> Iterator[Suggestion]:
        linked = _link_rows(linker, rows)  # as one stream, so that other cores link while this one teaches
        for start in range(0, len(rows), ROWS_AT_ONCE):
            batch, results = rows[start : start + ROWS_AT_ONCE], list(islice(linked, ROWS_AT_ONCE))
            with self._lock:
                self._catch_up()
                suggestions = self._taught(linker, batch, results)
                self._teach_lists(linker, batch, suggestions)
            yield from suggestions

    def _teach_lists(self, linker: Linker, rows: Sequence[SourceRow], suggestions: list[Suggestion]) -> None:
        """Once "diabetis" is decided in a row of its own, "diabetis and astma" is read piece by piece."""
        lists = {}
        for at, row in enumerate(rows):
            if self._teacher.knows(same_phrase_key(row.phrase)) or _is_named(suggestions[at].result):
                continue
            texts = [row.phrase[start:end] for start, end in _piece_places(row.phrase)]
            if any(self._teacher.knows(same_phrase_key(text)) for text in texts):
                lists[at] = [SourceRow("", text, row.context) for text in texts]
        every_piece = [piece for pieces in lists.values() for piece in pieces]
        found = iter(self._taught(linker, every_piece, list(_link_rows(linker, every_piece))))
        for at, pieces in lists.items():
            suggestions[at] = _from_pieces(suggestions[at], [next(found) for _ in pieces])

    def _catch_up(self) -> None:
        with mapping_store.opened(self._project_id) as tables:
            if (update_id := tables.last_update_id()) != self._update_id:  # every row was linked again
                self._teacher, self._log_id, self._update_id = Teacher(), 0, update_id
            self._log_id, changed = tables.changed_since(self._log_id)
        for row_id, phrase, key, read_as, linked_ids, status, concept_ids, decision_id in changed:
            lesson = None
            if concept_ids is not None:
                linked, answer = _answer(linked_ids), _answer(concept_ids)
                lesson = Lesson(phrase, key, read_as, linked, status == "matched", answer, decision_id)
            self._teacher.learn(row_id, lesson)

    def _taught(
        self, linker: Linker, rows: Sequence[SourceRow], results: list[LinkResult]
    ) -> list[Suggestion]:
        same = [
            self._teacher.for_same_phrase(same_phrase_key(each.phrase), _read_as(each)) for each in results
        ]
        # A name of one concept, or an alias, yields only to a decision on the very phrase.
        open_places = [at for at, result in enumerate(results) if not same[at] and not _is_named(result)]
        ranked = dict(zip(open_places, self._teacher.rank([results[at] for at in open_places]), strict=True))
        for at, lessons in enumerate(same):
            ranked.setdefault(at, [Ranked(lesson.answer, lesson) for lesson in lessons])
        cited = {
            each.lesson.decision_id for own in ranked.values() for each in own[:CANDIDATES] if each.lesson
        }
        with mapping_store.opened(self._project_id) as tables:
            lessons_targets = _LessonTargets(linker, tables.targets_of(cited))
        return [
            _for_same_phrase(row, result, same[at], lessons_targets)
            if same[at]
            else _for_new_phrase(result, ranked[at][:CANDIDATES], lessons_targets)
            for at, (row, result) in enumerate(zip(rows, results, strict=True))
        ]


class _LessonTargets:
    def __init__(self, linker: Linker, by_decision: dict[int, tuple[Target, ...]]) -> None:
        self._by_decision, self._rules = by_decision, linker.rules()
        ids = {target.concept_id for targets in by_decision.values() for target in targets}
        self._rows = {id: linker.concepts.row(id) for id in ids}

    def usable(self, lesson: Lesson, result: LinkResult) -> tuple[Target, ...] | None:
        """None if the edition lacks one of the lesson's concepts, or it is vetoed for this phrase."""
        targets = self._by_decision.get(lesson.decision_id)
        barred = {None, *self._rules.vetoed(result.phrase), *self._rules.vetoed(result.read_as)}
        if targets is None or any(self._rows[target.concept_id] in barred for target in targets):
            return None
        return targets


def _for_same_phrase(
    row: SourceRow, result: LinkResult, lessons: list[Lesson], known: _LessonTargets
) -> Suggestion:
    answers = [targets for lesson in lessons if (targets := known.usable(lesson, result)) is not None]
    if not answers:
        return unaided(result)
    taught = [
        Candidate(target, note=f"approved for “{row.phrase}”") for targets in answers for target in targets
    ]
    if not answers[0]:
        return Suggestion(result, "no_match", "another row with this phrase has no concept", (), taught)
    if len(answers) > 1:
        return Suggestion(
            result, "ambiguous", "rows with this phrase were decided differently", answers[0], taught
        )
    if row.context and (lessons[0].is_correction or result.status != "matched"):
        return Suggestion(
            result, "uncertain", "approved for this phrase in another context", answers[0], taught
        )
    return Suggestion(result, "matched", "approved for this phrase in another row", answers[0], taught)


def _for_new_phrase(result: LinkResult, ranked: list[Ranked], known: _LessonTargets) -> Suggestion:
    own = unaided(result)
    options: list[list[Candidate]] = []
    for answer, lesson in ranked:
        if lesson is None and not options:  # of the linker's own answers, only a leading one matters
            found = [each for each in candidates_of(result) if each.target.concept_id in answer]
            options.append([each._replace(note="") for each in found[: len(answer)]])
        elif lesson and (targets := known.usable(lesson, result)):
            note = f"approved for “{lesson.phrase}”"
            stated = (target._replace(assertions=own.assertions_for(target.concept_id)) for target in targets)
            options.append([Candidate(target, note=note) for target in stated])
    taught = [candidate for option in options for candidate in option if candidate.note]
    targets = tuple(candidate.target for candidate in options[0]) if options else own.targets
    if {target.concept_id for target in targets} == set(answer_of(result)):
        return Suggestion(result, own.status, own.reason, own.targets, taught)
    reason = options[0][0].note or "reviewers have turned down the linker's first answer in other rows"
    return Suggestion(result, "uncertain", reason, targets, taught)


def _piece_places(phrase: str) -> list[tuple[int, int]]:
    return entries(phrase) or conjuncts(phrase)


def _from_pieces(whole: Suggestion, pieces: list[Suggestion]) -> Suggestion:
    """Where lessons change nothing, the linker's own reading stands: it knows of words that pieces share."""
    if not all(piece.targets for piece in pieces):
        return whole
    known = {target.concept_id for target in whole.targets}
    if all(target.concept_id in known for piece in pieces if piece.taught for target in piece.targets):
        return whole
    phrase = whole.result.phrase
    # In "no cough or wheeze", the first piece's cue holds for the second too.
    shared = assertions(phrase, [(end - 1, end) for _, end in _piece_places(phrase)])
    targets = {
        target.concept_id: target._replace(assertions=target.assertions or tuple(assertion.flags))
        for piece, assertion in zip(pieces, shared, strict=True)
        for target in piece.targets
    }
    taught = [candidate for piece in pieces for candidate in piece.taught]
    return Suggestion(
        whole.result, "uncertain", "a part was approved in another row", tuple(targets.values()), taught
    )


def _is_named(result: LinkResult) -> bool:
    return result.status == "matched" and not result.parts and result.matches[0].score == 1


def _answer(joined_ids: str) -> Answer:
    return tuple(sorted(set(joined_ids.split("|")))) if joined_ids else ()
