from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import eigenterm
from eigenterm.terms.annotation import annotator as annotation
from eigenterm.terms.annotation import passages
from eigenterm.terms.curation import load_curator
from eigenterm.text.normal import TOKEN


def found(annotator, text):
    return [(mention.text, mention.concept_id) for mention in annotator.annotate(text)[0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She has moderate persistent asthma.", [("moderate persistent asthma", "MODERATE")]),
        ("Two heart attacks", [("heart attacks", "MI")]),
        ("HAEMORRHAGES NOTED", [("HAEMORRHAGES", "BLEED")]),
        ("cancer of the breast", [("cancer of the breast", "BREAST")]),
        ("Infarction, myocardial.", [("Infarction, myocardial", "MI")]),
        ("38° 😀 Meniere’s disease", [("Meniere’s disease", "MENIERE")]),
        ("Me\u0301nie\u0300re disease", [("Me\u0301nie\u0300re disease", "MENIERE")]),
        ("heart\r\nfailure", [("heart\r\nfailure", "HEART")]),
        ("thrombo-embolism", [("thrombo-embolism", "CLOT")]),
        ("He became hypotensive", [("hypotensive", "LOW")]),
        ("atrial fibrilation", [("atrial fibrilation", "FIBRILLATION")]),
        ("a renal abscess", [("renal abscess", "KIDNEY")]),
        ("liver dysfunction", [("liver dysfunction", "LIVER")]),
        ("breast and ovarian cancers", [("breast", "BREAST"), ("ovarian cancers", "OVARY")]),
        (
            "lung, breast, or ovarian cancer",
            [("lung", "LUNG"), ("breast", "BREAST"), ("ovarian cancer", "OVARY")],
        ),
        ("cleft lip and palate", [("cleft lip", "LIP"), ("palate", "PALATE")]),
        ("anxiety, depression", [("anxiety", "ANXIETY"), ("depression", "DEPRESSION")]),
        ("developed a hepatitis", [("hepatitis", "HEPATITIS")]),
        ("hepatitis A infection", [("hepatitis A", "HEPATITIS-A"), ("infection", "INFECTION")]),
        (
            "Wilson disease (WD). WD is rare; WDR is not.",
            [("Wilson disease", "WILSON"), *[("WD", "WILSON")] * 2],
        ),
        ("He has AIDS.", [("AIDS", "AIDS")]),
        ("HISTORY OF AIDS", [("AIDS", "AIDS")]),
        ("PT HAD AN MI", [("MI", "MI")]),
        ("Mitral stenosis. The MS is mild.", [("Mitral stenosis", "MITRAL"), ("MS", "MITRAL")]),
        ("AORTIC STENOSIS (AS) AS WELL AS", [("AORTIC STENOSIS", "AORTIC"), ("AS", "AORTIC")]),
        ("calor and an AAA", [("calor", "FEVER"), ("AAA", "AAA")]),
        ("renal calculi", [("renal calculi", "STONE")]),
        ("h/o CHF", [("CHF", "HEART")]),
        ("L hip fx", [("hip fx", "HIP")]),
        ("acute CHF", [("acute CHF", "ACUTE-HEART")]),
        ("PT WITH PVD", [("PVD", "PVD")]),
        ("familial, recurrent angioedema", [("angioedema", "SWELLING")]),
        ("Mevalonic aciduria. The MVA is mild.", [("Mevalonic aciduria", "MVA"), ("MVA", "MVA")]),
        ("heart failure (hf), so hf", [("heart failure", "HEART"), *[("hf", "HEART")] * 2]),
        ("aortic stenosis (as) as well", [("aortic stenosis", "AORTIC"), ("as", "AORTIC")]),
        ("a common cold", [("common cold", "COLD")]),
        ("THE ARM WAS FRACTURED", [("FRACTURED", "FRACTURE")]),
    ],
)
def test_mentions(annotator, text, expected):
    assert found(annotator, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "hearing aids",
        "PCP to follow after the MVA",
        "severe angioedema",
        "grade 4",
        "an intermittent alarm",
        "Drs Smith and Jones",
        "THE DRS AGREED",
        "The HEARING AIDS were returned.",
        "TWO AAA BATTERIES",
        "ALL HEARING AIDS WERE RETURNED. THE UNIT WAS COLD. MS SMITH CALLED.",
        "all of it was cold",
        "The delay was 40 MS in all.",
        "an automated imaging data system (AIDS). The AIDS failed.",
        "A SCAR ON THE LUNG",
        "the disease",
        "the heart. Failure of the pump",
        "heart and failure",
        "THE LEAD WAS FRACTURED",
        "fracture of the catheter",
        "",
        "?!",
    ],
)
def test_words_and_acronyms_that_are_no_mention(annotator, text):
    assert found(annotator, text) == []


def test_semantic_types_choose_the_concepts(annotator):
    (mentions,) = annotator.annotate("asthma and pain", semantic_types="sign or symptom")
    assert [mention.concept_id for mention in mentions] == ["PAIN"]


def test_a_variant_scores_below_a_name(annotator):
    name, variant = annotator.annotate("No hypotension today, but he was hypotensive.")[0]
    assert (name.score, name.negated, variant.negated) == (1, True, False)
    assert 0 < variant.score < 1
    assert variant.name == variant.matched_name == "Hypotension"


PIECES = ["heart", "attack", "no", "pain", "a", "Wilson disease (WD)", "WD", "breast and", "ovarian cancer"]
PIECES += [
    "MS",
    "AIDS",
    "hepatitis",
    "A",
    "HER2-",
    "type",
    "Ia",
    "İ",
    "ß",
    "(",
    ")",
    ",",
    ".",
    "\n",
    "\x00",
    "😀",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map(" ".join)


@given(st.lists(TEXTS, max_size=5))
def test_offsets_are_exact_and_neighbours_in_a_batch_change_nothing(annotator, texts):
    together = annotator.annotate(texts)
    assert together == [annotator.annotate(text)[0] for text in texts]
    for text, mentions in zip(texts, together, strict=True):
        assert all(text[each.start : each.end] == each.text != "" for each in mentions)
        assert all(left.end <= right.start for left, right in pairwise(mentions))


@given(TEXTS | st.text("aiIvxb type'2-,.é+", max_size=20))
def test_the_short_cut_gives_the_linkers_tokens(text):
    assert passages.PIECES.findall(text) == TOKEN.findall(text)


def test_every_text_keeps_its_place_across_batches(annotator, monkeypatch):
    monkeypatch.setattr(annotation, "BATCH_CHARACTERS", 8)
    counts = map(len, annotator.annotate(["heart", "attack", None, "pain, asthma", float("nan"), "pain"]))
    assert list(counts) == [0, 0, 0, 2, 0, 1]


def test_bad_input_is_refused(annotator):
    with pytest.raises(eigenterm.UserError, match="Text 2 is longer than the limit"):
        annotator.annotate(["pain", "x" * 1_000_001])
    with pytest.raises(eigenterm.UserError, match="Text 1 is a bytes"):
        annotator.annotate([b"pain"])
    with pytest.raises(eigenterm.UserError, match="--edition small --experiment default"):
        annotation.Annotator(replace(annotator.build, experiment="lsi", _folders={}))


def test_curators_decisions_apply_to_an_open_annotator(edition):
    annotator, curator = eigenterm.load_annotator(), load_curator()
    text = "XMI-2 with a cold, bleeding and asthma"
    assert found(annotator, text) == [("bleeding", "BLEED"), ("asthma", "ASTHMA")]
    curator.decide("alias", "XMI-2", "MI")
    curator.decide("alias", "cold", "COLD")
    curator.decide("veto", "bleeding", "BLEED")
    curator.decide("prefer", "Wheezing sickness", "ASTHMA")
    assert found(annotator, text) == [("XMI-2", "MI"), ("cold", "COLD"), ("asthma", "ASTHMA")]
    assert annotator.annotate(text)[0][-1].name == "Wheezing sickness"


def test_a_vetoed_name_leaves_room_for_a_shorter_one(edition):
    load_curator().decide("veto", "cerebral hemorrhage", "BRAIN-BLEED")
    assert found(eigenterm.load_annotator(), "a cerebral hemorrhage") == [("hemorrhage", "BLEED")]


def test_users_lists_are_laid_over_the_shipped_ones(edition):
    (edition / "conf/words").mkdir()
    (edition / "conf/words/common_words.txt").write_text("pain\n")
    (edition / "conf/words/shorthand.txt").write_text("MI\nHFX | heart failure\n")
    assert found(eigenterm.load_annotator(), "MI, PAIN AND HFX") == [("HFX", "HEART")]
