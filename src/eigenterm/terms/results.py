"""What linking returns."""

from dataclasses import dataclass, field, replace
from itertools import islice
from operator import attrgetter
from typing import Any, Literal

from eigenterm.text.assertion.flags import FIELDS, Assertion

Status = Literal["matched", "uncertain", "ambiguous", "no_match"]
CURATOR = "curator"  # the source of a match on an alias
LIST_EXAMPLE = "composite example"  # the source of a match on an example that lists several concepts


@dataclass(slots=True)
class Match:
    concept_id: str
    name: str
    score: float  # 1 for one of the concept's names; the cosine under LSI
    matched_name: str
    source: str  # the vocabulary of the matched name, and its code there
    code: str
    semantic_types: tuple[str, ...]
    imaginary: float | None = None  # complex LSI: above 0 hints that the concept is the broader
    target_codes: list[str] | None = None
    explanation: dict[str, float] | None = None
    # Of an OMOP concept
    domain: str | None = None
    concept_class: str | None = None
    vocabulary: str | None = None
    concept_code: str | None = None
    # Of a classification's code
    assignable: bool | None = None
    path: list[str] | None = None  # the id and name of each parent, from the top down
    excludes: list[str] | None = None

    def as_dict(self) -> dict[str, Any]:
        fields = zip(self.__slots__, _match_fields(self), strict=False)
        values = {name: value for name, value in fields if value is not None}
        values["semantic_types"] = list(self.semantic_types)
        return values


_match_fields = attrgetter(*Match.__slots__)


@dataclass(slots=True)
class LinkResult(Assertion):
    phrase: str
    status: Status
    edition: str = ""
    matches: list[Match] = field(default_factory=list)
    confidence: float | None = None  # the estimated chance that the first match is right
    reason: str = ""  # why the status is not "matched", or how the phrase was read
    unknown_words: list[str] = field(default_factory=list)
    parts: list["LinkResult"] = field(default_factory=list)
    whole: list[Match] = field(default_factory=list)  # of a composite: those for the phrase as one concept
    read_as: str = ""  # the text that was searched for: abbreviations written out, cues removed

    @property
    def best(self) -> Match | None:
        return self.matches[0] if self.matches else None

    def as_dict(self) -> dict[str, Any]:
        """The object that `link --format jsonl` prints. Only a composite has `parts` and `whole`."""
        values = {name: getattr(self, name) for name in self.__slots__} | self.assertion_fields()
        values["matches"] = [match.as_dict() for match in self.matches]
        values["parts"] = [part.as_dict() for part in self.parts]
        values["whole"] = [match.as_dict() for match in self.whole]
        if not self.parts:
            del values["parts"], values["whole"]
        if self.read_as in ("", self.phrase):
            del values["read_as"]
        return values


class ResultBatch(list[LinkResult]):
    """Helper processes send many results. As columns, they pickle several times as fast."""

    def __reduce__(self) -> tuple:
        matches = [match for result in self for match in result.matches]
        match_columns = [list(map(attrgetter(name), matches)) for name in Match.__slots__]
        columns = {name: list(map(attrgetter(name), self)) for name in LinkResult.__match_args__}
        columns["matches"] = list(map(len, columns["matches"]))
        assertions = enumerate(map(attrgetter(*FIELDS), self))  # they take keywords only, and are seldom set
        asserted = {at: dict(zip(FIELDS, own, strict=True)) for at, own in assertions if any(own)}
        return _from_columns, (columns, match_columns, asserted)


def _from_columns(columns: dict[str, list], match_columns: list[list], asserted: dict) -> list[LinkResult]:
    matches = map(Match, *match_columns)
    columns["matches"] = [list(islice(matches, count)) for count in columns["matches"]]
    results = list(map(LinkResult, *columns.values()))
    for at, fields in asserted.items():
        results[at] = replace(results[at], **fields)
    return results


@dataclass(frozen=True)
class Note:
    concept_id: str  # where the classification prints it
    kind: str  # Excludes1, Excludes2, Code first, Use additional code, Code also or Includes
    text: str


@dataclass(frozen=True)
class Concept:
    concept_id: str
    name: str
    semantic_types: list[str]
    names: list[str]
    codes: dict[str, list[str]]  # by source vocabulary
    parents: list[tuple[str, str]]  # each an id and a name
    children: list[tuple[str, str]]
    path: list[tuple[str, str]] = field(default_factory=list)  # from the top down to a parent
    notes: list[Note] = field(default_factory=list)  # its own, then those of the concepts above it
    domain: str | None = None
    concept_class: str | None = None
    vocabulary: str | None = None
    concept_code: str | None = None
    assignable: bool | None = None  # None where the vocabulary does not say
