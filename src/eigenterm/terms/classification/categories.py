"""The codes that can be assigned, a category at a time. A category is the codes' first three characters."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from eigenterm.sources.vocabularies.icd10cm.keys import key_of, stems_by_key
from eigenterm.terms.classification.statements import Statement, Words, statement
from eigenterm.terms.index.concepts import Concepts


class Code(NamedTuple):
    row: int
    key: str  # without the dot
    title: str
    assignable: bool
    stem: str  # the key without a seventh character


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


class Categories:
    def __init__(self, concepts: Concepts) -> None:
        self._table = concepts.table.select(["concept_id", "name", "assignable"])
        self.named = lru_cache(maxsize=None)(self._read)

    def _read(self, category: str) -> Category:
        """Concepts are in the order of their ids, so a category's codes lie together."""
        ids = self._table["concept_id"]
        start, stop = (bisect_left(ids, id, key=pa.StringScalar.as_py) for id in (category, f"{category}~"))
        rows = self._table[start:stop].to_pylist()
        keys = [key_of(own["concept_id"]) for own in rows]
        stems = stems_by_key({key: own["name"] for key, own in zip(keys, rows, strict=True)})
        codes = {
            key: Code(row, key, own["name"], own["assignable"], stems.get(key, key))
            for row, (key, own) in enumerate(zip(keys, rows, strict=True), start)
        }
        endings = defaultdict(list)
        for code in codes.values():
            if code.assignable:
                endings[code.stem].append(code)
        leaves = []
        for key, own in endings.items():
            title = codes[key].title if key in codes else own[0].title.rpartition(", ")[0] or own[0].title
            leaves.append(Leaf(key, title, statement(title), own))
        words = frozenset().union(*(leaf.states.mentioned | leaf.states.denied for leaf in leaves))
        return Category(codes, leaves, words)
