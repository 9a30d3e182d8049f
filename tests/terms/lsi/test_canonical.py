import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.core.errors import UserError
from eigenterm.terms.lsi.canonical import canonical_words, learn_forms
from eigenterm.terms.lsi.lexicon import misnamed_lists, read_word_lists, word_lists

THESAURUS = "embolus stenosis diagnosis infection varix sarcoma hypoplasia anemia disease crohn abscess"


@pytest.fixture
def own(home):
    folder = home / "conf" / "words"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def forms():
    return learn_forms(read_word_lists(word_lists()), THESAURUS.split())


def read(text):
    return " ".join(canonical_words(text, learn_forms(read_word_lists(word_lists()), []).get))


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
def test_a_user_extends_and_overrules_the_lists(own, encoding):
    lines = "# Ours\r\nEdema: Dropsy, œdème\r\ncarcinoma:\r\n"
    (own / "near_synonyms.txt").write_bytes(lines.encode(encoding))
    (own / "stop_words.txt").write_bytes("Patient\r\n".encode(encoding))
    assert read("patient with dropsy, œdème, carcinomas, tumor") == "edema edema carcinoma cancer"


def test_a_user_may_reverse_a_shipped_pair(own):
    (own / "near_synonyms.txt").write_text("tumor: cancer")
    assert len(set(read("tumor cancer neoplasm").split())) == 1


@pytest.mark.parametrize(
    "line", ["edema dropsy", ": dropsy", "a: b: c", "stroke: brain attack, cva", "a: x-ray"]
)
def test_a_line_that_would_be_misread_is_refused(own, line):
    (own / "nouns.txt").write_text(f"\n{line}")
    with pytest.raises(UserError, match=r"nouns\.txt, line 2"):
        read_word_lists(word_lists())


def test_a_misnamed_list_is_reported(own):
    (own / "synonyms.txt").touch()
    assert misnamed_lists() == ["synonyms.txt"]


def test_specialist_files_enrich_the_lexicon(own):
    text = "lumina occludes gaol"
    assert read(text) == "lumina occlude gaol"
    (own / "specialist").mkdir()
    for name, row in {
        "LRAGR": "E0000001|lumina|noun|count(thr_plur)|lumen|lumen|",
        "LRNOM": "E0000002|occlusion|noun|E0000003|occlude|verb|",
        "LRSPL": "E0000004|gaol|jail|",
    }.items():
        (own / "specialist" / name).write_text(row + "\n")
    assert read(text) == "lumen occlusion jail"
