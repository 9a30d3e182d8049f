"""The `thesaurus` stage's folder: any vocabulary, in the same tables."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.files.accounting import ACCOUNTING
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile

TEXT = pa.string()
CONCEPT_ID = ("concept_id", TEXT)

# A thesaurus may lack these tables, which is the same as their being empty.
OPTIONAL_TABLES = {
    # What OMOP says of a concept, and whether a classification's code can be assigned. Any may be null.
    "concept_details": pa.schema(
        [
            CONCEPT_ID,
            *((name, TEXT) for name in ("domain", "concept_class", "vocabulary", "concept_code")),
            ("assignable", pa.bool_()),
        ]
    ),
    # A classification's instructions, of a kind such as Excludes1. They hold for the codes below too.
    "concept_notes": pa.schema([CONCEPT_ID, ("kind", TEXT), ("text", TEXT)]),
}


@dataclass(frozen=True)
class ThesaurusFacts(Facts):
    format: str
    # The rows of each table.
    concepts: int
    names: int
    relations: int
    semantic_types: int
    cross_references: int
    retired: int
    dangling_relations: int  # left out, as they point at a concept that the edition lacks
    dangling_share: float
    cycles: int
    concepts_in_cycles: int
    lines: int
    lines_kept: int
    lines_repaired: int
    lines_filtered_out: int
    lines_set_aside: int
    set_aside_share: float
    address: str | None = None  # a FHIR CodeSystem's url


class Thesaurus(StageFolder[ThesaurusFacts]):
    stage = "thesaurus"
    facts_type = ThesaurusFacts

    # Live concepts only, under their preferred names.
    concepts = TableFile(pa.schema([CONCEPT_ID, ("name", TEXT)]))
    names = TableFile(
        pa.schema(
            [
                CONCEPT_ID,
                ("name", TEXT),
                # preferred, variant (of the preferred name), synonym, inexact (OBO's related, broad and
                # narrow synonyms), expression (MRMAP's associated expressions) or heading (shown, and
                # never searched)
                ("kind", TEXT),
                ("language", TEXT),  # ENG where the files do not say
                ("source", TEXT),
                ("code", TEXT),
                ("term_type", TEXT),
                ("suppress", TEXT),  # N keeps; O, Y and E are UMLS's reasons to suppress
                ("priority", pa.int32()),  # a concept is shown under its name of highest priority
            ]
        )
    )
    # `related_id` is the parent, broader, sibling or related concept of `concept_id`; both are live. Each
    # link is stored once: child and narrower links are inverted, and symmetric ones put the smaller id first.
    relations = TableFile(pa.schema([CONCEPT_ID, ("related_id", TEXT), ("relation", TEXT)]))
    semantic_types = TableFile(pa.schema([CONCEPT_ID, ("type_id", TEXT), ("type_name", TEXT)]))
    # Codes in other vocabularies that no name carries, such as OBO's cross-references.
    cross_references = TableFile(pa.schema([CONCEPT_ID, ("source", TEXT), ("code", TEXT)]))
    # `fate` is merged, broader, narrower, related or deleted. Only merged is safe to follow.
    retired = TableFile(pa.schema([CONCEPT_ID, ("successor_id", TEXT), ("fate", TEXT)]))
    accounting = TableFile(ACCOUNTING)
    concept_details, concept_notes = TableFile(), TableFile()

    def read_optional(self, table: str) -> pa.Table:
        path = getattr(self, table)
        return pq.read_table(path) if path.exists() else OPTIONAL_TABLES[table].empty_table()
