import datetime
import gzip
import re

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.core.errors import UserError
from eigenterm.core.home import CONF
from eigenterm.sources.vocabularies.identify import identify
from eigenterm.sources.vocabularies.obo import plain_value

OBO = r"""format-version: 1.2
data-version: xo/releases/2026-04-26
ontology: xo.obo

! A comment
[Term]
id: XO:1
name: heart disease ! the root
def: "Any disease of the heart." []

[Term]
id: XO:2
name: myocardial infarction {source="XO:9"}
alt_id: XO:7
synonym: "heart \"attack\"! {sic}" EXACT layperson [XO:9]
synonym: "MI" RELATED ABBREVIATION []
synonym: "coronary" EXACT DEPRECATED []
synonym: unquoted
xref: UMLS_CUI:C0027051 {source="XO:9"}
xref: MESH:D009203 "Myocardial Infarction"
is_a: XO:1 {source="XO:9"} ! heart disease
is_a: XO:3
stray words

[Term]
id: XO:3
name: obsolete infarct
is_obsolete: true
replaced_by: XO:2

[Term]
id: XO:4
is_obsolete: true
consider: XO:1

[Term]
id: XO:5

[Typedef]
id: part_of
name: part of
"""


def test_obo(ingest, tmp_path):
    path = tmp_path / "download.obo.gz"
    path.write_bytes(gzip.compress(OBO.encode()))
    found = ingest(path)
    assert identify([path]) == ("xo-2026-04-26", "xo", datetime.date(2026, 4, 26))
    assert found.rows("concepts") == [("XO:1", "heart disease"), ("XO:2", "myocardial infarction")]
    assert set(found.rows("names", "name", "kind", "suppress")) == {
        ("heart disease", "preferred", "N"),
        ("myocardial infarction", "preferred", "N"),
        ('heart "attack"! {sic}', "synonym", "N"),
        ("MI", "inexact", "N"),
        ("coronary", "synonym", "O"),
    }
    assert found.rows("relations") == [("XO:2", "XO:1", "parent")]
    assert found.rows("cross_references") == [("XO:2", "MSH", "D009203"), ("XO:2", "UMLS", "C0027051")]
    assert found.rows("retired") == [
        ("XO:3", "XO:2", "merged"),
        ("XO:4", "XO:1", "related"),
        ("XO:7", "XO:2", "merged"),
    ]
    assert (found.facts["lines"], found.facts["lines_set_aside"]) == (OBO.count("\n"), 4)


@given(
    st.text('ab !{}="\\:', min_size=1).filter(lambda text: text == text.strip()), st.booleans(), st.booleans()
)
def test_an_escaped_obo_value_reads_back(text, qualified, commented):
    written = re.sub(r'([!{}"\\])', r"\\\1", text) + ' {source="X:1"}' * qualified + " ! a remark" * commented
    assert plain_value(written) == text


def tables(tmp_path, **files):
    (tmp_path / "source").mkdir()
    for name, text in files.items():
        (tmp_path / "source" / f"{name}.csv").write_text(text)
    return tmp_path / "source"


def test_tables(ingest, tmp_path):
    source = tables(
        tmp_path,
        Concepts="id,name,is_preferred\n01,Heart attack,N\n2,Heart disease,yes\n"
        "01,Myocardial Infarction,Y\n3,,1\n",
        relations="child,parent\n01,2\n01,2\n01,1\n2,\n",
        semantic_types="id,type\n01,Disease\n",
        cross_references="id,source,code\n01,ICD10,I21\n",
        retired="id,successor\n4,01\n5,\n",
        notes="ignored",
    )
    found = ingest(source)
    assert identify([source]) == (None, None, None)
    assert found.rows("concepts") == [("01", "Myocardial Infarction"), ("2", "Heart disease")]
    assert found.rows("relations") == [("01", "2", "parent")]
    assert found.rows("semantic_types") == [("01", "Disease", "Disease")]
    assert found.rows("cross_references") == [("01", "ICD10", "I21")]
    assert found.rows("retired") == [("4", "01", "merged"), ("5", None, "deleted")]
    assert [found.facts[name] for name in ("lines", "lines_set_aside", "dangling_relations")] == [17, 1, 1]


def test_a_lone_table_without_flags_prefers_each_first_name(ingest, tmp_path):
    source = tables(
        tmp_path, mine="Code,Term,Synonyms,Parents\nZ,Zoster,Shingles|HZ,V\nV,Virosis,,\nZ,Herpes,,\n"
    )
    found = ingest(source / "mine.csv")
    assert found.rows("concepts") == [("V", "Virosis"), ("Z", "Zoster")]
    assert (found.facts["names"], found.facts["lines"]) == (5, 4)
    assert found.rows("relations") == [("Z", "V", "parent")]


def test_one_workbook_can_hold_the_tables(ingest, tmp_path):
    sheets = {
        "Relations": [["child", "parent"], [1, 2]],
        "Terms": [["id", "name"], [1, "Flu"], [2, "Virosis"]],
    }
    with xlsxwriter.Workbook(tmp_path / "mine.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    assert ingest(tmp_path / "mine.xlsx").rows("relations") == [("1", "2", "parent")]


@pytest.mark.parametrize(
    ("concepts", "message"),
    [
        ("id,name,is_preferred\n1,Flu,perhaps\n", "Line 2 .* is_preferred"),
        ("id,name\n", "no concepts"),
        ("id,title\n1,Flu\n", "no column name. Its columns are: id, title"),
    ],
)
def test_a_bad_concepts_table_names_its_fault(ingest, tmp_path, concepts, message):
    with pytest.raises(UserError, match=message):
        ingest(tables(tmp_path, concepts=concepts))


@pytest.mark.parametrize(("name", "concepts"), [("mondo", 23_964), ("mesh", 5_155)])
@pytest.mark.slow
def test_the_shipped_vocabularies_are_whole(ingest, name, concepts):
    facts = ingest(CONF / "vocabularies" / name).facts
    assert (facts["concepts"], facts["lines_set_aside"], facts["dangling_relations"]) == (concepts, 0, 0)
