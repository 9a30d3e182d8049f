"""The `edition_diff` stage's folder."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from eigenterm.files.stage_folder import Facts, StageFolder, TableFile


@dataclass(frozen=True)
class DiffFacts(Facts):
    previous_edition: str
    removed: int  # these counts are in the order of `kinds.Change`
    merged: int
    reidentified: int
    renamed: int
    moved: int
    added: int


class EditionDiff(StageFolder[DiffFacts]):
    stage, facts_type = "edition_diff", DiffFacts
    edition_diff = TableFile(
        pa.schema(
            [
                ("change", pa.string()),
                ("concept_id", pa.string()),  # the old id; an added concept has only its new one
                ("name", pa.string()),
                ("new_concept_id", pa.string()),  # null for a removed concept
                ("new_name", pa.string()),
                ("inferred", pa.bool_()),  # from the names, as the new edition does not state it
                ("detail", pa.string()),
            ]
        )
    )

    @property
    def report(self) -> Path:
        return self.folder / "report.html"
