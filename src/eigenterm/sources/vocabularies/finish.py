"""From a draft to the edition: name each concept, and keep only what refers to a live one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection as Database
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from eigenterm.files.duck import connect
from eigenterm.sources.vocabularies.draft import SCHEMAS, Draft, run_starts

_BATCH_ROWS = 131_072
_KINDS = ("parent", "broader", "sibling", "related")  # the upward ones first
_UNKNOWN = "names a concept that the edition lacks"


def finish(draft: Draft) -> dict[str, Any]:
    draft.end_reading()
    with connect(draft.scratch, memory_limit="600MB") as database:
        database.execute("SET preserve_insertion_order = false")
        concept_ids = _write_concepts(database, draft)
        numbers = np.arange(len(concept_ids), dtype=np.int32)
        database.register("live", pa.table({"concept_id": concept_ids, "n": numbers}))
        for table in ("semantic_types", "cross_references"):
            with draft.final_writer(table) as writer:
                for batch in _about_live_concepts(database, draft, table):
                    writer.write_batch(batch)
        for batch in _about_live_concepts(database, draft, "expressions"):
            draft.writers["names"].write_batch(batch)
        return _write_relations(database, draft, concept_ids)


def _batches(database: Database, query: str) -> Iterator[pa.RecordBatch]:
    return (batch for batch in database.sql(query).to_arrow_reader(_BATCH_ROWS) if batch.num_rows)


def _write_concepts(database: Database, draft: Draft) -> pa.Array:
    """Each concept under its name of highest priority. A sort spills to disk; an `arg_max` would not."""
    query = "SELECT concept_id, name FROM candidates ORDER BY concept_id, priority DESC, name"
    concept_ids, previous = [], None
    with draft.final_writer("concepts") as writer:
        for batch in _batches(database, query):
            first = run_starts(batch["concept_id"])
            first[0] = batch["concept_id"][0].as_py() != previous
            previous = batch["concept_id"][-1].as_py()
            concepts = batch.filter(first).cast(writer.schema)
            writer.write_batch(concepts)
            concept_ids.append(concepts["concept_id"])
    return pa.chunked_array(concept_ids, pa.string()).combine_chunks()


def _account(database: Database, draft: Draft, rows: str) -> int:
    """Account for a query's rows, which have `origin`, `line` and `known`. Returns how many are unknown."""
    unknown = 0
    query = f"SELECT origin, known, count(*), min(line) FROM ({rows}) GROUP BY ALL"
    for number, known, lines, first_line in database.sql(query).fetchall():
        unknown += 0 if known else lines
        origin = list(draft.origins)[number]
        if origin and known:
            origin.keep(draft.ledger, lines, first_line)
        elif origin:
            draft.ledger.add(origin.file, "filtered_out", _UNKNOWN, lines, first_line)
    return unknown


def _about_live_concepts(database: Database, draft: Draft, table: str) -> Iterator[pa.RecordBatch]:
    """The table's rows for live concepts, in the order of their lines."""
    joined = f"SELECT {table}.*, n IS NOT NULL AS known FROM {table} LEFT JOIN live USING (concept_id)"
    _account(database, draft, joined)
    query = f"SELECT DISTINCT {', '.join(SCHEMAS[table].names)} FROM ({joined}) WHERE known ORDER BY ALL"
    yield from (batch.cast(SCHEMAS[table]) for batch in _batches(database, query))


def _write_relations(database: Database, draft: Draft, concept_ids: pa.Array) -> dict[str, Any]:
    # A link is packed into one integer, which sorts several times faster than three strings: from the top,
    # 31 bits for each concept's number and 2 for the kind.
    database.execute(
        f"""CREATE TABLE links AS SELECT origin, line,
            (a.n::BIGINT << 33) | (b.n::BIGINT << 2) | (list_position({list(_KINDS)}, relation) - 1) AS link
        FROM relations LEFT JOIN live a USING (concept_id) LEFT JOIN live b ON b.concept_id = related_id"""
    )
    given = database.sql("SELECT count(*) FROM links").fetchall()[0][0]
    dangling = _account(database, draft, "SELECT origin, line, link IS NOT NULL AS known FROM links")
    upward, previous = [np.empty((2, 0), np.int32)], -1
    with draft.final_writer("relations") as writer:
        for batch in _batches(database, "SELECT link FROM links WHERE link IS NOT NULL ORDER BY link"):
            links = batch["link"].to_numpy()
            links, previous = links[np.diff(links, prepend=previous) != 0], links[-1]
            ends, kinds = np.stack([links >> 33, (links >> 2) & (2**31 - 1)]).astype(np.int32), links & 3
            columns = [concept_ids.take(ends[0]), concept_ids.take(ends[1]), pc.take(_KINDS, kinds)]
            writer.write_batch(pa.record_batch(columns, schema=writer.schema))
            upward.append(ends[:, kinds <= _KINDS.index("broader")])
    database.execute("DROP TABLE links")
    return {
        "dangling_relations": dangling,
        "dangling_share": dangling / max(given, 1),
        **_cycles(np.concatenate(upward, axis=1), len(concept_ids)),
    }


def _cycles(links: np.ndarray, concepts: int) -> dict[str, int]:
    """A cycle is a largest group of concepts that are all above one another."""
    graph = csr_array((np.ones(links.shape[1], bool), tuple(links)), shape=(concepts, concepts))
    sizes = np.bincount(connected_components(graph, connection="strong")[1])
    return {"cycles": int((sizes > 1).sum()), "concepts_in_cycles": int(sizes[sizes > 1].sum())}
