"""The `selection` stage: the concepts and names that an experiment's filters keep."""

from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.files.duck import connect
from eigenterm.files.stage_folder import Facts
from eigenterm.terms.selected import Selection
from eigenterm.terms.settings import SelectionSettings

TYPED_CONCEPTS = """concept_id IN (
    SELECT concept_id FROM semantic_types
    WHERE list_contains($values, upper(type_id)) OR list_contains($values, upper(type_name)))"""

# A concept is shown under its best name among those kept, which need not be the edition's preferred one.
BEST_FIRST = "kind = 'expression', priority DESC, name, source, code"

TABLES = {
    "selected_concepts": f"""
        WITH shown AS (SELECT concept, name FROM kept QUALIFY row_number() OVER (
                PARTITION BY concept ORDER BY {BEST_FIRST}) = 1),
            types AS (SELECT concept_id, list(type_id ORDER BY type_id) AS type_ids,
                list(type_name ORDER BY type_id) AS type_names FROM semantic_types GROUP BY concept_id)
        SELECT concept, concept_id, name, coalesce(type_ids, []), coalesce(type_names, [])
        FROM chosen JOIN shown USING (concept) LEFT JOIN types USING (concept_id) ORDER BY concept""",
    "selected_names": f"""
        SELECT concept, name, kind, source, code FROM kept
        QUALIFY row_number() OVER (PARTITION BY concept, name ORDER BY {BEST_FIRST}, kind) = 1
        ORDER BY concept, {BEST_FIRST}""",
    "selected_parents": """
        SELECT DISTINCT child.concept, parent.concept FROM relations
        JOIN chosen child USING (concept_id) JOIN chosen parent ON parent.concept_id = related_id
        WHERE relation IN ('parent', 'broader') AND child.concept <> parent.concept ORDER BY ALL""",
    # Codes come from every source, so that an index of one vocabulary still maps to the others.
    "selected_codes": """
        SELECT DISTINCT concept, source, code FROM chosen JOIN (
            SELECT concept_id, source, code FROM names WHERE suppress = 'N'
            UNION ALL SELECT concept_id, source, code FROM cross_references) USING (concept_id)
        WHERE source <> '' AND code NOT IN ('', 'NOCODE') ORDER BY ALL""",
}


def select(out: Path, thesaurus: Path, settings: SelectionSettings) -> Facts:
    with connect(thesaurus, memory_limit="4GB") as database:
        filter_names(database, settings)
        _choose_concepts(database, settings)
        database.execute("CREATE VIEW kept AS SELECT * FROM filtered JOIN chosen USING (concept_id)")
        for table, schema in Selection.schemas().items():
            with pq.ParquetWriter(getattr(Selection(out), table), schema) as writer:
                for batch in database.sql(TABLES[table]).to_arrow_reader():
                    writer.write_batch(batch.rename_columns(schema.names).cast(schema))
        query = "SELECT unnest(getvariable('ids')) EXCEPT SELECT concept_id FROM chosen ORDER BY 1"
        absent = database.sql(query).fetchall()
    listed = ", ".join(concept_id for (concept_id,) in absent[:10])
    note = f"{len(absent)} of select.concept_ids are not in the edition: {listed}."
    return Facts(notes=[note] if absent else [])


def filter_names(database: duckdb.DuckDBPyConnection, settings: SelectionSettings) -> None:
    """Create the view `filtered`, one filter at a time, so that an error can say which left no names."""
    suppress = () if settings.keep_suppressed else ("N", "")
    filters = [
        ("languages", settings.languages, "list_contains($values, upper(language))"),
        ("sources", settings.sources, "list_contains($values, upper(source))"),
        ("keep_suppressed", suppress, "list_contains($values, suppress)"),
        ("semantic_types", settings.semantic_types, TYPED_CONCEPTS),
    ]
    conditions = ["true"]
    for name, values, condition in filters:
        if not values:
            continue
        database.execute(f"SET VARIABLE {name} = ?", [[value.upper() for value in values]])
        conditions.append(condition.replace("$values", f"getvariable('{name}')"))
        if not database.sql(f"SELECT 1 FROM names WHERE {' AND '.join(conditions)} LIMIT 1").fetchall():
            raise UserError(f"The filter select.{name} leaves no names. {_choices(database, name)}")
    database.execute(f"CREATE VIEW filtered AS SELECT * FROM names WHERE {' AND '.join(conditions)}")


def _choices(database: duckdb.DuckDBPyConnection, name: str) -> str:
    if name == "keep_suppressed":
        return "Every name that the other filters keep is suppressed."
    column, table = ("type_id", name) if name == "semantic_types" else (name.removesuffix("s"), "names")
    query = f"SELECT {column} FROM {table} WHERE {column} <> '' GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 12"
    found = ", ".join(value for (value,) in database.sql(query).fetchall())
    return (
        f"The edition's commonest are {found}." if found else f"The edition has no {name.replace('_', ' ')}."
    )


def _choose_concepts(database: duckdb.DuckDBPyConnection, settings: SelectionSettings) -> None:
    """Create the table `chosen`, which numbers the concepts in the order of their ids."""
    candidates = "SELECT DISTINCT concept_id FROM filtered"
    listed = "concept_id IN (SELECT unnest(getvariable('ids')))"
    database.execute("SET VARIABLE ids = ?::VARCHAR[]", [list(settings.concept_ids)])
    if settings.sample:
        order = f"{listed} DESC, md5(concept_id || ':{settings.seed}')"
        candidates = f"SELECT * FROM ({candidates}) ORDER BY {order} LIMIT {settings.sample}"
    elif settings.concept_ids:
        candidates += f" WHERE {listed}"
    database.execute(
        f"""CREATE TABLE chosen AS
        SELECT (row_number() OVER (ORDER BY concept_id) - 1)::INTEGER AS concept, concept_id
        FROM ({candidates})"""
    )
    if not database.sql("SELECT 1 FROM chosen LIMIT 1").fetchall():
        raise UserError(
            "The filter select.concept_ids leaves no concepts: the edition has none of those ids."
        )
