"""The tables that ingestion writes. Each is `<name>.parquet` in its stage's folder."""

import pyarrow as pa

from eigenterm.files.accounting import ACCOUNTING

TEXT = pa.string()


THESAURUS = {
    # Live concepts only, under their preferred names.
    "concepts": pa.schema([("concept_id", TEXT), ("name", TEXT)]),
    "names": pa.schema(
        [
            ("concept_id", TEXT),
            ("name", TEXT),
            # preferred, variant (of the preferred name), synonym, inexact (OBO's related, broad and
            # narrow synonyms) or expression (MRMAP's associated expressions)
            ("kind", TEXT),
            ("language", TEXT),  # ENG where the files do not say
            ("source", TEXT),
            ("code", TEXT),
            ("term_type", TEXT),
            ("suppress", TEXT),  # N keeps; O, Y and E are UMLS's reasons to suppress
            ("priority", pa.int32()),  # a concept is shown under its name of highest priority
        ]
    ),
    # `related_id` is the parent, broader, sibling or related concept of `concept_id`; both are live. Each
    # link is stored once: child and narrower links are inverted, and symmetric ones put the smaller id first.
    "relations": pa.schema([("concept_id", TEXT), ("related_id", TEXT), ("relation", TEXT)]),
    "semantic_types": pa.schema([("concept_id", TEXT), ("type_id", TEXT), ("type_name", TEXT)]),
    # Codes in other vocabularies that no name carries, such as OBO's cross-references.
    "cross_references": pa.schema([("concept_id", TEXT), ("source", TEXT), ("code", TEXT)]),
    # `fate` is merged, broader, narrower, related or deleted. Only merged is safe to follow.
    "retired": pa.schema([("concept_id", TEXT), ("successor_id", TEXT), ("fate", TEXT)]),
    "accounting": ACCOUNTING,
}
