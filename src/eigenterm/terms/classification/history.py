"""The codes for a history: the patient's own, a relative's, and the state after an operation."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from eigenterm.sources.vocabularies.icd10cm.keys import key_of
from eigenterm.terms.index.concepts import Concepts
from eigenterm.text.assertion.flags import Assertion

_TITLES = {
    False: r"^(?:Personal history|History of|Presence of|Acquired absence|Old myocardial)"
    r"|\bstatus(?:$| to|,)|ostprocedural states",
    True: r"^Family history",
}
_WORDINGS = {
    False: (
        "personal history of {}",
        "history of {}",
        "old {}",
        "{} status",
        "status post {}",
        "presence of {}",
    ),
    True: ("family history of {}",),
}
NARROW = 12  # categories; a history code for no more than these is as good as one that names the condition
_RANGE = re.compile(r"([A-Z]\d[\dA-Z](?:\.\w+)?)(?:\.?-([A-Z]\d[\dA-Z](?:\.\w+)?))?")


class Cover(NamedTuple):
    """A history code's note "Conditions classifiable to C15-C26", as the first and last keys."""

    first: str
    last: str
    row: int

    @property
    def width(self) -> int:
        """In categories, roughly."""
        first, last = (
            100 * ord(key[0]) + int(key[1:3].replace("A", "9").replace("B", "9")) for key in self[:2]
        )
        return last - first + 1


def is_history(assertion: Assertion) -> bool:
    return (assertion.historical or assertion.other_person) and not (
        assertion.negated or assertion.hypothetical
    )


def wordings(finding: str, of_relative: bool) -> list[str]:
    """The names that a history of the finding may have."""
    return [wording.format(finding) for wording in _WORDINGS[of_relative]]


class HistoryCodes:
    """Those of the patient's own history, or those of a relative's."""

    def __init__(self, concepts: Concepts, of_relative: bool) -> None:
        self._concepts, self._titles = concepts, _TITLES[of_relative]

    @cached_property
    def mask(self) -> np.ndarray:
        table = self._concepts.table
        is_status = pc.or_(
            pc.starts_with(table["concept_id"], "Z"), pc.starts_with(table["concept_id"], "I25")
        )
        return pc.and_(is_status, pc.match_substring_regex(table["name"], self._titles)).to_numpy(
            zero_copy_only=False
        )

    def covering(self, key: str) -> Cover | None:
        """The narrowest history code whose note takes in a condition's code."""
        covers = (
            cover for cover in self._covers if cover.first <= key and key[: len(cover.last)] <= cover.last
        )
        return min(covers, key=lambda cover: (cover.width, -len(cover.first), -cover.row), default=None)

    @cached_property
    def _covers(self) -> list[Cover]:
        notes = self._concepts.note_table
        found = []
        for note in notes.filter(pc.match_substring(notes["text"], "onditions classifiable to")).to_pylist():
            row = self._concepts.row(note["concept_id"])
            if note["kind"] == "Includes" and row is not None and self.mask[row]:
                ranges = _RANGE.findall(note["text"])
                found += [Cover(key_of(first), key_of(last or first), row) for first, last in ranges]
        return found
