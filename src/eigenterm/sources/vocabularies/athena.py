"""OMOP's vocabularies, as downloaded from Athena.

The edition's concepts are the valid standard ones. Any other concept lends its names and its code to the
concepts that it maps to, and its id counts as retired in their favour.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import opening, read_text
from eigenterm.files.headers import header_key
from eigenterm.numeric.ragged import offsets_of_sorted, owners_of, take_rows
from eigenterm.sources.vocabularies.draft import Draft, Origin
from eigenterm.sources.vocabularies.identity import Identity, parsed_date, release_of
from eigenterm.sources.vocabularies.rrf import RowBatch
from eigenterm.sources.vocabularies.tabbed import find_header, read_tabbed

_CONCEPT = "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept concept_code"
_CONCEPT += " invalid_reason"
_RELATIONSHIP = "concept_id_1 concept_id_2 relationship_id invalid_reason"
_SYNONYM = "concept_id concept_synonym_name language_concept_id"
_ENGLISH = ("4180186", "4180186.0", "0", "0.0", "")  # a data frame adds .0 to a column that has blanks
_MAPS_TO, _REPLACED_BY, _IS_A, _SUBSUMES = _USED = ("Maps to", "Concept replaced by", "Is a", "Subsumes")
_ABSENT = ("", "NA", "NULL", r"\N")  # Athena leaves a cell empty; R and databases write the others
_NOT_STANDARD = "neither a valid standard concept nor mapped to one"
_MOST_VOCABULARY_BYTES = 16 << 20
_BATCH_ROWS = 262_144


def find(files: Sequence[SourceFile]) -> list[SourceFile]:
    """CONCEPT.csv, under any name. CONCEPT_CPT4.csv has its columns, and no names until it is licensed."""
    return [
        file
        for file in files
        if _has_concept_columns(file) and not file.name.upper().startswith("CONCEPT_CPT4")
    ]


def identify(files: Sequence[SourceFile]) -> Identity:
    """The vocabulary None holds the release, as in v5.0 30-AUG-24. Some tools save that id as a null."""
    for file in _named(files, "VOCABULARY"):
        if found := re.search(r"\bv5\.\d (\d\d-[A-Za-z]{3}-\d\d)\b", read_text(file, _MOST_VOCABULARY_BYTES)):
            return release_of("omop", str(parsed_date(found[1], "%d-%b-%y") or found[1]))
    return Identity(family="omop")


def _has_concept_columns(file: SourceFile) -> bool:
    return set(map(header_key, _CONCEPT.split())) <= set(find_header(opening(file), _CONCEPT).keys)


def _named(files: Sequence[SourceFile], table: str) -> list[SourceFile]:
    name = re.compile(rf"{table}(?: \(\d+\))?\.(?:csv|tsv|txt)", re.IGNORECASE)
    return [file for file in files if name.fullmatch(file.name)]


class ConceptTable:
    """All of CONCEPT.csv, standard or not. A concept is known by its row."""

    def __init__(self, file: SourceFile, ledger: Ledger) -> None:
        pieces = []
        for rows in read_tabbed(file, _CONCEPT, ledger):
            _require_numbers(rows, "concept_id")
            rows.require("concept_name")
            pieces.append(rows.table)
        if not sum(map(len, pieces)):
            reasons = [row["reason"] for row in ledger.rows() if row["outcome"] == "set_aside"]
            cause = f" Lines were set aside: {reasons[0]}." if reasons else ""
            raise UserError(f"Found no concepts in {file.label}.{cause}")
        self.table, self.origin = pa.concat_tables(pieces).combine_chunks(), Origin(file.label)
        self.is_valid = _is_absent(self.table["invalid_reason"])
        self.is_standard = self.is_valid & pc.equal(self.table["standard_concept"], "S").to_numpy()
        self._ids, self._rows = np.unique(_numbers(self.table["concept_id"]), return_index=True)

    def rows_of(self, ids: pa.ChunkedArray) -> np.ndarray:
        """-1 stands for an id that the file lacks."""
        numbers = _numbers(ids)
        places = np.searchsorted(self._ids, numbers).clip(max=len(self._ids) - 1)
        return np.where(self._ids[places] == numbers, self._rows[places], -1)

    def take(self, column: str, rows: np.ndarray) -> pa.ChunkedArray:
        return self.table[column].take(rows)


class Targets(NamedTuple):
    """For each concept, the standard concepts that its names lead to, as ragged rows."""

    offsets: np.ndarray
    rows: np.ndarray

    def counts(self, concepts: np.ndarray) -> np.ndarray:
        return self.offsets[concepts + 1] - self.offsets[concepts]

    def of(self, concepts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A pair for each target: its concept's place in `concepts`, and the target."""
        offsets, places = take_rows(self.offsets, concepts)
        return owners_of(offsets), self.rows[places]


def read(files: Sequence[SourceFile], draft: Draft) -> None:
    concepts = ConceptTable(find(files)[0], draft.ledger)
    if not concepts.is_standard.any():
        raise UserError(
            f"{concepts.origin.file} has no valid standard concept. Download it again with the vocabularies "
            "that yours map to, such as SNOMED for ICD-10."
        )
    relationships, synonyms = _named(files, "CONCEPT_RELATIONSHIP"), _named(files, "CONCEPT_SYNONYM")
    targets = _targets(concepts, _read_relationships(relationships, concepts, draft))
    for start in range(0, len(concepts.table), _BATCH_ROWS):
        rows = np.arange(start, min(start + _BATCH_ROWS, len(concepts.table)))
        _add_concepts(concepts, rows, targets, draft)
        _retire(concepts, rows[~concepts.is_standard[rows]], targets, draft)
    for file in synonyms:
        _add_synonyms(file, concepts, targets, draft)
    if not relationships:
        draft.notes.append(
            "There is no CONCEPT_RELATIONSHIP.csv, so the edition has no hierarchy or mappings."
        )
    if not synonyms:
        draft.notes.append("There is no CONCEPT_SYNONYM.csv, so the edition has no synonyms.")


def _read_relationships(
    files: list[SourceFile], concepts: ConceptTable, draft: Draft
) -> dict[str, np.ndarray]:
    """Adds the hierarchy. Returns the mappings and the replacements, each as two rows: from and to."""
    found = {kind: [np.empty((2, 0), np.int64)] for kind in (_MAPS_TO, _REPLACED_BY)}
    for rows in (batch for file in files for batch in read_tabbed(file, _RELATIONSHIP, draft.ledger)):
        is_used = pc.is_in(rows["relationship_id"], pa.array(_USED))
        rows.drop(pc.invert(is_used), "filtered_out", "a relationship that we do not use")
        rows.drop(pa.array(~_is_absent(rows["invalid_reason"])), "filtered_out", "no longer valid")
        _require_numbers(rows, "concept_id_1", "concept_id_2")
        rows.drop(
            pc.equal(rows["concept_id_1"], rows["concept_id_2"]), "filtered_out", "links a concept to itself"
        )
        pairs = np.stack([concepts.rows_of(rows["concept_id_1"]), concepts.rows_of(rows["concept_id_2"])])
        is_kind = {kind: pc.equal(rows["relationship_id"], kind).to_numpy() for kind in _USED}
        pairs[:, is_kind[_SUBSUMES]] = pairs[::-1, is_kind[_SUBSUMES]]
        is_hierarchy = is_kind[_IS_A] | is_kind[_SUBSUMES]
        is_known, is_standard = (pairs >= 0).all(axis=0), concepts.is_standard[pairs]
        kept = is_known & np.where(is_hierarchy, is_standard.all(axis=0), ~is_standard[0])
        for kind, pieces in found.items():
            pieces.append(pairs[:, kept & is_kind[kind]])
        child, parent = (concepts.take("concept_id", end) for end in pairs[:, kept & is_hierarchy])
        lines = rows["line"].filter(kept & is_hierarchy)
        draft.add("relations", None, lines, concept_id=child, related_id=parent, relation="parent")
        rows.drop(pa.array(~kept), "filtered_out", "does not lead to a standard concept of the download")
        rows.origin.keep(draft.ledger, len(rows.table))
    return {kind: np.concatenate(pieces, axis=1) for kind, pieces in found.items()}


def _targets(concepts: ConceptTable, pairs: dict[str, np.ndarray]) -> Targets:
    """A standard concept leads to itself; another to what it maps to, or else to its replacement."""
    count = len(concepts.table)
    mapped, replaced = (
        pairs[kind][:, concepts.is_standard[pairs[kind][1]]] for kind in (_MAPS_TO, _REPLACED_BY)
    )
    replaced = replaced[:, ~np.isin(replaced[0], mapped[0])]
    own = np.tile(np.flatnonzero(concepts.is_standard), (2, 1))
    sources, targets = np.concatenate([own, mapped, replaced], axis=1)
    sources, targets = np.divmod(np.unique(sources * count + targets), count)
    return Targets(offsets_of_sorted(sources, count), targets)


def _add_concepts(concepts: ConceptTable, rows: np.ndarray, targets: Targets, draft: Draft) -> None:
    batch = RowBatch(concepts.table.take(rows), concepts.origin, draft.ledger)
    standard = batch.table.filter(concepts.is_standard[rows])
    ids, domains, lines = standard["concept_id"], standard["domain_id"], standard["line"]
    draft.add("semantic_types", None, lines, concept_id=ids, type_id=domains, type_name=domains)
    draft.add(
        "concept_details",
        None,
        lines,
        concept_id=ids,
        domain=domains,
        concept_class=standard["concept_class_id"],
        vocabulary=standard["vocabulary_id"],
        concept_code=standard["concept_code"],
        assignable=None,
    )
    _add_names(batch, "concept_name", rows, concepts, targets, draft)


def _add_synonyms(file: SourceFile, concepts: ConceptTable, targets: Targets, draft: Draft) -> None:
    for batch in read_tabbed(file, _SYNONYM, draft.ledger):
        _require_numbers(batch, "concept_id")
        batch.require("concept_synonym_name")
        is_unknown = concepts.rows_of(batch["concept_id"]) < 0
        batch.drop(pa.array(is_unknown), "filtered_out", "names a concept that the edition lacks")
        _add_names(
            batch, "concept_synonym_name", concepts.rows_of(batch["concept_id"]), concepts, targets, draft
        )


def _add_names(
    batch: RowBatch, column: str, rows: np.ndarray, concepts: ConceptTable, targets: Targets, draft: Draft
) -> None:
    """Each line's name, under every target of its concept. One that leads to several is exact for none."""
    places, found = targets.of(rows)
    names, owners = batch.table.take(places), rows[places]
    is_own = owners == found
    is_preferred = is_own & (column == "concept_name")
    language = "ENG"
    if "language_concept_id" in names.column_names:
        given = names["language_concept_id"]
        language = pc.if_else(pc.is_in(given, pa.array(_ENGLISH)), "ENG", given)
    draft.add(
        "names",
        None,
        names["line"],
        concept_id=concepts.take("concept_id", found),
        name=names[column],
        kind=pc.take(["synonym", "preferred", "inexact"], is_preferred + 2 * (targets.counts(owners) > 1)),
        language=language,
        source=concepts.take("vocabulary_id", owners),
        code=concepts.take("concept_code", owners),
        priority=is_own.astype(np.int32) + is_preferred,
    )
    batch.drop(pa.array(targets.counts(rows) == 0), "filtered_out", _NOT_STANDARD)
    batch.origin.keep(draft.ledger, len(batch.table))


def _retire(concepts: ConceptTable, rows: np.ndarray, targets: Targets, draft: Draft) -> None:
    places, found = targets.of(rows)
    mapped, deleted = rows[places], rows[(targets.counts(rows) == 0) & ~concepts.is_valid[rows]]
    fates = pc.if_else(targets.counts(mapped) == 1, "merged", "related")
    for own, successors, fate in (
        (mapped, concepts.take("concept_id", found), fates),
        (deleted, None, "deleted"),
    ):
        ids, lines = concepts.take("concept_id", own), concepts.take("line", own)
        draft.add("retired", None, lines, concept_id=ids, successor_id=successors, fate=fate)


def _require_numbers(rows: RowBatch, *columns: str) -> None:
    for column in columns:
        is_number = pc.and_(pc.ascii_is_decimal(rows[column]), pc.less(pc.binary_length(rows[column]), 19))
        rows.drop(pc.invert(is_number), "set_aside", f"{column} is not a whole number")


def _numbers(ids: pa.ChunkedArray) -> np.ndarray:
    return ids.cast(pa.int64()).to_numpy()


def _is_absent(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.is_in(cells, pa.array(_ABSENT)).to_numpy()
