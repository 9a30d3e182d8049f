"""A classification's codes while they are read, and the names that compete for them."""

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property

from eigenterm.sources.vocabularies.draft import Draft
from eigenterm.sources.vocabularies.icd10cm.keys import stems_by_key
from eigenterm.sources.vocabularies.icd10cm.titles import without_defaults, wordings
from eigenterm.text.normal import words


class Claim(IntEnum):
    """Where a name came from. Of the codes that claim one name, only the strongest claims are kept."""

    TITLE = auto()
    BARE_TITLE = auto()  # "Anemia" of "Anemia, unspecified"
    PLAIN_TITLE = auto()  # without its optional words, or what it leaves unspecified
    INDEX = auto()
    INCLUSION = auto()
    TABLE = auto()  # of neoplasms or drugs
    OPTIONAL_WORDS = auto()
    SEE = auto()
    WITHOUT = auto()  # with its "without ..." left out, which is assumed unless the opposite is said
    SHORT_TITLE = auto()


@dataclass
class Code:
    concept_id: str
    title: str
    assignable: bool
    parent: str | None = None  # a key; by default, the longest other code that opens this one


class CodeList:
    """Codes by key, which is the code without its dot. Chapters and blocks have keys such as A00-A09."""

    def __init__(self, vocabulary: str | None = "ICD10CM") -> None:
        self._vocabulary, self._source = vocabulary, vocabulary or ""
        self.codes: dict[str, Code] = {}
        self._claims: dict[tuple[str, ...], dict[str, tuple[Claim, str]]] = defaultdict(dict)

    def claim(self, key: str, name: str, claim: Claim) -> None:
        if name_words := tuple(sorted(words(name))):
            claims = self._claims[name_words]
            claims[key] = min((claim, name), claims.get(key, (claim, name)), key=lambda each: each[0])
        if " without " in name and len(key) <= len("Z8673"):
            self.claim(key, name.partition(" without ")[0].rstrip(","), Claim.WITHOUT)

    def parent_of(self, key: str) -> str | None:
        openings = (key[:length] for length in range(len(key) - 1, 2, -1) if "-" not in key)
        return self.codes[key].parent or next(
            (opening for opening in openings if opening in self.codes), None
        )

    def write_titles(self, draft: Draft) -> None:
        """A search finds a code without its seventh character, which is chosen afterwards."""
        for key, code in self.codes.items():
            kind = "heading" if "-" in key or self._has_stem(key) else "preferred"
            draft.add_name(code.concept_id, code.title, kind, self._source)

    def write_rules(self, draft: Draft) -> None:
        """All but the titles: the hierarchy, which codes can be assigned, and the other names."""
        for key, code in self.codes.items():
            draft.add_row(
                "concept_details",
                (code.concept_id, None, None, self._vocabulary, None, code.assignable),
                None,
                0,
            )
            if parent := self.parent_of(key):
                draft.add_row(
                    "relations", (code.concept_id, self.codes[parent].concept_id, "parent"), None, 0
                )
            if "-" not in key and not self._has_stem(key):
                self._claim_title(key, code)
        for claims in self._claims.values():
            strongest = min(claim for claim, _ in claims.values())
            for key, (claim, name) in claims.items():
                if claim == strongest and name != self.codes[key].title:
                    concept_id = self.codes[key].concept_id
                    draft.add_name(concept_id, name, "synonym", self._source, term_type=claim.name.lower())

    @cached_property
    def _stems(self) -> dict[str, str]:
        return stems_by_key({key: code.title for key, code in self.codes.items()})

    @cached_property
    def _lacking_seventh(self) -> set[str]:
        return set(self._stems.values())

    def _has_stem(self, key: str) -> bool:
        return self._stems.get(key) in self.codes

    def _claim_title(self, key: str, code: Code) -> None:
        # A category's title yields to the index, which knows the code under it that the words default to.
        is_last = code.assignable or key in self._lacking_seventh
        title = (key in self._stems and code.title.rpartition(", ")[0]) or code.title
        if is_last:
            self.claim(key, code.title, Claim.TITLE)
            self.claim(key, title.removesuffix(", unspecified"), Claim.BARE_TITLE)
        for wording in wordings(title):
            for name in (wording, without_defaults(wording)):
                self.claim(key, name, Claim.PLAIN_TITLE if is_last else Claim.INCLUSION)
