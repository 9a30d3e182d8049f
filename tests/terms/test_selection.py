import pyarrow.parquet as pq
import pytest

from eigenterm.core.errors import UserError
from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.terms.selection import select
from eigenterm.terms.settings import SelectionSettings

ATOMS = [
    ("C1", "ENG", "P", "MTH", "Myocardial Infarction", "N"),
    ("C1", "ENG", "S", "MSH", "Heart attack", "N"),
    ("C1", "FRE", "P", "MSHFRE", "Infarctus du myocarde", "N"),
    ("C1", "ENG", "S", "MSH", "Old name", "O"),
    ("C2", "ENG", "P", "MSH", "Lung Neoplasms", "N"),
    ("C3", "GER", "P", "MSHGER", "Fieber", "N"),
]


@pytest.fixture
def selected(tmp_path):
    source, thesaurus, out = (tmp_path / name for name in ("META", "thesaurus", "out"))
    for folder in (source, thesaurus, out):
        folder.mkdir()
    (source / "MRCONSO.RRF").write_text(
        "".join(
            f"{cui}|{language}|{status}|L{n}|PF|S{n}|Y|A{n}||||{sab}|PT|X{cui}|{name}|0|{suppress}||\n"
            for n, (cui, language, status, sab, name, suppress) in enumerate(ATOMS)
        )
    )
    (source / "MRSTY.RRF").write_text(
        "C1|T047|B2|Disease or Syndrome|AT1||\nC2|T191|B2|Neoplastic Process|AT2||\n"
    )
    ingest_thesaurus(thesaurus, [source])

    def run(**settings):
        select(out, thesaurus, SelectionSettings(**settings))
        return [
            pq.read_table(out / f"selected_{table}.parquet")["name"].to_pylist()
            for table in ("concepts", "names")
        ]

    return run


def test_the_default_keeps_english_unsuppressed_names_of_every_type(selected):
    concepts, names = selected()
    assert concepts == ["Myocardial Infarction", "Lung Neoplasms"]
    assert names == ["Myocardial Infarction", "Heart attack", "Lung Neoplasms"]


def test_a_concept_whose_preferred_name_is_filtered_out_takes_its_best_remaining_one(selected):
    assert selected(sources=["msh"])[0] == ["Heart attack", "Lung Neoplasms"]


def test_each_filter_selects(selected):
    assert selected(languages=["GER"])[1] == ["Fieber"]
    assert "Old name" in selected(keep_suppressed=True)[1]
    assert selected(semantic_types=["T191"])[0] == selected(semantic_types=["neoplastic process"])[0]
    assert selected(semantic_types=["T191"])[0] == selected(concept_ids=["C2"])[0] == ["Lung Neoplasms"]
    assert selected(concept_ids=["C2"], sample=1)[0] == ["Lung Neoplasms"]


@pytest.mark.parametrize("name", ["languages", "sources", "semantic_types", "concept_ids"])
def test_a_filter_that_leaves_nothing_is_named(selected, name):
    with pytest.raises(UserError, match=f"select.{name} leaves no"):
        selected(**{name: ["it's absent"]})
