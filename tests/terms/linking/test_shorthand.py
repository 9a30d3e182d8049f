"""Shorthand, cut-short words, composites and unsupported matches, as a user of `link` meets them."""

import pytest

from eigenterm.core.home import make_home
from eigenterm.terms.curation import Curator
from eigenterm.terms.linking.linker import Linker
from eigenterm.text.shorthand import current_shorthand
from tests.terms.linking.editions import first, write_table

NAMES = {
    "myotonia": ["Myotonic dystrophy type 2", "DM2"],
    "diabetes": ["Type 2 diabetes mellitus"],
    "mevalonic": ["Mevalonic aciduria", "MVA"],
    "zellweger": ["Zellweger spectrum disorder", "ZWSD"],
    "adenoma": ["Pleomorphic adenoma", "Pleomorphic salivary gland adenoma", "Psa"],
    "crimean": ["Crimean-Congo hemorrhagic fever", "CHF"],
    "failure": ["Congestive heart failure"],
    "acute failure": ["Acute congestive heart failure"],
    "pericarditis": ["Acute pericarditis"],
    "kidney": ["Acute renal failure"],
    "lung": ["Acute respiratory failure"],
    "left hip": ["Fracture of left hip"],
    "right hip": ["Fracture of right hip"],
    "embolism": ["Pulmonary embolism"],
    "infarction": ["Myocardial infarction"],
    **{
        f"infarction {site}": [f"{site} infarction"]
        for site in ["renal", "bone", "splenic", "omental", "spinal", "bowel", "cerebral"]
    },
    "myocardial": ["Myocardial disorder"],
    "freiberg": ["Freiberg infraction"],
    "mitral": ["Congenital mitral insufficiency", "Mitral regurgitation"],
    "nf1": ["Neurofibromatosis type 1", "Recklinghausen disease"],
    "mody": ["Maturity-onset diabetes of the young type 1", "Sugar diabetes"],
    "sugar": ["Diabetes mellitus", "Sugar diabetes", "Diabetes"],
    "pneumonia": ["Pneumonia"],
    "acquired": ["Community-acquired pneumonia"],
    "antiphospholipid": ["Catastrophic antiphospholipid syndrome", "caps"],
    "sepsis": ["Sepsis"],
    "nausea": ["Nausea"],
    "vomiting": ["Vomiting"],
    "b": ["Hepatitis B"],
    "c": ["Hepatitis C"],
    "retinopathy": ["Proliferative diabetic retinopathy"],
    "retinitis": ["Proliferative retinitis"],
}
# The words of a loose synonym are common ones, unlike an eponym.
NAMES |= {f"valve {n}": [f"Regurgitation of valve {n}"] for n in range(12)}


@pytest.fixture(scope="module")
def clinical(build_edition, tmp_path_factory):
    return build_edition(write_table(tmp_path_factory.mktemp("clinical"), NAMES))


@pytest.fixture
def linker(clinical):
    return Linker(clinical)


def parts(result):
    return [part.best.concept_id for part in result.parts or [result]]


@pytest.mark.parametrize(
    ("phrase", "concept"),
    [
        ("DM2", "diabetes"),
        ("CHF", "failure"),
        ("c.h.f.", "failure"),
        ("acute CHF", "acute failure"),
        ("ACUTE CHF", "acute failure"),
        ("L hip fx", "left hip"),
        ("fx of R hip", "right hip"),
        ("PNA", "pneumonia"),
        ("MIs", "infarction"),
    ],
)
def test_shorthand_is_written_out(linker, phrase, concept):
    assert first(linker, phrase) == ("matched", concept)


def test_shorthand_is_not_the_singular_of_a_name(linker):
    assert first(linker, "CAP") == ("uncertain", "acquired")


def test_a_cue_and_a_short_form_are_both_read(linker):
    (result,) = linker.link("r/o PE")
    assert (result.best.concept_id, result.possible, result.cues) == ("embolism", True, ("r/o",))


def test_a_sign_changes_neither_the_meaning_nor_the_doubt(linker):
    assert first(linker, "CHF -") == ("matched", "failure")
    assert first(linker, "?PE") == first(linker, "PE") == ("uncertain", "embolism")


def test_meanings_that_compete_are_ambiguous_until_the_context_chooses(linker):
    alone, in_context = linker.link(["ARF", "ARF"], ["", "Intubated for acute respiratory failure."])
    assert alone.status == "ambiguous"
    assert [match.concept_id for match in alone.matches[:2]] == ["kidney", "lung"]
    assert (in_context.status, in_context.best.concept_id) == ("matched", "lung")


def test_what_the_text_defines_wins(linker):
    (result,) = linker.link("CHF", "Crimean-Congo hemorrhagic fever (CHF) was suspected.")
    assert (result.status, result.best.concept_id) == ("matched", "crimean")


@pytest.mark.parametrize(
    ("phrase", "concept"), [("MVA", "mevalonic"), ("ZWSD", "zellweger"), ("PSA", "adenoma")]
)
def test_an_acronym_of_the_edition_needs_support(linker, phrase, concept):
    assert first(linker, phrase) == ("uncertain", concept)
    (result,) = linker.link(phrase, f"Known {NAMES[concept][0]}.")
    assert (result.status, result.best.concept_id) == ("matched", concept)


def test_the_users_list_adds_replaces_and_switches_off_at_once(linker):
    assert first(linker, "LRI")[0] == "no_match"
    (folder := make_home() / "conf" / "words").mkdir(parents=True)
    (folder / "shorthand.txt").write_text("lri | pneumonia\nARF | acute respiratory failure\nPNA |\n")
    assert first(linker, "LRI") == ("matched", "pneumonia")
    assert first(linker, "ARF") == ("matched", "lung")
    assert first(linker, "PNA")[0] == "no_match"


def test_an_alias_carries_into_a_longer_phrase(clinical, linker):
    assert first(linker, "acute CCHF")[1] != "acute failure"
    Curator(clinical).decide("alias", "CCHF", "failure")
    assert first(linker, "acute CCHF") == ("matched", "acute failure")


@pytest.mark.parametrize(("alias", "other"), [("Rh-", "Rh +"), ("Rh-", "Rh"), ("Rh", "Rh +"), ("Rh", "Rh+")])
def test_an_alias_does_not_reach_another_sign(clinical, linker, alias, other):
    Curator(clinical).decide("alias", alias, "sepsis")
    assert first(linker, alias) == ("matched", "sepsis")
    assert first(linker, other)[0] != "matched"


@pytest.mark.parametrize(
    "text", ["all over", "PAIN ALL OVER", "hearing aids", "L-dopa", "vitamin R", "Crohn's", "anemia NOS"]
)
def test_plain_words_and_letters_are_not_shorthand(text):
    assert current_shorthand().find(text) == []


@pytest.mark.parametrize(
    ("phrase", "concept"),
    [
        ("Prolif diab rtnop", "retinopathy"),
        ("CONGESTIVE HEART FAILU", "failure"),
        ("myocardial infraction", "infarction"),
    ],
)
def test_cut_and_mistyped_words_are_guessed_but_never_matched(linker, phrase, concept):
    assert first(linker, phrase) == ("uncertain", concept)


@pytest.mark.parametrize(
    ("phrase", "concepts"),
    [
        ("PNEUMONIA\\SEPSIS", ["pneumonia", "sepsis"]),
        ("PNA;CHF and sepsis", ["pneumonia", "failure", "sepsis"]),
        ("pneumonia\nsepsis", ["pneumonia", "sepsis"]),
        ("pneumonia with sepsis", ["pneumonia", "sepsis"]),
        ("hepatitis B and C", ["b", "c"]),
        ("n/v", ["nausea", "vomiting"]),
        ("sepsis;SEPSIS", ["sepsis"]),
        ("sepsis;" * 12 + "nausea", ["sepsis", "nausea"]),
    ],
)
def test_composites_are_split(linker, phrase, concepts):
    assert parts(linker.link(phrase)[0]) == concepts


def test_each_entry_keeps_its_own_cue(linker):
    (result,) = linker.link("pneumonia, r/o sepsis")
    assert [(part.best.concept_id, part.possible) for part in result.parts] == [
        ("pneumonia", False),
        ("sepsis", True),
    ]


def test_a_piece_with_no_concept_is_named_and_bars_a_match(linker):
    (result,) = linker.link("SEPSIS;TELEMETRY;PNEUMONIA")
    assert (result.status, parts(result)) == ("uncertain", ["sepsis", "pneumonia"])
    assert result.reason.endswith("not linked: TELEMETRY")


def test_a_concept_that_says_more_than_the_phrase_is_not_matched(linker):
    (result,) = linker.link("mitral regurgitation")
    assert (result.status, result.best.concept_id) == ("uncertain", "mitral")
    assert "congenital" in result.reason
    assert first(linker, "congenital mitral insufficiency") == ("matched", "mitral")
    assert first(linker, "Recklinghausen disease") == ("matched", "nf1")
    assert first(linker, "sugar diabetes")[1] == "sugar"
