"""SQL over everything that is published: one view per table, with the edition or collection as a column."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.files.duck import connect
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.store import catalog
from eigenterm.store.catalog import Build
from eigenterm.store.label_database import all_questions
from eigenterm.store.label_views import VIEWS, label_view

# These do not depend on the experiment, so their views show each edition or collection once.
INGESTS = {
    Thesaurus.stage: ("edition", Thesaurus.schemas()),
    ReportTable.stage: ("collection", ReportTable.schemas()),
}

STAGES = pa.schema(
    [
        *(
            (name, pa.string())
            for name in ("edition", "collection", "experiment", "stage", "fingerprint", "path")
        ),
        ("seconds", pa.float64()),
        ("peak_mb", pa.int64()),
    ]
)
GIVEN_LABELS = "given_labels"
_LISTS_VIEWS = re.compile(r"\b(show|describe|information_schema|duckdb_\w+|sqlite_master)\b", re.IGNORECASE)


def sql(query: str) -> pa.Table:
    """Run a query. `SHOW TABLES` lists the views."""
    with stream(query) as batches:
        return batches.read_all()


@contextmanager
def stream(query: str) -> Iterator[pa.RecordBatchReader]:
    """The result of a query, a batch at a time."""
    if not query.strip(" \t\n;"):
        raise UserError('The query is empty. Try "SHOW TABLES".')
    with connect(memory_limit="4GB") as database:
        # Creating a view opens its files, so only those that the query can mean are created.
        words = set(re.findall(r"\w+", query.lower()))
        everything = bool(_LISTS_VIEWS.search(query))
        if "labels" in words:
            words.add(GIVEN_LABELS)
        builds = _builds_for(None if everything or "stages" in words else words)
        published = _parquet_selects(builds)
        if words & {"report_concepts", "report_concept_ancestors"}:
            _tell_of_unannotated()
        for key, schemas in INGESTS.values():
            for view in schemas.keys() - published.keys():
                database.register(view, schemas[view].insert(0, pa.field(key, pa.string())).empty_table())
        for view, selects in published.items():
            if everything or view in words:
                database.execute(f"CREATE VIEW {view} AS {' UNION ALL BY NAME '.join(selects)}")
        if everything or "stages" in words:
            database.register("stages", _stages(builds))
        for view in VIEWS.keys() if everything else VIEWS.keys() & words:
            database.register(view, label_view(view, _given_labels(builds)))
        for view, table in _stored_tables(None if everything else words):
            database.register(view, table)
        try:
            result = database.sql(query)  # None for a statement with no result, such as COPY
            yield pa.table({}).to_reader() if result is None else result.to_arrow_reader(10_000)
        except duckdb.Error as error:
            reason = str(error).partition("\n\nLINE")[0].replace("\n", " ")
            hint = ' "SHOW TABLES" lists the views.' if isinstance(error, duckdb.CatalogException) else ""
            raise UserError(f"{reason}{hint}") from None


def _builds_for(words: set[str] | None) -> list[Build]:
    """The builds that have a table of one of these names, mended. One that cannot be is left out."""
    builds = []
    for build in (build for kind in catalog.KINDS for build in catalog.builds(kind)):
        if words is None or not build.tables or words.intersection(build.tables):
            try:
                builds.append(build.mend())
            except UserError as error:
                progress.say(f"The {build.kind} {build.name} is left out. {error}")
    return builds


def _tell_of_unannotated() -> None:
    """Else a collection that is too large for each build to annotate would seem to mention nothing."""
    collections = catalog.builds("collection")
    annotated = {build.name for build in collections if "report_concepts" in build.tables}
    for name in sorted({build.name for build in collections} - annotated):
        progress.say(
            f"The collection {name} is not in the views of concepts. Build it with an edition, or after "
            "raising the setting `annotate_up_to`."
        )


def _parquet_selects(builds: list[Build]) -> dict[str, list[str]]:
    selects: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
    for build in builds:
        for output in build.outputs():
            keys: dict[str, str] = {build.kind: build.name}
            if output.stage not in INGESTS:
                keys["experiment"] = build.experiment
            columns = ", ".join(f"{_literal(value)} AS {column}" for column, value in keys.items())
            for table in output.rows:
                source = f"read_parquet({_literal(output.table(table))}, hive_partitioning = false)"
                selects[table][build.kind, *keys.values()] = f"SELECT {columns}, * FROM {source}"
    return {view: list(by_key.values()) for view, by_key in selects.items()}


def _given_labels(builds: list[Build]) -> dict[str, pa.Table]:
    outputs = ((build.name, output) for build in builds for output in build.outputs())
    return {
        name: pq.read_table(each.table(GIVEN_LABELS)) for name, each in outputs if each.stage == GIVEN_LABELS
    }


def _literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def _stages(builds: list[Build]) -> pa.Table:
    rows = [
        {build.kind: build.name, "experiment": build.experiment, "path": str(output.folder), **vars(output)}
        for build in builds
        for output in build.outputs()
    ]
    return pa.Table.from_pylist(rows, STAGES)


def _stored_tables(wanted: set[str] | None) -> Iterator[tuple[str, pa.Table]]:
    """Copies of the tables of labels and curators' decisions, so that no query can change them."""
    if wanted is None or any(word.startswith("label_") for word in wanted):
        all_questions()  # which migrates an old file, whose tables had other names
    for file in home().glob("*.sqlite"):
        with closing(sqlite3.connect(file)) as stored:
            listing = (
                "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
            )
            for (name,) in stored.execute(listing).fetchall():
                if wanted is None or name in wanted:
                    cursor = stored.execute(f'SELECT * FROM "{name}"')
                    rows, columns = cursor.fetchall(), [column[0] for column in cursor.description]
                    yield (
                        name,
                        pa.table({column: [row[at] for row in rows] for at, column in enumerate(columns)}),
                    )


def distinct_names(columns: list[str]) -> list[str]:
    """A join can give two columns one name, and a row with named cells would lose one of them."""
    return [
        f"{name}_{columns[:at].count(name)}" if name in columns[:at] else name
        for at, name in enumerate(columns)
    ]
