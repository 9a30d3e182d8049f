"""A classification's rules, as `link` and `annotate` both ask for them."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from eigenterm.sources.vocabularies.icd10cm.keys import key_of
from eigenterm.terms.classification.categories import Categories, Code
from eigenterm.terms.classification.choice import Choice, choose
from eigenterm.terms.classification.history import HistoryCodes
from eigenterm.terms.index.concepts import Concepts


@dataclass(frozen=True)
class Barred:
    """The rows that a veto or a filter rules out."""

    vetoed: Container[int]
    allowed: np.ndarray | None

    def __contains__(self, row: object) -> bool:
        return row in self.vetoed or (self.allowed is not None and not self.allowed[row])  # type: ignore[call-overload]


class Classification:
    def __init__(self, concepts: Concepts) -> None:
        self.concepts = concepts
        self._categories = Categories(concepts)
        self.history = {of_relative: HistoryCodes(concepts, of_relative) for of_relative in (False, True)}

    def code(self, concept_id: str) -> Code:
        return self._categories.named(concept_id[:3]).codes[key_of(concept_id)]

    def id_of(self, row: int) -> str:
        return self.concepts.table["concept_id"][row].as_py()

    def choose(
        self,
        concept_id: str,
        name: str,
        phrase: str,
        is_exact: bool,
        barred: Container[int] = (),
        unknown: tuple[str, ...] = (),
    ) -> Choice | None:
        """The code to assign to a phrase that matched one of a concept's names. None if all are barred."""
        category = self._categories.named(concept_id[:3])
        return choose(category, self.code(concept_id), name, phrase, is_exact, barred, unknown)
