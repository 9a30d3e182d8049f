import pytest

from eigenterm.text.same_phrase import are_same_phrase

SAME = """PCOS|pcos; UTIs|uti; swollen legs|SWOLLEN LEG; NSTEMI-2|nstemi 2; HER2+ tumour|her2 positive tumor;
    Rh-|Rh -; Rh−|rh -ve; type II diabetes|type 2 diabetes; DM, NOS|dm; pain in the chest|PAIN IN CHEST;
    cysts|cyst; pre- and post-op pain|pre and post op pain; Ménière's|meniere;
    diabetes - type 2|diabetes type 2"""
DIFFERENT = """PCOS|PCO; pcos flare|pco flare; AIDS|aid; ARDS|ard; SIDS RISK|SID RISK; severe AT|severe;
    IV|4; LT|left; HER2- breast cancer|HER2 + breast cancer; HER2- breast cancer|HER2 breast cancer; Rh-|Rh +;
    Rh-|Rh; ER+/PR-|ER-/PR+; (-) HIV|(+) HIV; (-) HIV|HIV; HIV -ve|HIV +ve; ↑K|↓K;
    #NOF|NOF; BMI≥30|BMI≤30; A-|A+"""


def pairs(listed):
    return [pair.strip().split("|") for pair in listed.split(";")]


@pytest.mark.parametrize(("one", "other"), pairs(SAME))
def test_case_spacing_plurals_and_spelling_do_not_count(one, other):
    assert are_same_phrase(one, other) and are_same_phrase(other, one)


@pytest.mark.parametrize(("one", "other"), pairs(DIFFERENT))
def test_a_sign_or_another_acronym_counts(one, other):
    assert not are_same_phrase(one, other) and not are_same_phrase(other, one)
