"""The `term_matrix` stage: canonical words by concepts, real or complex.

A real cell is 1 when one of the concept's names holds the word. In the complex matrix an entry is a name of
the concept (weight 1, direction 0) or of a relative (weight w; direction -1 if broader, +1 if narrower,
else 0). The real part is 1 for the concept's own words, else w. The imaginary part is the weighted mean
direction of the entries that hold the word.
"""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from eigenterm.core.errors import UserError
from eigenterm.files.arrays import load_array, save_arrays
from eigenterm.files.duck import connect
from eigenterm.numeric.ragged import offsets_of_sorted, owners_of
from eigenterm.terms.lsi.folders import MatrixFacts, TermMatrix
from eigenterm.terms.lsi.relatives import find_relatives
from eigenterm.terms.lsi.settings import MatrixSettings
from eigenterm.terms.lsi.words import BATCH_NAMES, name_matrix
from eigenterm.terms.selected import Selection
from eigenterm.terms.selection import filter_names
from eigenterm.terms.settings import SelectionSettings

MOST_COMPLEX_CONCEPTS = 500_000  # relatives make a column some thirty times as full

OWN_NAMES = "SELECT concept, name FROM selected_names"
# Relatives may lie outside the selection, but their names pass the same filters.
# As owners of names, they are numbered after the selected concepts.
RELATIVES_NAMES = """
    SELECT node + $selected AS owner, name FROM (
        SELECT node, name, bool_and(kind = 'expression') AS expression, max(priority) AS priority
        FROM filtered JOIN nodes USING (concept_id) SEMI JOIN relatives USING (node)
        GROUP BY node, name)
    QUALIFY $every_name
        OR row_number() OVER (PARTITION BY node ORDER BY expression, priority DESC, name) = 1"""


def build_matrix(
    out: Path,
    thesaurus: Path,
    selection: Path,
    canonical: Path,
    filters: SelectionSettings,
    settings: MatrixSettings,
) -> MatrixFacts:
    concepts = Selection(selection).concept_count
    if settings.values == "complex" and concepts > MOST_COMPLEX_CONCEPTS:
        raise UserError(
            f"The complex matrix takes at most {MOST_COMPLEX_CONCEPTS:,} concepts, not {concepts:,}. "
            "Narrow the experiment with select.semantic_types, as lsi-complex-diseases does."
        )
    with connect(thesaurus, selection, memory_limit="4GB") as database:
        if settings.values == "real":
            own_names = database.sql(OWN_NAMES).to_arrow_reader(BATCH_NAMES)
            owners, names, words = name_matrix(canonical, own_names)
            columns = _name_counts(owners, names, concepts).sign()
        else:
            filter_names(database, filters.model_copy(update={"semantic_types": ()}))
            columns, words = _complex_columns(database, canonical, concepts, settings)
    if not columns.nnz:
        raise UserError("The selected names hold nothing but stop words and punctuation.")

    columns.sort_indices()
    cells = [owners_of(columns.indptr), columns.indices, columns.data.real, columns.data.imag]
    pq.write_table(pa.table(cells, schema=TermMatrix.term_matrix.schema), TermMatrix(out).term_matrix)
    rows = [np.arange(len(words)), words, np.bincount(columns.indices, minlength=len(words))]
    pq.write_table(pa.table(rows, schema=TermMatrix.matrix_words.schema), TermMatrix(out).matrix_words)
    save_arrays(out, shape=np.array(columns.shape))
    return MatrixFacts(len(words), concepts, settings.values)


def read_matrix(folder: Path) -> sparse.csc_array:
    """X, as words by concepts. Without any direction it is real, whatever was asked for."""
    cells = pq.read_table(TermMatrix(folder).term_matrix)
    concept, word_id, values, imaginary = (column.to_numpy() for column in cells.columns)
    concepts, words = load_array(folder, "shape")
    values = values + 1j * imaginary if imaginary.any() else values
    offsets = offsets_of_sorted(concept, concepts).astype(np.int32)
    return sparse.csc_array((values, word_id, offsets), (words, concepts))


def _name_counts(owners: np.ndarray, names: sparse.csr_array, size: int) -> sparse.csr_array:
    """How many of each owner's names hold each word."""
    places = owners, np.arange(len(owners), dtype=np.int32)
    return sparse.csr_array((np.ones(len(owners), np.float32), places), (size, len(owners))) @ names


def _complex_columns(
    database: duckdb.DuckDBPyConnection, canonical: Path, concepts: int, settings: MatrixSettings
) -> tuple[sparse.csr_array, pa.Array]:
    relatives = find_relatives(database, settings)
    is_relative = np.zeros(relatives.peers.shape[1], bool)
    for links in relatives:
        is_relative[links.indices] = True
    database.register("relatives", pa.table({"node": np.flatnonzero(is_relative)}))
    parameters = {"selected": concepts, "every_name": settings.relative_names == "all"}
    entries = database.sql(f"{OWN_NAMES} UNION ALL ({RELATIVES_NAMES})", params=parameters)
    owners, names, words = name_matrix(canonical, entries.to_arrow_reader(BATCH_NAMES))
    counts = _name_counts(owners, names, concepts + len(is_relative))
    own, of_relatives = counts[:concepts], counts[concepts:]

    broader, narrower, peers = (links.astype(np.float32) for links in relatives)
    weight = settings.relative_weight
    weights = own + weight * ((broader + narrower + peers) @ of_relatives)
    directions = (weight * ((narrower - broader) @ of_relatives)).multiply(weights.power(-1))
    real = own.sign().maximum(weight * weights.sign())
    return (real + 1j * settings.direction_weight * directions).astype(np.complex64), words
