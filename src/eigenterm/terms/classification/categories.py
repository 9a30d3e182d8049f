"""The codes that can be assigned, a category at a time. A category is the codes' first three characters."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from eigenterm.terms.classification.statements import Statement, Words, statement
from eigenterm.terms.index.concepts import Concepts

SEVEN = 7


class Code(NamedTuple):
    row: int
    key: str  # without the dot
    title: str
    assignable: bool


class Leaf(NamedTuple):
    """A code that is complete, or that lacks only its seventh character."""

    key: str
    title: str
    states: Statement
    endings: list[Code]  # the code itself, or one for each seventh character


@dataclass(eq=False)
class Category:
    codes: dict[str, Code]  # by key
    leaves: list[Leaf]
    words: Words  # of the leaves' titles


def key_of(concept_id: str) -> str:
    return concept_id.replace(".", "").upper()


def stem_of(key: str) -> str:
    """A code without its seventh character, and without the Xs that pad it."""
    return key[:-1].rstrip("X") if len(key) == SEVEN else key


class Categories:
    def __init__(self, concepts: Concepts) -> None:
        self._table = concepts.table.select(["concept_id", "name", "assignable"])
        self.named = lru_cache(maxsize=None)(self._read)

    def _read(self, category: str) -> Category:
        """Concepts are in the order of their ids, so a category's codes lie together."""
        ids = self._table["concept_id"]
        start, stop = (bisect_left(ids, id, key=pa.StringScalar.as_py) for id in (category, f"{category}~"))
        codes = {
            key_of(own["concept_id"]): Code(row, key_of(own["concept_id"]), own["name"], own["assignable"])
            for row, own in enumerate(self._table[start:stop].to_pylist(), start)
        }
        endings = defaultdict(list)
        for code in codes.values():
            if code.assignable:
                endings[stem_of(code.key)].append(code)
        leaves = []
        for key, own in endings.items():
            title = codes[key].title if key in codes else own[0].title.rpartition(", ")[0] or own[0].title
            leaves.append(Leaf(key, title, statement(title), own))
        words = frozenset().union(*(leaf.states.mentioned | leaf.states.denied for leaf in leaves))
        return Category(codes, leaves, words)
