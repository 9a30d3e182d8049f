import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.terms.lsi.index import build_index
from eigenterm.terms.lsi.lexicon import word_lists
from eigenterm.terms.lsi.matrix import build_matrix
from eigenterm.terms.lsi.settings import LsiSettings
from eigenterm.terms.lsi.space import decompose
from eigenterm.terms.lsi.words import canonicalise
from eigenterm.terms.selection import select
from eigenterm.terms.settings import SelectionSettings


@pytest.fixture
def build(tmp_path):
    """Run the stages on {id: names} and (id, relation, id) links. Gives folders and facts by stage."""

    def run(concepts, links=(), selected=(), **sections):
        root, settings = Path(tempfile.mkdtemp(dir=tmp_path)), LsiSettings(**sections)
        filters, stages, facts = SelectionSettings(concept_ids=selected), {}, {}

        def stage(name, function, *arguments):
            stages[name] = root / name
            stages[name].mkdir()
            facts[name] = function(stages[name], *arguments)
            return stages[name]

        thesaurus = stage("thesaurus", write_thesaurus, concepts, links)
        selection = stage("selection", select, thesaurus, filters)
        words = stage("canonical_words", canonicalise, thesaurus, filters.languages, word_lists())
        matrix = stage("term_matrix", build_matrix, thesaurus, selection, words, filters, settings.matrix)
        space = stage("term_space", decompose, matrix, settings.decomposition)
        stage("term_index", build_index, words, matrix, space, settings.index)
        return stages, facts

    return run


def write_thesaurus(out, concepts, links):
    common = {"kind": "synonym", "suppress": "N"}
    rows = {
        "concepts": [{"concept_id": key, "name": names[0]} for key, names in concepts.items()],
        "names": [
            {"concept_id": key, "name": name, "priority": -place, "language": "FRE" if "é" in name else "ENG"}
            | common
            for key, names in concepts.items()
            for place, name in enumerate(names)
        ],
        "relations": [{"concept_id": a, "relation": relation, "related_id": b} for a, relation, b in links],
    }
    for table, schema in Thesaurus.schemas().items():
        pq.write_table(pa.Table.from_pylist(rows.get(table, []), schema), out / f"{table}.parquet")
