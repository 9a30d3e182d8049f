"""The table SOURCE_TO_CONCEPT_MAP of OMOP's Common Data Model 5.4. It has no status, so only settled rows."""

from collections.abc import Iterator
from typing import IO, Any

from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.files.export import is_like_formula
from eigenterm.terms.mapping.formats.cells import Handover, is_denied, write_lines
from eigenterm.terms.mapping.rows import MappedRow

COLUMNS = (
    "source_code", "source_concept_id", "source_vocabulary_id", "source_code_description",
    "target_concept_id", "target_vocabulary_id", "valid_start_date", "valid_end_date", "invalid_reason",
)  # fmt: skip
LONGEST_CODE, LONGEST_VOCABULARY, LONGEST_DESCRIPTION = 50, 20, 255


def write(stream: IO[bytes], handover: Handover) -> None:
    rows = handover.rows
    targets = [target for row in rows for target in row.targets]
    if not handover.systems.may_be_omop(target.concept_id for target in targets):
        raise UserError(
            f"source_to_concept_map needs OMOP's concept ids, and {handover.project.edition} has others. "
            "Map to an edition built from Athena, or export another format."
        )
    if len(handover.source_vocabulary) > LONGEST_VOCABULARY:
        raise UserError(
            f"A source_vocabulary_id has at most {LONGEST_VOCABULARY} characters. "
            f"Give one with {option('source_vocabulary')}."
        )
    if too_long := [row.source.number for row in rows if len(row.source.code) > LONGEST_CODE]:
        raise UserError(f"The code of row {too_long[0]:,} is over source_code's {LONGEST_CODE} characters.")
    if denied := sum(map(is_denied, targets)):
        handover.notes.append(
            f"Concepts left out, as they are negated, hypothetical or another person's: {denied:,}. "
            "A code with no other concept maps to 0."
        )
    if hedged := sum(bool(target.assertions) and not is_denied(target) for target in targets):
        handover.notes.append(
            f"Concepts whose flag, possible or historical, this table cannot hold: {hedged:,}."
        )
    if guarded := sum(
        is_like_formula(code) and not code[1:].isdecimal() for code in (row.source.code for row in rows)
    ):
        handover.notes.append(
            f"Codes that start like a formula, and are written with ' before them: {guarded:,}."
        )
    # Rows that repeat a code and its concept would double the records that join to it.
    lines = {
        (line["source_code"], line["target_concept_id"]): line
        for row in rows
        for line in _lines(row, handover)
    }
    if unknown := sum(not line["target_vocabulary_id"] for line in lines.values()):
        handover.notes.append(
            f"Lines with no target_vocabulary_id, which the edition does not give: {unknown:,}."
        )
    write_lines(stream, COLUMNS, lines.values())


def _lines(row: MappedRow, handover: Handover) -> Iterator[dict[str, Any]]:
    for concept_id in [target.concept_id for target in row.targets if not is_denied(target)] or ["0"]:
        yield {
            "source_code": row.source.code,
            "source_concept_id": 0,
            "source_vocabulary_id": handover.source_vocabulary,
            "source_code_description": row.source.phrase[:LONGEST_DESCRIPTION],
            "target_concept_id": concept_id,
            "target_vocabulary_id": handover.systems.omop_vocabulary(concept_id),
            "valid_start_date": "1970-01-01",
            "valid_end_date": "2099-12-31",
        }
