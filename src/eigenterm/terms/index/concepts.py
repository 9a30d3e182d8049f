"""Reading the `concept_catalog` stage. A concept is known by its row number, in the order of ids."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.files.arrays import load_table, pick, view
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.numeric.ragged import owners_of
from eigenterm.terms.results import Concept, Match

LONGEST_MERGE_CHAIN = 20


def _find(ids: pa.Array, wanted: str) -> int | None:
    row = bisect_left(range(len(ids)), wanted, key=lambda row: ids[row].as_py())
    return row if row < len(ids) and ids[row].as_py() == wanted else None


@dataclass(frozen=True)
class CatalogFacts(Facts):
    concepts: int


class Concepts(StageFolder[CatalogFacts]):
    stage = "concept_catalog"
    facts_type = CatalogFacts
    concept_catalog = TableFile()

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.table = load_table(folder / "concepts.arrow")
        self._merged = load_table(folder / "merged.arrow")

    def __len__(self) -> int:
        return self.table.num_rows

    def row(self, concept_id: str) -> int | None:
        """The row of a concept, or of the one that it was merged into."""
        for _ in range(LONGEST_MERGE_CHAIN):
            if (row := _find(self.table["concept_id"], concept_id)) is not None:
                return row
            if (merge := _find(self._merged["concept_id"], concept_id)) is None:
                break
            concept_id = self._merged["successor_id"][merge].as_py()
        return None

    def values(self, column: str, rows: np.ndarray) -> list:
        return pick(self.table[column], rows)

    def links(self, direction: str) -> tuple[np.ndarray, np.ndarray]:
        """Every concept's "parents" or "children", as offsets and rows."""
        column = self.table[direction]
        return view(column.offsets), view(column.values)

    def reachable(self, row: int, direction: str) -> list[int]:
        """The sorted rows of a concept and all above ("parents") or under it. Cycles do no harm."""
        offsets, links = self.links(direction)
        seen, level = set(), {row}
        while level:
            seen |= level
            level = {other for at in level for other in links[offsets[at] : offsets[at + 1]].tolist()} - seen
        return sorted(seen)

    def matches(self, rows: np.ndarray, scores: Sequence[float]) -> list[Match]:
        """Matches on the concepts' preferred names."""
        ids, names, sources, codes, types = (
            self.values(column, rows) for column in ("concept_id", "name", "source", "code", "type_names")
        )
        return list(map(Match, ids, names, scores, names, sources, codes, map(tuple, types)))

    def describe(self, row: int, renamed: Mapping[str, str]) -> Concept:
        """`renamed` gives curators' names by concept id."""

        def named(rows: list[int]) -> list[tuple[str, str]]:
            ids, names = (self.values(column, np.array(rows)) for column in ("concept_id", "name"))
            return [(id, renamed.get(id, name)) for id, name in zip(ids, names, strict=True)]

        own = self.table.slice(row, 1).to_pylist()[0]
        codes: dict[str, list[str]] = {}
        for source, code in zip(own["code_sources"], own["codes"], strict=True):
            codes.setdefault(source, []).append(code)
        ((concept_id, name),) = named([row])
        return Concept(
            concept_id,
            name,
            own["type_names"],
            own["names"],
            codes,
            named(own["parents"]),
            named(own["children"]),
        )

    def code_sources(self) -> list[str]:
        return load_table(self.folder / "code_sources.arrow")["source"].to_pylist()

    def codes(self, concept_id: str, source: str) -> list[str]:
        row = self.row(concept_id)
        sources, codes = self.table["code_sources"][row].as_py(), self.table["codes"][row].as_py()
        return [code for own, code in zip(sources, codes, strict=True) if own == source]

    def of_types(self, wanted: Sequence[str]) -> np.ndarray:
        """A mask of the concepts that have any of some semantic types, given by id or by name."""
        mask = np.zeros(len(self), bool)
        missing = {name.strip().casefold(): name for name in wanted}
        asked = set(missing)
        for column in (self.table["type_ids"], self.table["type_names"]):
            encoded = pc.dictionary_encode(column.values, null_encoding="encode")
            types = [(name or "").casefold() for name in encoded.dictionary.to_pylist()]
            chosen = np.array([name in asked for name in types], bool)
            mask[owners_of(view(column.offsets))[chosen[view(encoded.indices)]]] = True
            missing = {key: name for key, name in missing.items() if key not in types}
        if missing:
            known = sorted(filter(None, pc.unique(self.table["type_names"].values).to_pylist()))
            hint = f"It has, among others: {'; '.join(known[:8])}." if known else "It has no semantic types."
            raise UserError(f"The edition has no semantic type {next(iter(missing.values()))}. {hint}")
        return mask
