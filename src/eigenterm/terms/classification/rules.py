"""A classification's rules, as `link` and `annotate` both ask for them."""

from collections.abc import Container
from functools import lru_cache

from eigenterm.terms.classification.categories import Categories, Code, key_of
from eigenterm.terms.classification.choice import Choice, choose
from eigenterm.terms.classification.history import HistoryCodes
from eigenterm.terms.index.concepts import Concepts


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
        self, concept_id: str, name: str, phrase: str, is_exact: bool, barred: Container[int] = ()
    ) -> Choice | None:
        """The code to assign to a phrase that matched one of a concept's names. None if all are barred."""
        return choose(
            self._categories.named(concept_id[:3]), self.code(concept_id), name, phrase, is_exact, barred
        )


@lru_cache(maxsize=8)
def classification_of(concepts: Concepts) -> Classification:
    return Classification(concepts)
