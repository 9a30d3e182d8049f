from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.core.errors import UserError
from eigenterm.terms.index.settings import EvidenceWeights
from eigenterm.terms.linking.linker import Linker
from tests.terms.linking.editions import NAMES, first, ranking, write_table, write_umls

PHRASES = ["renal abscess", "cold", "chron's disease", "breast and ovarian cancer", "no hedache", "zorblimab"]


@pytest.mark.parametrize(
    ("phrase", "concept"),
    [
        ("heart attack", "C01"),
        ("attacks, heart", "C01"),
        ("AIDS", "C07"),
        ("aids", "C07"),
        ("moderate persistent asthma", "C13"),
        ("Ménière’s disease", "C18"),
        ("type II diabetes mellitus", "C21"),
        ("over-weight", "C36"),
        ("dyspnoea", "C39"),
        ("nausea and vomiting", "C26"),
    ],
)
def test_a_name_in_any_form_is_matched_whole(linker, phrase, concept):
    (result,) = linker.link(phrase)
    assert (result.status, result.best.concept_id, result.best.score) == ("matched", concept, 1)
    assert not result.parts


@pytest.mark.parametrize("phrase", ["renal failure", "acute renal failure", "hearing aids"])
def test_case_changes_nothing(linker, phrase):
    lower, *others = map(ranking, linker.link([phrase, phrase.capitalize(), phrase.upper(), phrase.title()]))
    assert lower[1] and others == [lower] * 3


def test_a_word_is_not_the_acronym_that_it_spells(linker):
    assert first(linker, "hearing aids") == ("uncertain", "C08")
    assert first(linker, "aid")[0] != "matched"


def test_a_typo_is_corrected_and_named_and_never_falls_to_a_generic_concept(linker):
    (result,) = linker.link("chron's disease")
    assert (result.status, result.best.name) == ("uncertain", "Crohn Disease")
    assert result.reason == "unknown word: chron's"


def test_a_stray_measurement_does_not_hide_a_name(linker):
    assert first(linker, "Ménière's disease, 38°") == ("matched", "C18")


def test_a_shared_name_is_ambiguous_in_the_same_order_however_the_rows_came(linker, build_edition, tmp_path):
    shuffled = Linker(build_edition(write_umls(tmp_path, shuffle=1)))
    assert ranking(linker.link("cold", top=2)[0]) == ("ambiguous", [("C14", 1), ("C15", 1)])
    assert first(linker, "cold", top=1) == ("ambiguous", "C14")
    assert shuffled.link(PHRASES) == linker.link(PHRASES)


@pytest.mark.parametrize(
    "phrase", ["zorblimab", "xyzzy", "the of", "???", "12345", "", "  ", None, "x" * 5000]
)
def test_nonsense_has_no_match_and_names_the_edition(linker, phrase):
    (result,) = linker.link([phrase])
    assert (result.status, result.matches, result.edition) == ("no_match", [], "2026AA")
    assert result.reason


def test_a_drug_one_letter_from_another_is_not_matched(linker):
    assert first(linker, "rituxumab") == ("uncertain", "C31")


@pytest.mark.parametrize(
    ("phrase", "concept"),
    [
        ("diabetes mellitus type 1", "C21"),
        ("fracture of right femur", "C22"),
        ("right to left shunt", "C32"),
        ("portal hypotension", "C33"),
    ],
)
def test_a_contradiction_is_listed_but_never_matched(linker, phrase, concept):
    (result,) = linker.link(phrase)
    assert (result.status, result.best.concept_id) == ("uncertain", concept)
    assert "contradicts" in result.reason


@pytest.mark.parametrize("phrase", ["fracture of femur", "diabetes mellitus", "migraine with aura"])
def test_a_detail_that_the_phrase_lacks_is_not_matched(linker, phrase):
    assert first(linker, phrase)[0] == "uncertain"


@pytest.mark.parametrize(
    ("phrase", "concept", "negated"),
    [
        ("no pneumonia", "C20", True),
        ("No evidence of pneumonia", "C20", True),
        ("pt denies headache", "C19", True),
        ("pneumonia ruled out", "C20", True),
        ("absence of tibia", "C34", False),
        ("migraine without aura", "C35", False),
    ],
)
def test_negation_is_flagged_unless_it_is_part_of_the_name(linker, phrase, concept, negated):
    (result,) = linker.link(phrase)
    assert (result.best.concept_id, result.negated) == (concept, negated)


def test_a_composite_has_parts_that_share_their_head(linker):
    (result,) = linker.link("breast and ovarian cancer")
    parts = [(part.phrase, part.best.concept_id) for part in result.parts]
    assert (result.status, parts) == ("matched", [("breast cancer", "C23"), ("ovarian cancer", "C24")])
    assert {match.concept_id for match in result.matches} >= {"C23", "C24"}


@pytest.mark.parametrize(
    ("phrase", "flags"),
    [
        ("no headache or nausea", [True, True]),
        ("headache, no nausea", [False, True]),
        ("no headache; nausea", [True, False]),
        ("no headache but nausea", [True, False]),
    ],
)
def test_each_part_has_its_own_negation(linker, phrase, flags):
    assert [part.negated for part in linker.link(phrase)[0].parts] == flags


def test_a_qualifier_after_a_comma_is_no_second_concept(build_edition, tmp_path):
    names = {
        "A": ["Cell membrane lipid"],
        "B": ["Cell"],
        "C": ["Cell membrane lipid droplet"],
        "D": ["Lipid"],
    }
    names |= {"E": ["Plasma membrane lipid droplet"]}
    linker = Linker(build_edition(write_table(tmp_path, names)))
    (result,) = linker.link("plasma membrane lipid droplet, lipid")
    assert (result.best.concept_id, result.parts) == ("E", [])
    assert len(linker.link("cell, lipid")[0].parts) == 2


def test_the_context_settles_an_abbreviation(linker):
    assert first(linker, "MS")[0] == "ambiguous"
    assert first(linker, "MS", "She has mitral stenosis (MS).") == ("matched", "C30")
    assert first(linker, "MS", "She has multiple sclerosis (MS).") == ("matched", "C29")
    assert first(linker, "MS", "The mitral valve shows stenosis.") == ("ambiguous", "C30")
    assert first(linker, "MI", "We offered motivational interviewing (MI).")[0] != "matched"


def test_a_mined_pair_finds_what_spelling_cannot(linker):
    assert first(linker, "renal abscess")[1] == "C05"


@pytest.mark.parametrize(
    ("phrase", "name", "shared"),
    [
        ("dizzy", "Dizziness", True),
        ("ischemic", "Ischemia", True),
        ("hyperopia", "Hypertension", False),
    ],
)
def test_words_of_one_stem_are_alike_but_not_matched(build_edition, tmp_path, phrase, name, shared):
    linker = Linker(build_edition(write_table(tmp_path, {"A": [f"Chronic {name}"], "B": ["Fever"]})))
    (result,) = linker.link(f"chronic {phrase}", explain=True)
    assert (result.status, result.best.concept_id) == ("uncertain", "A")
    # "Chronic" is half of the name, and a stem gives 0.8 of the other half.
    assert (
        result.best.explanation["name_covered"] >= round(0.9 * EvidenceWeights().name_covered, 3)
    ) is shared


def test_a_shared_word_is_worth_a_doubtful_answer_among_unknown_ones(build_edition, tmp_path):
    names = {"A": ["Battery depletion problem"], "B": ["Occlusion"], "C": ["Leak"]}
    (result,) = Linker(build_edition(write_table(tmp_path, names))).link("battery ran flat again last night")
    assert (result.status, result.best.concept_id) == ("uncertain", "A")
    assert result.confidence < 0.5


def test_a_match_shows_its_name_source_code_and_types(linker):
    match = linker.link("heart attack", target_source="msh")[0].best
    assert (match.name, match.matched_name) == ("Myocardial Infarction", "Heart attack")
    assert (match.source, match.code, match.semantic_types) == ("MSH", "D01", ("Disease or Syndrome",))
    assert linker.link("stroke", target_source="MSH")[0].best.target_codes == ["D020521"]


def test_an_explanation_adds_up_to_the_score(linker):
    match = linker.link("renal abscess", explain=True)[0].best
    assert sum(match.explanation.values()) == pytest.approx(match.score, abs=0.005)


def test_semantic_types_limit_the_search_itself(linker):
    assert first(linker, "cold", semantic_types=["T070"]) == ("matched", "C15")
    assert first(linker, "cold", semantic_types="disease or syndrome") == ("matched", "C14")
    assert first(linker, "stroke", semantic_types=["T121"]) == ("no_match", None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"semantic_types": ["T999"]}, "no semantic type T999"),
        ({"target_source": "ICD10"}, "It has: MSH"),
        ({"top": 0}, "`top` must be"),
        ({"contexts": ["a", "b"]}, "2 contexts"),
    ],
)
def test_a_bad_option_is_named(linker, options, message):
    with pytest.raises(UserError, match=message):
        linker.link(["stroke"], **options)


def test_a_concept_has_its_relatives(linker):
    assert linker.concept("C13").parents == [("C12", "Asthma")]
    assert linker.concept("C10").children == [("C09", "Crohn Disease"), ("C11", "Chronic Disease")]
    assert linker.concept("C16").codes == {"MSH": ["D020521"]}


def test_workers_give_the_same_answers(linker):
    with ThreadPoolExecutor(2) as pool:
        assert list(linker.stream(PHRASES, executor=pool)) == linker.link(PHRASES)


WORDS = st.sampled_from([word for names in NAMES.values() for name in names for word in name.split()])


@given(st.lists(st.lists(WORDS | st.text(max_size=8), max_size=5).map(" ".join), min_size=1, max_size=5))
def test_no_phrase_changes_another(linker, phrases):
    together = linker.link(phrases)
    assert [result.phrase for result in together] == phrases
    assert together == [linker.link([phrase])[0] for phrase in phrases]


@pytest.mark.parametrize(
    "names", [{"A": ["Fever"]}, {"A": ["Fever", "Pyrexia"], "B": ["--"]}, {"A": ["Fever"], "B": ["肺炎"]}]
)
def test_the_smallest_editions_work(build_edition, tmp_path, names):
    linker = Linker(build_edition(write_table(tmp_path, names)))
    assert first(linker, "fevers") == ("matched", "A")
    assert first(linker, "high fever " * 40)[0] != "matched"
    assert first(linker, "cough") == ("no_match", None)


def test_borrowed_synonyms_are_offered_but_not_matched(build_edition, tmp_path):
    source = write_table(tmp_path, {"A": ["Dyspnea"], "B": ["Short stature"], "C": ["Bad breath"]})
    linker = Linker(build_edition(source, background={"vocabularies": []}))
    (result,) = linker.link("short of breath")
    assert (result.status, result.best.concept_id, result.best.source) == ("uncertain", "A", "word list")


def test_a_longer_list_only_adds_to_a_shorter_one(build_edition, tmp_path):
    sides, kinds = (
        ("left", "right", "upper", "lower", "chronic", "acute"),
        ("pain", "ulcer", "mass", "injury"),
    )
    parts = ("lung", "kidney", "breast", "femur", "heart", "liver", "skin", "colon")
    names = {f"C{n}": [" ".join(each)] for n, each in enumerate(product(sides, parts, kinds))}
    linker = Linker(build_edition(write_table(tmp_path, names)))
    for phrase in (
        "left ulcer",
        "chronic limped pain",
        "acute lung injury",
        "kidny mass",
        "lung or skin pain",
    ):
        status, longest = ranking(linker.link(phrase, top=40)[0])
        assert len(longest) > 24, phrase  # more than the first search retrieves
        for top in (1, 5, 9, 20):
            own_status, own = ranking(linker.link(phrase, top=top)[0])
            assert (own_status, own[0]) == (status, longest[0])
            assert " or " in phrase or own == longest[:top]


def test_a_synonym_that_only_inflects_the_initials_is_no_name(build_edition, tmp_path):
    names = {"C1": ["Severe cutaneous adverse reaction", "SCAR", "scarring"], "C2": ["Skin itch", "itching"]}
    linker = Linker(build_edition(write_table(tmp_path, names)))
    assert first(linker, "scarring")[0] != "matched"
    assert first(linker, "itching") == ("matched", "C2")
