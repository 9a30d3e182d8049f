"""The `selection` stage's folder, which every terms method starts from.

`concept` is a row number of `selected_concepts`, which is sorted by id. The other tables are sorted by it.
"""

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.sources.vocabularies.thesaurus import CONCEPT_ID, TEXT

CONCEPT = ("concept", pa.int32())
TEXTS = pa.list_(TEXT)


class Selection(StageFolder[Facts]):
    stage = "selection"
    facts_type = Facts

    selected_concepts = TableFile(
        pa.schema([CONCEPT, CONCEPT_ID, ("name", TEXT), ("type_ids", TEXTS), ("type_names", TEXTS)])
    )
    # One row per distinct name of a concept, its preferred name first.
    selected_names = TableFile(
        pa.schema([CONCEPT, ("name", TEXT), ("kind", TEXT), ("source", TEXT), ("code", TEXT)])
    )
    # Parent and broader links with both ends selected.
    selected_parents = TableFile(pa.schema([CONCEPT, ("parent", pa.int32())]))
    selected_codes = TableFile(pa.schema([CONCEPT, ("source", TEXT), ("code", TEXT)]))

    @property
    def concept_count(self) -> int:
        return pq.read_metadata(self.selected_concepts).num_rows
