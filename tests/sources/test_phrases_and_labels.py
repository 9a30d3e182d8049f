import pytest

from eigenterm.core.errors import UserError
from eigenterm.files.archives import bytes_file
from eigenterm.sources.labels import read_labels
from eigenterm.sources.phrases import Example, read_examples, read_phrases


def file(text, name="f.csv"):
    return bytes_file(name, text.encode())


@pytest.mark.parametrize("name", ["f.txt", "f.csv"])
@pytest.mark.parametrize("header", ["", "phrase\n", "Diagnosis\n"])
def test_a_list_keeps_its_commas_and_its_blank_lines(header, name):
    phrases = ["diagnosis, deferred", "", "flu", "problem", "1,2-diol poisoning", "cold", "ague"]
    assert read_phrases(file(header + "\n".join(phrases) + "\n\n", name)).phrases == phrases


def test_a_blank_phrase_keeps_its_place_and_other_columns_are_kept():
    found = read_phrases(file("MRN,Dx,context,\n007, cold ,winter,\n008,,,\n\n,,,\n009,flu,,\n,,,\n"))
    assert found.phrases == ["cold", "", "", "flu"]
    assert found.contexts == ["winter", "", "", ""]
    assert (found.columns, found.column) == (["MRN", "Dx", "context"], "Dx")
    assert found.rows[0] == {"MRN": "007", "Dx": " cold ", "context": "winter"}


def test_a_blank_last_value_that_is_spelt_out_is_a_row():
    assert read_phrases(file('phrase\ncold\n""\n')).phrases == ["cold", ""]


def test_a_table_of_unknown_columns_is_not_taken_for_a_list():
    table = file("mrn,finding\n1,cold\n2,flu\n")
    with pytest.raises(UserError, match=r"mrn, finding\. Choose one with `column`"):
        read_phrases(table)
    assert read_phrases(table, column="Finding").phrases == ["cold", "flu"]


def test_examples_split_composites_and_count_incomplete_rows_aloud(capsys):
    examples = read_examples(file("Phrase,Concept ID\nhead and neck cancer,C1 | C2\nunmapped,\n"))
    assert examples == [Example("head and neck cancer", ("C1", "C2"))]
    assert "line 3" in capsys.readouterr().err


def test_examples_without_a_header_are_refused_without_being_quoted():
    with pytest.raises(UserError, match="names phrase and concept_id") as error:
        read_examples(file("Jo has flu,C1\n"))
    assert "Jo" not in str(error.value)


def test_labels_in_every_spelling():
    labels = read_labels(
        file("report_id,label\n01,Yes\n2.0,0.0\n3,TRUE\n4,Not interesting\n5,unsure\n6,\n7,NA\n01,1.00E+00\n")
    )
    assert labels == {
        "01": "interesting",
        "2": "uninteresting",
        "3": "interesting",
        "4": "uninteresting",
        "5": "unsure",
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,yes\n1,no", "Line 3 .* different label"),
        ("1,-1", "Line 2 .* unknown label"),
        (",yes", "no report_id"),
    ],
)
def test_labels_that_cannot_be_trusted_are_refused(rows, message):
    with pytest.raises(UserError, match=message):
        read_labels(file(f"report_id,label\n{rows}"))
