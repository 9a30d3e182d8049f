import tempfile
from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.sources.vocabularies.thesaurus import OPTIONAL_TABLES, Thesaurus

THESAURUS = Thesaurus.schemas() | OPTIONAL_TABLES


class Ingested:
    def __init__(self, source):
        with tempfile.TemporaryDirectory() as folder:
            self.facts = asdict(ingest_thesaurus(Path(folder), [source]))
            assert {path.stem for path in Path(folder).iterdir()} == set(THESAURUS)
            self.tables = {name: pq.read_table(f"{folder}/{name}.parquet") for name in THESAURUS}
        assert {name: table.schema for name, table in self.tables.items()} == THESAURUS

    def rows(self, table, *columns):
        found = self.tables[table].select(columns or THESAURUS[table].names).to_pylist()
        return sorted((tuple(row.values()) for row in found), key=str)


@pytest.fixture(scope="session")
def ingest():
    return Ingested
