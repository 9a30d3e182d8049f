import pytest

import eigenterm
from eigenterm.store.catalog import open_edition
from eigenterm.terms.index.concepts import Concepts
from eigenterm.web.rendering import render
from tests.quick_builds import skip_dagster


def answer(phrase, edition=None):
    [result] = eigenterm.load_linker(edition).link(phrase)
    return result.best and result.best.concept_id, result.status


@pytest.mark.parametrize(
    ("phrase", "code", "status"),
    [
        ("pneumonia", "J18.9", "matched"),
        ("congenital pneumonia", "P23.9", "matched"),
        ("type 2 diabetes mellitus", "E11.9", "matched"),
        ("type 2 diabetes mellitus with neuropathy", "E11.4", None),
        ("type 2 diabetes mellitus without neuropathy", "E11.9", None),
        ("systolic heart failure", "I50.20", "matched"),
        ("chronic systolic CHF", "I50.22", "matched"),
        ("systolic heart failure, acute on chronic", "I50.23", "matched"),
        ("decompensated heart failure", "I50.9", "uncertain"),
        ("hypertension, poorly documented, on three drugs", "I10", "uncertain"),
        ("bowel cancer", "C18.9", "matched"),
        ("hip fracture", "S72.009A", "uncertain"),
        ("L hip fx", "S72.002A", "uncertain"),
        ("open fracture of right hip", "S72.001B", "uncertain"),
        ("right hip fracture, subsequent encounter", "S72.001D", "matched"),
        ("Fracture of nasal bones, sequela", "S02.2XXS", "matched"),
        ("history of stroke", "Z86.73", "matched"),
        ("mother had a stroke", "Z82.3", "matched"),
        ("h/o bowel cancer", "Z85.0", "matched"),
        ("history of hypertension", "Z86.79", "uncertain"),
        ("no history of stroke", "I63.9", "matched"),
        ("s/p left total knee replacement", "Z96.652", "matched"),
        ("screening for bowel cancer", "Z12.11", "matched"),
        ("at risk of stroke", "I63.9", "uncertain"),
        ("E11.9", "E11.9", "matched"),
        ("s72002a", "S72.002A", "matched"),
        ("ICD10CM:I10", "I10", "matched"),
        ("E11", "E11", "uncertain"),
        ("E1.19", None, "no_match"),
        ("Other", None, "no_match"),
        ("I11", None, "no_match"),
    ],
)
def test_link(phrase, code, status):
    found = answer(phrase)
    assert found == (code, status or found[1])


def test_a_doubt_in_the_middle_opens_a_second_finding():
    [result] = eigenterm.load_linker().link("low back pain r/o pneumonia")
    assert [(part.best.concept_id, part.possible) for part in result.parts] == [
        ("M54.50", False),
        ("J18.9", True),
    ]


def test_every_title_finds_its_own_code_and_no_answer_is_a_parent():
    concepts = open_edition().open(Concepts).table.to_pylist()
    results = eigenterm.load_linker().link([concept["name"] for concept in concepts])
    assignable = {concept["concept_id"] for concept in concepts if concept["assignable"]}
    assert {match.concept_id for result in results for match in result.matches} == assignable
    for concept, result in zip(concepts, results, strict=True):
        if concept["assignable"]:
            assert (result.best.concept_id, result.status) == (concept["concept_id"], "matched")


def test_a_match_and_a_concept_show_their_path_and_notes():
    linker = eigenterm.load_linker()
    match = linker.link("heart failure")[0].best
    assert match.path == [
        "I00-I99 Diseases of the circulatory system",
        "I10-I69 Heart and vessels",
        "I50 Heart failure",
    ]
    assert match.excludes == ["Excludes1: neonatal cardiac failure (P29.0)"]
    concept = linker.concept("i5021")
    assert [id for id, _ in concept.path] == ["I00-I99", "I10-I69", "I50", "I50.2"]
    assert [(note.concept_id, note.kind) for note in concept.notes] == [("I50", "Excludes1")]
    panel = render("lookup/concept.html", concept=concept).body.decode()
    assert "Can be assigned" in panel and "neonatal cardiac failure" in panel and "Heart and vessels" in panel


def test_annotate():
    texts = [
        "Patient with hypertension, pneumonia, diabetes and a left hip fracture.",
        "History of stroke. History of hypertension. Her father had a stroke.",
    ]
    found = [[mention.concept_id for mention in own] for own in eigenterm.load_annotator().annotate(texts)]
    assert found == [["I10", "J18.9", "E11.9", "S72.002A"], ["Z86.73", "I10", "Z82.3"]]


def test_a_code_that_becomes_a_parent_needs_a_new_mapping(tmp_path):
    assert open_edition().name == "icd10cm-2026"
    (mappings := tmp_path / "mine.csv").write_text("concept_id\nM54.5\nI10\n")
    back, pressure = eigenterm.review_mappings("icd10cm-2021", "icd10cm-2026", mappings)
    assert (back.action, back.new_concept_id, pressure.action) == ("review", "", "keep")
    assert "M54.50" in back.reason


def test_a_table_of_icd_codes_gets_the_same_rules(tmp_path, monkeypatch, built_home):
    concepts = open_edition().open(Concepts).table.to_pylist()
    rows = "".join(f"{row['concept_id'].replace('.', '')}\t{row['name']}\n" for row in concepts)
    (table := tmp_path / "codes.tsv").write_text(f"code\tdescription\n{rows}")
    monkeypatch.setenv("EIGENTERM_HOME", str(tmp_path / "home"))
    skip_dagster(monkeypatch)
    (examples := tmp_path / "examples.csv").write_text("phrase,concept_id\nnose check,S022XXD\n")
    eigenterm.build_terms(table, experiments=[built_home.parent / "default.yaml"], examples=examples)
    assert answer("nose check") == ("S022XXD", "matched")
    assert [answer(phrase) for phrase in ("pneumonia", "E11.9")] == [("J189", "matched"), ("E119", "matched")]
    assert answer("fracture of nasal bones") == ("S022XXA", "uncertain")


def test_omop_answers_are_standard_concepts_with_their_details():
    linker = eigenterm.load_linker("omop-2024-08-30")
    match = linker.link("wheezy bronchitis")[0].best
    details = match.domain, match.concept_class, match.vocabulary, match.concept_code
    assert (match.concept_id, *details) == ("2", "Condition", "Disorder", "SNOMED", "1002")
    assert linker.link("asthma")[0].status == "ambiguous"
    assert linker.link("asthma", domains="meas value")[0].best.concept_id == "3"
    assert linker.link("asthma", vocabularies=["SNOMED"])[0].status == "matched"
    codes = ["J45909", "1002", "SNOMED 1002", "5", "7", "J45.991", "vapours"]
    found = [{match.concept_id for match in result.matches} for result in linker.link(codes)]
    assert found == [{"2"}, {"2"}, {"2"}, {"2"}, {"1"}, {"2", "4"}, set()]
    with pytest.raises(eigenterm.UserError, match=r"no domain Drug\. It has: Condition, Meas Value"):
        linker.link("asthma", domains="Drug")
