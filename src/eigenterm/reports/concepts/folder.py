"""The readers of the stages `report_concepts` and `harm_vocabulary`."""

from dataclasses import dataclass

import pyarrow as pa

from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.text.assertion.flags import FLAGS, NOT_THE_PATIENTS

TEXT = pa.string()
FIELDS = ("description", "manufacturer_narrative")
MENTION = pa.schema(
    [
        ("row", pa.int32()),  # of `reports`
        *((name, TEXT) for name in ("report_id", "field")),  # the field is one of FIELDS
        *((name, pa.int32()) for name in ("start", "end")),
        *((name, TEXT) for name in ("text", "edition", "concept_id", "name")),
        ("score", pa.float64()),
        *((flag, pa.bool_()) for flag in FLAGS),
        ("cues", pa.list_(TEXT)),
    ]
)
# The mentions that filters and counts use, in SQL. Manufacturers' narratives quote the label's list of
# possible complications, so they are left out.
COUNTED = f"field = 'description' AND NOT ({' OR '.join(NOT_THE_PATIENTS)})"
# Each mentioned concept with itself and with each of its ancestors.
ANCESTOR = pa.schema([("concept_id", TEXT), ("ancestor_id", TEXT), ("ancestor", TEXT)])


@dataclass(frozen=True)
class MentionFacts(Facts):
    edition: str
    edition_version: str
    mentions: int
    negated: int
    concepts: int


class ReportConcepts(StageFolder[MentionFacts]):
    stage, facts_type = "report_concepts", MentionFacts
    format = 2
    report_concepts = TableFile(MENTION)
    report_concept_ancestors = TableFile(ANCESTOR)


class HarmVocabulary(StageFolder[Facts]):
    """Its folder is read by both `Concepts` and `NameIndex`."""

    stage, facts_type = "harm_vocabulary", Facts
    format = 2
