"""Curators' decisions as they bear on one edition: checking them, applying them, and their table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.store import curation as stored
from eigenterm.store.catalog import DEFAULT_EXPERIMENT, Build, experiments, open_edition
from eigenterm.store.curation import ACTIONS, Action, PhraseDecision, Recorded
from eigenterm.store.families import default_family
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.method import LONGEST_PHRASE, Query
from eigenterm.terms.results import CURATOR, LinkResult
from eigenterm.text.abbreviations import expand, long_forms
from eigenterm.text.assertion.phrases import without_cues
from eigenterm.text.normal import phrase_key
from eigenterm.text.same_phrase import PhraseMap

# The statuses, in Usagi's files and in a mapping project's table, of rows that nobody has approved.
NOT_APPROVED = frozenset({
    "unchecked", "auto_mapped", "auto_mapped_to_1", "invalid_target", "flagged", "ignored",
    "unreviewed", "no_concept",
})  # fmt: skip


class Alias(NamedTuple):
    concept: int  # its row
    phrase: str


class Imported(NamedTuple):
    stored: int
    orphaned: int  # of those stored: the edition lacks their concept
    not_approved: int  # rows left out, like the next two
    several_concepts: int
    repeats: int


class Rules:
    """Decisions resolved to an edition's concepts. They follow merges, and lapse with their concept."""

    def __init__(self, decisions: Sequence[PhraseDecision], concepts: Concepts) -> None:
        self._concepts = concepts
        self.decisions = decisions
        self.aliases: PhraseMap[Alias] = PhraseMap()
        self._vetoes: PhraseMap[int] = PhraseMap()
        self.names: dict[str, str] = {}
        # A preferred name also links to its concept, unless an alias says otherwise.
        for action, phrase, concept_id, _, _ in sorted(decisions, key=lambda each: each.action != "prefer"):
            row = concepts.row(concept_id)
            if row is None:
                continue
            if action == "veto":
                self._vetoes.add(phrase, row)
                continue
            self.aliases.add(phrase, Alias(row, phrase))
            if action == "prefer":
                self.names[concepts.table["concept_id"][row].as_py()] = phrase

    def alias_of(self, phrase: str) -> Alias | None:
        return next(reversed(self.aliases.find(phrase)), None)

    def vetoed(self, phrase: str) -> frozenset[int]:
        """Concept rows."""
        return frozenset(self._vetoes.find(phrase))

    def with_vetoes(self, queries: Sequence[Query]) -> Sequence[Query]:
        if not self._vetoes:
            return queries
        return [query._replace(vetoed=query.vetoed | self.vetoed(query.text)) for query in queries]

    def apply_alias(
        self, result: LinkResult, vetoed: frozenset[int], top: int, allowed: np.ndarray | None
    ) -> None:
        """Put first the concept that a curator gave to the result's phrase, if there is one."""
        alias = self.alias_of(result.phrase)
        if alias is None or alias.concept in vetoed or (allowed is not None and not allowed[alias.concept]):
            return
        (match,) = self._concepts.matches(np.array([alias.concept]), [1.0])
        match.matched_name, match.source, match.code = alias.phrase, CURATOR, match.concept_id
        others = [other for other in result.matches if other.concept_id != match.concept_id]
        result.matches = [match, *others][:top]
        result.status, result.confidence, result.unknown_words = "matched", 1.0, []
        result.reason = "a curator's decision"


class LiveRules:
    """A family's rules, read again whenever its decisions have changed. With no family there are none."""

    def __init__(self, family: str | None, concepts: Concepts) -> None:
        self._family = family
        self._concepts = concepts
        self._latest: tuple[tuple[int, ...], Rules] = (0, 0), Rules([], concepts)

    def current(self) -> Rules:
        if self._family and (revision := stored.revision(self._family)) != self._latest[0]:
            self._latest = revision, Rules(stored.decisions(self._family), self._concepts)
        return self._latest[1]


class Curator:
    """Records decisions for an edition's family, after checking them against the edition."""

    def __init__(self, build: Build) -> None:
        self.edition = build.name
        self.family = build.family or build.name
        self._concepts = build.open(Concepts)

    def decide(self, action: Action, phrase: str, concept_id: str, note: str = "") -> Recorded:
        decision = PhraseDecision(action, phrase.strip(), concept_id.strip(), note)
        if problem := _problem(decision):
            raise UserError(f"The decision {problem}.")
        if self._concepts.row(decision.concept_id) is None:
            hits = self._concepts.find_code(decision.concept_id)
            if len(hits) != 1:
                raise UserError(f"The edition {self.edition} has no concept {decision.concept_id}.")
            decision = decision._replace(
                concept_id=self._concepts.table["concept_id"][hits[0].concept].as_py()
            )
        return stored.record(self.family, [decision])[0]

    def withdraw(self, phrase: str, concept_id: str | None = None, action: Action | None = None) -> int:
        count = stored.withdraw(self.family, phrase, concept_id, action)
        if not count:
            raise UserError(f"The family {self.family} has no such decision. See `eigenterm curate list`.")
        return count

    def rows(self, search: str = "") -> list[dict[str, Any]]:
        """The decisions in force. `state` is active, moved (its concept was merged) or orphaned."""
        return list(self.rows_by_id(search).values())

    def rows_by_id(self, search: str = "") -> dict[int, dict[str, Any]]:
        """Those that hold every word of the search, in any column."""
        rows, wanted = {}, search.casefold().split()
        for id, decision in stored.decisions_by_id(self.family).items():
            row = self._concepts.row(decision.concept_id)
            current_id, name = (
                None if row is None else self._concepts.table[column][row].as_py()
                for column in ("concept_id", "name")
            )
            state = "orphaned" if row is None else "active" if current_id == decision.concept_id else "moved"
            text = " ".join((*decision, state, name or "")).casefold()
            if all(word in text for word in wanted):
                rows[id] = {**decision._asdict(), "state": state, "current_id": current_id, "name": name}
        return rows

    def import_table(self, source: Path, sheet: str | None = None) -> Imported:
        """A bad row stops the whole import. An alias needs an approved row, and a phrase with one concept."""
        from eigenterm.files.tables import Column, read_table
        from eigenterm.sources.phrases import CONCEPT_IDS, PHRASE

        optional = {"action": "action|decision", "note": "note|comment", "decided_at": "decided_at"}
        optional["status"] = "mapping status|mapping state|state"
        columns = {name: Column((accepted,), required=False) for name, accepted in optional.items()}
        columns |= {"phrase": Column(("phrase", "alias", *PHRASE.accepted[1:3])), "concept_id": CONCEPT_IDS}
        table = read_table(source, columns, sheet, option("sheet"))
        decisions, not_approved = [], 0
        for line, record in table.records():
            status = record.pop("status", "").lower()
            if status in NOT_APPROVED or (status and record["concept_id"] == "0"):
                not_approved += 1
                continue
            action = record.pop("action", "alias").lower()
            decision = PhraseDecision(cast(Action, "prefer" if action == "preferred" else action), **record)
            if problem := _problem(decision):
                raise UserError(f"Line {line:,} of {table.label} {problem}. Nothing was imported.")
            decisions.append(decision)
        meanings: PhraseMap[str] = PhraseMap()
        for decision in decisions:
            if decision.action == "alias":
                meanings.add(decision.phrase, decision.concept_id)
        clear = [
            each for each in decisions if each.action != "alias" or len(set(meanings.find(each.phrase))) == 1
        ]
        ids = {recorded.id for recorded in stored.record(self.family, clear)}
        kept = [decision for id, decision in stored.decisions_by_id(self.family).items() if id in ids]
        orphaned = sum(self._concepts.row(decision.concept_id) is None for decision in kept)
        return Imported(
            len(kept), orphaned, not_approved, len(decisions) - len(clear), len(clear) - len(kept)
        )


def finding_in(phrase: str, is_asserted: bool, context: str = "") -> str:
    """What a decision on a phrase is about: "pnumonia" in "no pnumonia", or what its context spells out."""
    written_out = expand(phrase, long_forms(context)) if context else phrase
    return (without_cues(written_out)[0] if is_asserted else written_out).strip()


def load_curator(edition: str | None = None) -> Curator:
    """The curator of an edition's family; by default, of the default family."""
    if edition is None and (family := default_family()):
        edition = family.current
    # Any experiment will do, where there is no `default`.
    built = experiments("edition", edition) if edition else []
    return Curator(open_edition(edition, built[0] if built and DEFAULT_EXPERIMENT not in built else None))


def _problem(decision: PhraseDecision) -> str | None:
    if decision.action not in ACTIONS:
        return "has an action other than alias, prefer or veto"
    if len(decision.phrase) > LONGEST_PHRASE:
        return f"has a phrase of over {LONGEST_PHRASE:,} characters"
    if not phrase_key(decision.phrase):
        return "has no word in its phrase"
    if not decision.concept_id or "|" in decision.concept_id:
        return "needs exactly one concept_id"
    return None
