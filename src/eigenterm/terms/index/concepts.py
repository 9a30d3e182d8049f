"""Reading the `concept_catalog` stage. A concept is known by its row number, in the order of ids."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.files.arrays import SortedTexts, load_array, load_table, pick, view
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.numeric.ragged import owners_of
from eigenterm.terms.index.codes import CodeHit, CodeIndex, spellings_of_id
from eigenterm.terms.results import Concept, Match, Note

LONGEST_MERGE_CHAIN = 20
DETAILS = ("domain", "concept_class", "vocabulary", "concept_code", "assignable")


def _among(values: pa.Array, wanted: Sequence[str], what: str) -> np.ndarray:
    encoded = pc.dictionary_encode(values, null_encoding="encode")
    known = [value or "" for value in encoded.dictionary.to_pylist()]
    folded, asked = [value.casefold() for value in known], {name.strip().casefold(): name for name in wanted}
    if missing := [name for key, name in asked.items() if key not in folded]:
        listed = ", ".join(sorted(filter(None, known))[:30]) or "none"
        raise UserError(f"The edition has no {what} {missing[0]}. It has: {listed}.")
    return np.array([value in asked for value in folded], bool)[view(encoded.indices)]


@dataclass(frozen=True)
class CatalogFacts(Facts):
    concepts: int


class Concepts(StageFolder[CatalogFacts]):
    stage = "concept_catalog"
    format = 2
    facts_type = CatalogFacts
    concept_catalog = TableFile()

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.table = load_table(folder / "concepts.arrow")
        self._merged = load_table(folder / "merged.arrow")
        self._ids, self._merged_ids = (SortedTexts(each["concept_id"]) for each in (self.table, self._merged))
        self.has_details = "assignable" in self.table.schema.names  # all of `DETAILS`, or none

    def __len__(self) -> int:
        return self.table.num_rows

    def row(self, concept_id: str) -> int | None:
        """The row of a concept, or of the one that it was merged into."""
        for _ in range(LONGEST_MERGE_CHAIN):
            if (row := self._ids.find(concept_id)) is not None:
                return row
            if (merge := self._merged_ids.find(concept_id)) is None:
                break
            concept_id = self._merged["successor_id"][merge].as_py()
        return None

    def find_code(self, text: str) -> list[CodeHit]:
        """The concepts that have this id, or this code in any vocabulary, with or without its dot.

        The id of a concept that was merged gives its successor. A prefix such as MSH: may lead the code.
        """
        text = text.strip()
        hits = self._code_index.find(text)
        rows = (self.row(spelling) for spelling in spellings_of_id(text))
        if (row := next((row for row in rows if row is not None), None)) is not None:
            own = next((hit for hit in hits if hit.concept == row), CodeHit(row, "", text))
            hits = [own, *hits]
        return list({hit.concept: hit for hit in reversed(hits)}.values())[::-1]

    @cached_property
    def _code_index(self) -> CodeIndex:
        return CodeIndex(
            self.table["code_sources"], self.table["codes"], load_array(self.folder, "code_order")
        )

    def path(self, row: int) -> list[int]:
        """The concepts above one, from the top down. Of several parents, the first is followed."""
        offsets, parents = self.links("parents")
        seen = {row: None}
        while offsets[row] < offsets[row + 1] and (row := int(parents[offsets[row]])) not in seen:
            seen[row] = None
        return list(seen)[:0:-1]

    @cached_property
    def note_table(self) -> pa.RecordBatch:
        return load_table(self.folder / "notes.arrow")

    def notes(self, concept_id: str) -> list[Note]:
        """A concept's own notes, without those of the concepts above it."""
        ids = self.note_table["concept_id"]
        start, stop = (
            bisect(ids, concept_id, key=pa.StringScalar.as_py) for bisect in (bisect_left, bisect_right)
        )
        return [Note(**note) for note in self.note_table[start:stop].to_pylist()]

    def values(self, column: str, rows: np.ndarray) -> list:
        return pick(self.table[column], rows)

    def semantic_types(self, rows: np.ndarray) -> list[tuple[str, ...]]:
        """The names of each concept's types."""
        numbers, distinct = self._type_sets
        return distinct[numbers[np.asarray(rows, int)]].tolist()

    @cached_property
    def _type_sets(self) -> tuple[np.ndarray, np.ndarray]:
        distinct = load_table(self.folder / "type_sets.arrow")["type_names"].to_pylist()
        return load_array(self.folder, "type_sets"), np.fromiter(map(tuple, distinct), object)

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
        ids, names, sources, codes = (
            self.values(column, rows) for column in ("concept_id", "name", "source", "code")
        )
        return list(map(Match, ids, names, scores, names, sources, codes, self.semantic_types(rows)))

    @cached_property
    def detail_fields(self) -> list[str]:
        """The optional fields that this edition's matches have."""
        columns = [name for name in DETAILS if self.has_details and self.table[name].null_count < len(self)]
        return ["assignable", "path", "excludes"] if self.is_classification else columns

    @cached_property
    def is_classification(self) -> bool:
        """Whether the edition says of every concept if it can be assigned."""
        return self.has_details and not self.table["assignable"].null_count

    @cached_property
    def details_of(self) -> Callable[[str], dict[str, Any]]:
        """The values of `detail_fields` for a concept's id."""
        return lru_cache(maxsize=1 << 14)(self._details_of)

    def _details_of(self, concept_id: str) -> dict[str, Any]:
        row = self.row(concept_id)
        assert row is not None
        if not self.is_classification:
            return {name: self.table[name][row].as_py() for name in self.detail_fields}
        ids, names = (
            self.values(column, np.array([*self.path(row), row])) for column in ("concept_id", "name")
        )
        # The notes of a chapter or a block, such as A00-B99, are many and loose. `describe` has them.
        notes = [note for own in reversed(ids) if "-" not in own for note in self.notes(own)]
        return {
            "assignable": self.table["assignable"][row].as_py(),
            "path": list(map(" ".join, zip(ids, names, strict=True)))[:-1],
            "excludes": [f"{note.kind}: {note.text}" for note in notes if note.kind.startswith("Excludes")],
        }

    def describe(self, row: int, renamed: Mapping[str, str]) -> Concept:
        """`renamed` gives curators' names by concept id."""

        def named(rows: list[int]) -> list[tuple[str, str]]:
            ids, names = (self.values(column, np.array(rows)) for column in ("concept_id", "name"))
            return [(id, renamed.get(id, name)) for id, name in zip(ids, names, strict=True)]

        own = self.table.slice(row, 1).to_pylist()[0]
        codes: dict[str, list[str]] = {}
        for source, code in zip(own["code_sources"], own["codes"], strict=True):
            codes.setdefault(source, []).append(code)
        *path, (concept_id, name) = lineage = named([*self.path(row), row])
        return Concept(
            concept_id,
            name,
            own["type_names"],
            own["names"],
            codes,
            named(own["parents"]),
            named(own["children"]),
            path,
            [note for above, _ in reversed(lineage) for note in self.notes(above)],
            *map(own.get, DETAILS),
        )

    def code_sources(self) -> list[str]:
        return load_table(self.folder / "code_sources.arrow")["source"].to_pylist()

    def codes(self, concept_id: str, source: str) -> list[str]:
        row = self.row(concept_id)
        sources, codes = self.table["code_sources"][row].as_py(), self.table["codes"][row].as_py()
        return [code for own, code in zip(sources, codes, strict=True) if own == source]

    def of_domains(self, wanted: Sequence[str]) -> np.ndarray:
        """A mask of the concepts in any of some of OMOP's domains."""
        if not self.has_details or self.table["domain"].null_count == len(self):
            raise UserError("The edition has no domains, which only OMOP's vocabularies have.")
        return _among(self.table["domain"], wanted, "domain")

    def of_vocabularies(self, wanted: Sequence[str]) -> np.ndarray:
        """A mask of OMOP's concepts from some vocabularies. Elsewhere, of those with a code in one."""
        if self.has_details and not self.table["vocabulary"].null_count:
            return _among(self.table["vocabulary"], wanted, "vocabulary")
        sources = self.table["code_sources"]
        owners = owners_of(view(sources.offsets))[_among(sources.values, wanted, "vocabulary")]
        return np.bincount(owners, minlength=len(self)) > 0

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
