"""A name under a span's key, and what can be told about it without the span."""

from enum import IntEnum
from typing import NamedTuple

from eigenterm.terms.index.lookup import IndexedName

LONGEST_ACRONYM = 8
SHORTEST_WORD_IN_CAPITALS = 5
# Semantic types under which the UMLS files everyday words: "new", "left", "time", "report", "person".
VAGUE_TYPES = frozenset({
    "T041", "T051", "T052", "T054", "T055", "T056", "T057", "T064", "T065", "T066", "T067", "T068", "T070",
    "T071", "T072", "T073", "T077", "T078", "T079", "T080", "T081", "T082", "T083", "T089", "T090", "T091",
    "T092", "T093", "T094", "T095", "T096", "T097", "T098", "T099", "T100", "T101", "T102", "T169", "T170",
    "T171", "T185",
})  # fmt: skip


class MatchKind(IntEnum):
    SAME_WORDS = 0  # in any order, case, number or spelling convention
    RUN_TOGETHER = 1  # "thrombo-embolism"
    FORM = 2  # "hypotensive" for "hypotension"
    SPELLING = 3
    BROADER = 4  # "hepatic dysfunction" for "hepatic disease"
    SYNONYM = 5  # "renal" for "kidney"
    WRITTEN_OUT = 6  # "hip fx" for "hip fracture"
    LISTED = 7  # a curator's alias, or shorthand


class NameCandidate(NamedTuple):
    name: IndexedName
    preferred_name: str
    type_ids: list[str]
    is_qualified: bool  # its concept's preferred name has a qualifier
    kind: int
    strength: float

    @property
    def is_vague(self) -> bool:
        return bool(self.type_ids) and VAGUE_TYPES.issuperset(self.type_ids)

    @property
    def prior(self) -> tuple[int, ...]:
        """Of the concepts that share a name, the one with the greatest prior is the likeliest."""
        name = self.name
        return (
            name.is_example,
            not name.is_secondary,
            not self.is_vague,
            name.is_preferred,
            name.synonyms,
            -name.concept,
        )

    @property
    def is_acronym(self) -> bool:
        name, preferred = self.name.text, self.preferred_name
        if len(name) <= 2:
            return True
        if " " in name or len(name) > LONGEST_ACRONYM:
            return self.name.is_acronym
        in_capitals = name.removesuffix("s").isupper()
        if in_capitals and (name.lower() in preferred or name.capitalize() in preferred):
            return False  # "ANXIETY" of "Anxiety Disorders"
        # Case may not tell: "FEVER" names pyrexia, and "scar" a severe cutaneous adverse reaction.
        letters = name.removesuffix("s")
        abbreviates = _abbreviates(letters.lower(), preferred.lower())
        if len(letters) < SHORTEST_WORD_IN_CAPITALS:
            return abbreviates or self.name.is_acronym or (in_capitals and len(name) <= 3)
        is_marked = not name.isalpha() or (name in preferred and name != preferred)  # "CHARGE syndrome"
        return (in_capitals and abbreviates) or (is_marked and self.name.is_acronym)


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    is_spelt = all(letter in letters for letter in short if letter.isalpha())
    openings = [word[: len(short)] for word in long.split()]  # "gout" does not abbreviate "gouty arthritis"
    return (
        is_spelt
        and len(openings) > 1
        and short not in openings
        and any(word[0] == short[0] for word in openings)
    )
