"""The tables of the `selection` stage, which every terms method starts from.

`concept` is a row number of `selected_concepts`, which is sorted by id. The other tables are sorted by it.
"""

import pyarrow as pa

TEXT = pa.string()
CONCEPT = ("concept", pa.int32())

SELECTION = {
    "selected_concepts": pa.schema(
        [
            CONCEPT,
            ("concept_id", TEXT),
            ("name", TEXT),
            ("type_ids", pa.list_(TEXT)),
            ("type_names", pa.list_(TEXT)),
        ]
    ),
    # One row per distinct name of a concept, its preferred name first.
    "selected_names": pa.schema([CONCEPT, ("name", TEXT), ("kind", TEXT), ("source", TEXT), ("code", TEXT)]),
    # Parent and broader links with both ends selected.
    "selected_parents": pa.schema([CONCEPT, ("parent", pa.int32())]),
    "selected_codes": pa.schema([CONCEPT, ("source", TEXT), ("code", TEXT)]),
}
