"""The columns of a user's table beyond those by which we recognise it: further fields, and the user's own."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.files.tables import Table, header_key

# In each list the best name comes first.
DETAILS = {
    "model_number": "model_number model_no model device_model",
    "lot_number": "lot_number lot_no lot batch_number",
    "generic_name": "generic_name device_generic_name",
    "report_source": "report_source report_source_code source",
    "patient_age": "patient_age age",
    "patient_sex": "patient_sex sex gender",
    "premarket_number": "premarket_number pma_pmn_number pma_pmn_num pma_number",
    "number_of_events": "number_of_events noe_summarized no_of_events",
}
_OWN = "own:"  # before a header, so that it cannot be taken for one of our fields
_UNNAMED = re.compile(r"column \d+|Unnamed: \d+")


def with_every_column(table: Table) -> Table:
    """The table, with a position for each column that has a name."""
    taken = set(table.positions.values())
    free = {index: name for index, name in enumerate(table.header) if index not in taken}
    positions = dict(table.positions)
    for field, names in DETAILS.items():
        found = [at for key in map(header_key, names.split()) for at in free if header_key(free[at]) == key]
        if found:
            positions[field] = found[0]
            del free[found[0]]
    own = {_OWN + name: index for index, name in free.items() if not _UNNAMED.fullmatch(name)}
    return replace(table, positions=positions | own)


def own_columns(rows: pa.RecordBatch) -> dict[str, pa.Array]:
    """The field `own_columns`, if the rows have any."""
    names = [name for name in rows.column_names if name.startswith(_OWN)]
    if not names:
        return {}
    cells = pa.concat_arrays([rows[name] for name in names])
    filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False).reshape(len(names), len(rows))
    row, column = np.nonzero(filled.T)
    headers = pa.array([name.removeprefix(_OWN) for name in names]).take(column)
    offsets = np.append(0, np.cumsum(filled.sum(axis=0)))
    return {"own_columns": pa.MapArray.from_arrays(offsets, headers, cells.take(column * len(rows) + row))}
