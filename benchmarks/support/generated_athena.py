"""A made-up Athena download of any size, for measuring time and memory. It says nothing about accuracy.

As in a real one, about half of the concepts are standard and most others map to one. A concept has 0.45
synonyms and 6.7 relationships, so 6,000,000 concepts come with 40,000,000 relationships.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.support.generated_umls import made_up_words, uniform_hash, zipf_ranks

CHUNK = 50_000
FIRST_ID = 1_000_000
MOST_WORDS = 14
DOMAINS = ["Drug", "Drug", "Drug", "Condition", "Procedure", "Observation", "Measurement", "Device"]
VOCABULARIES = [("RxNorm Extension", "NDC")] * 3 + [("SNOMED", "ICD10CM")] * 4 + [("SNOMED", "Read")]
# A relationship, its inverse, and how many pairs of rows it has for each concept. `Maps to` adds 0.9.
LINKS = [("Is a", "Subsumes", 0.75), ("Has ingredient", "Ingredient of", 1.7)]
VALIDITY = {"valid_start_date": "19700101", "valid_end_date": "20991231"}


def write_athena(folder: Path, concepts: int) -> dict[str, int]:
    """Write the files into `folder`, and return how many rows each large one has."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "VOCABULARY.csv").write_text("vocabulary_id\tvocabulary_version\nNone\tv5.0 27-FEB-26\n")
    makers = {"CONCEPT": _concepts, "CONCEPT_SYNONYM": _synonyms, "CONCEPT_RELATIONSHIP": _relationships}
    layout = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    rows = dict.fromkeys(makers, 0)
    for name, make in makers.items():
        with (folder / f"{name}.csv").open("wb") as stream:
            for chunk in _chunks(concepts):
                table = _table(make(chunk, np.random.default_rng([chunk[0], len(name)])))
                if not rows[name]:
                    stream.write("\t".join(table.column_names).encode() + b"\n")
                pyarrow.csv.write_csv(table, stream, layout)
                rows[name] += len(table)
    return rows


def _chunks(concepts: int) -> Iterator[np.ndarray]:
    return (np.arange(start, min(start + CHUNK, concepts)) for start in range(0, concepts, CHUNK))


def _table(columns: dict[str, Any]) -> pa.Table:
    size = len(next(iter(columns.values())))
    return pa.table(
        {name: pa.repeat(cells, size) if isinstance(cells, str) else cells for name, cells in columns.items()}
    )


def _standard(concept: np.ndarray) -> np.ndarray:
    """Even concepts are standard, and an odd one maps to the one before it."""
    return concept - concept % 2


def _names(concept: np.ndarray, is_reworded: np.ndarray, random: np.random.Generator) -> pa.Array:
    """From 2 to 14 words, as drugs' names are long. A rewording swaps a fifth of its standard concept's."""
    keys = _standard(concept)[:, None] * 16 + np.arange(MOST_WORDS)
    ranks = zipf_ranks(uniform_hash(keys, 0))
    swapped = (random.random(ranks.shape) < 0.2) & is_reworded[:, None]
    ranks[swapped] = zipf_ranks(1 - random.random(swapped.sum()))
    lengths = 2 + (uniform_hash(keys[:, 0] + 15, 0) * (MOST_WORDS - 2)).astype(int)
    words = made_up_words(ranks[np.arange(MOST_WORDS) < lengths[:, None]])
    return pc.binary_join(pa.ListArray.from_arrays(np.r_[0, lengths.cumsum()].astype(np.int32), words), " ")


def _concepts(concept: np.ndarray, random: np.random.Generator) -> dict[str, Any]:
    is_other, domain = concept % 2 == 1, concept // 2 % len(DOMAINS)
    return {
        "concept_id": concept + FIRST_ID,
        "concept_name": _names(concept, is_other, random),
        "domain_id": pc.take(DOMAINS, domain),
        "vocabulary_id": pc.take([name for pair in VOCABULARIES for name in pair], 2 * domain + is_other),
        "concept_class_id": "Clinical Finding",
        "standard_concept": pc.if_else(is_other, "", "S"),
        "concept_code": concept * 7919 + 10**9,
        **VALIDITY,
        "invalid_reason": pc.if_else(concept % 10 == 1, "D", ""),
    }


def _synonyms(chunk: np.ndarray, random: np.random.Generator) -> dict[str, Any]:
    concept = np.repeat(chunk, random.poisson(0.45, len(chunk)))
    return {
        "concept_id": concept + FIRST_ID,
        "concept_synonym_name": _names(concept, np.ones(len(concept), bool), random),
        "language_concept_id": np.where(random.random(len(concept)) < 0.8, 4180186, 4182511),
    }


def _relationships(chunk: np.ndarray, random: np.random.Generator) -> dict[str, Any]:
    mapped = chunk[chunk % 10 != 9]
    pairs = [(mapped, _standard(mapped), "Maps to", "Mapped from")]
    for forward, backward, share in LINKS:
        own = np.repeat(chunk, random.poisson(share, len(chunk)))
        above = _standard((own // 6 - random.integers(9, size=len(own))).clip(0))
        pairs.append((_standard(own), above, forward, backward))
    rows = [
        side
        for own, other, forward, backward in pairs
        for side in ((own, other, forward), (other, own, backward))
    ]
    return {
        "concept_id_1": np.concatenate([first for first, _, _ in rows]) + FIRST_ID,
        "concept_id_2": np.concatenate([second for _, second, _ in rows]) + FIRST_ID,
        "relationship_id": pa.chunked_array([pa.repeat(name, len(first)) for first, _, name in rows]),
        **VALIDITY,
        "invalid_reason": "",
    }
