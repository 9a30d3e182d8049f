import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.errors import UserError
from eigenterm.home import CONF
from eigenterm.text.canonical import canonical_words, learn_forms
from eigenterm.text.lexicon import read_word_lists, unread_files

SHIPPED = CONF / "words"
THESAURUS = (
    "embolus stenosis diagnosis infection varix sarcoma hypoplasia anemia disease crohn abscess".split()
)


@pytest.fixture(scope="module")
def forms():
    return learn_forms(read_word_lists([SHIPPED]), THESAURUS)


def read_with(folder, text, words=()):
    return " ".join(canonical_words(text, learn_forms(read_word_lists([SHIPPED, folder]), words).get))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Carcinoma of the Lung", "cancer lung"),
        ("PULMONARY NEOPLASMS", "lung cancer"),
        ("malignant tumours", "cancer cancer"),
        ("emboli, stenoses; diagnoses", "embolus stenosis diagnosis"),
        ("infected varices", "infection varix"),
        ("sarcomata sarcomatous abscesses", "sarcoma sarcoma abscess"),
        ("hypoplastic anæmias", "hypoplasia anemia"),
        ("haemorrhagic", "bleed"),
        ("coronary cervical ocular biliary dermal", "coronary cervix eye bile skin"),
        ("colorectal", "colon rectum"),
        ("Crohn’s disease, Ménière's", "crohn disease meniere"),
        ("AIDS, diabetes, herpes", "aids diabetes herpes"),
        ("hepatitis A", "hepatitis a"),
        ("the of", ""),
        ("zorbolic zorbing zorbs", "zorbolic zorbing zorb"),  # no cut stems
    ],
)
def test_shipped_lists_and_rules(forms, text, expected):
    assert " ".join(canonical_words(text, forms.get)) == expected


def test_canonical_words_are_their_own_forms(forms):
    assert {forms[noun] for form in forms.values() for noun in form.split() if forms[noun] != noun} == set()


@given(st.lists(st.from_regex(r"(path|cyst)(o|ic|al|ous|i|us|a|e|s|y|ly|osis){0,3}", fullmatch=True)))
def test_forms_do_not_depend_on_the_order_of_the_words(words):
    circle = {"cyst": "path", "path": "cyst"}
    assert learn_forms(circle, words) == learn_forms(dict(reversed(circle.items())), reversed(words))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_user_extends_and_overrules_the_lists(tmp_path, encoding):
    lines = "# Ours\r\nEdema: Dropsy, œdème\r\ncarcinoma:\r\n"
    (tmp_path / "near_synonyms.txt").write_bytes(lines.encode(encoding))
    (tmp_path / "stop_words.txt").write_bytes("Patient\r\n".encode(encoding))
    assert (
        read_with(tmp_path, "patient with dropsy, œdème, carcinomas, tumor") == "edema edema carcinoma cancer"
    )


def test_a_user_may_reverse_a_shipped_pair(tmp_path):
    (tmp_path / "near_synonyms.txt").write_text("tumor: cancer")
    assert len(set(read_with(tmp_path, "tumor cancer neoplasm").split())) == 1


@pytest.mark.parametrize(
    "line", ["edema dropsy", ": dropsy", "a: b: c", "stroke: brain attack, cva", "a: x-ray"]
)
def test_a_line_that_would_be_misread_is_refused(tmp_path, line):
    (tmp_path / "nouns.txt").write_text(f"\n{line}")
    with pytest.raises(UserError, match=r"nouns\.txt, line 2"):
        read_word_lists([tmp_path])


def test_a_misnamed_list_is_reported(tmp_path):
    (tmp_path / "synonyms.txt").touch()
    assert unread_files([SHIPPED, tmp_path]) == ["synonyms.txt"]


def test_specialist_files_enrich_the_lexicon(tmp_path):
    text = "lumina occludes gaol"
    assert read_with(tmp_path, text) == "lumina occlude gaol"
    (tmp_path / "specialist").mkdir()
    for name, row in {
        "LRAGR": "E0000001|lumina|noun|count(thr_plur)|lumen|lumen|",
        "LRNOM": "E0000002|occlusion|noun|E0000003|occlude|verb|",
        "LRSPL": "E0000004|gaol|jail|",
    }.items():
        (tmp_path / "specialist" / name).write_text(row + "\n")
    assert read_with(tmp_path, text) == "lumen occlusion jail"
