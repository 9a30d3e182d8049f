"""Each selected concept's relatives in the whole thesaurus, as 0/1 matrices of selected by all concepts."""

from typing import NamedTuple

import duckdb
import numpy as np
from scipy import sparse

from eigenterm.numeric.ragged import owners_of, places_in_rows
from eigenterm.terms.lsi.settings import MatrixSettings


class Relatives(NamedTuple):
    broader: sparse.csr_array  # ancestors and broader terms
    narrower: sparse.csr_array  # children and narrower terms
    peers: sparse.csr_array  # siblings and related terms


def find_relatives(database: duckdb.DuckDBPyConnection, settings: MatrixSettings) -> Relatives:
    """`database` has views of the thesaurus and the selection. It gains `nodes`, a number per concept."""
    database.execute(
        """CREATE TABLE nodes AS
        SELECT (row_number() OVER (ORDER BY concept_id) - 1)::INTEGER AS node, concept_id
        FROM (SELECT concept_id FROM concepts UNION SELECT concept_id FROM selected_concepts)"""
    )
    size = database.sql("SELECT count(*) FROM nodes").fetchall()[0][0]
    chosen = database.sql("SELECT concept, node FROM selected_concepts JOIN nodes USING (concept_id)")
    own = _links(chosen, (len(chosen), size))

    def links(relation: str) -> sparse.csr_array:
        query = """SELECT own.node AS own, other.node AS other FROM relations
            JOIN nodes own USING (concept_id) JOIN nodes other ON other.concept_id = related_id
            WHERE relation = ?"""
        return _links(database.sql(query, params=[relation]), (size, size))

    parents, broader, siblings, related = map(links, ("parent", "broader", "sibling", "related"))
    if siblings.nnz:
        own_siblings = own @ (siblings + siblings.T)
    else:
        # A family's pairs grow as its square, and the members of a large one have little in common.
        children = sparse.csr_array(parents.T)
        small = sparse.diags_array(np.diff(children.indptr) <= settings.max_siblings + 1, dtype=bool)
        own_siblings = own @ parents @ (small @ children)
    # `a > b` is what a holds and b lacks. Broader links are loose, so they are followed for one step only.
    above = (_ancestors(own, parents, settings.max_ancestors) + own @ broader) > own
    below = own @ (parents + broader).T > own
    return Relatives(above, below, (own_siblings + own @ (related + related.T)) > (own + above + below))


def _links(pairs: duckdb.DuckDBPyRelation, shape: tuple[int, int]) -> sparse.csr_array:
    rows, columns = pairs.fetchnumpy().values()
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def _ancestors(own: sparse.csr_array, parents: sparse.csr_array, most: int) -> sparse.csr_array:
    """The nearest `most` ancestors, a generation at a time. None is visited twice, so a cycle ends."""
    seen = generation = own
    while generation.nnz:
        generation = generation @ parents > seen
        generation.sort_indices()
        room = most + 1 - np.diff(seen.indptr)
        generation.data &= places_in_rows(generation.indptr) < room[owners_of(generation.indptr)]
        generation.eliminate_zeros()
        seen = seen + generation
    return seen
