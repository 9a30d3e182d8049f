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


@pytest.mark.parametrize(
    "content",
    [
        "visit,dx,description\n1,J45.909,asthma\n2,M10.9,gout\n",
        "Visit,Diagnosis,\n,Code,Description\n1,J45,asthma\n2,M10,gout\n",
        "Primary diagnosis\nasthma\ngout\n",
        "My list\n\nphrase\nasthma\ngout\n",
    ],
)
def test_the_column_of_words_is_found(content):
    assert read_phrases(file(content)).phrases == ["asthma", "gout"]


def test_a_title_is_not_taken_for_the_header_of_the_first_column():
    with pytest.raises(UserError, match="no column phrase"):
        read_phrases(file("Diagnosis,\nPatient,Finding\nA,flu\nB,gout\n"))


def test_a_header_word_in_a_list_is_a_phrase(capsys):
    assert read_phrases(file("asthma\nphrase\nacne\n", "f.txt")).phrases == ["asthma", "phrase", "acne"]
    assert "list with no header" in capsys.readouterr().err


def test_ids_that_were_saved_as_numbers_are_mended_but_dotted_codes_are_not():
    def ids(*cells):
        examples = read_examples(file("phrase;concept_id\n" + "".join(f"flu;{cell}\n" for cell in cells)))
        return [example.concept_ids[0] for example in examples]

    assert ids("22298006.0", "2.2298006E+07", "22,298,006", "250.0", "250.1") == [
        *["22298006"] * 3,
        "250.0",
        "250.1",
    ]
    assert ids("7.0", "250.0") == ["7", "250"]
    with pytest.raises(UserError, match="rounded the concept_id on line 2"):
        ids("1.08369E+16")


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
        file(
            "report_id,label\n01,Yes\n2.0,0.0\n3,TRUE\n4,Not interesting\n5,unsure\n6,\n7,NA\n"
            "8,N/A\n9,#N/A\n01,1.00E+00\n"
        )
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
