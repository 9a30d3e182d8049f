import csv
import datetime
import io
import json
import shutil

import pytest

from eigenterm.core.errors import UserError
from eigenterm.sources.vocabularies.identify import identify
from eigenterm.sources.vocabularies.obo import plain_value
from tests.clinical_releases import ATHENA, INDEX, tabbed, write_files, write_icd


def one_file(folder, name, text):
    return write_files(folder, {name: text if isinstance(text, str) else json.dumps(text)}) / name


def test_icd_codes_seventh_characters_and_names(ingest, tmp_path):
    archive = shutil.make_archive(tmp_path / "icd10cm-april-2026", "zip", write_icd(tmp_path / "icd"))
    found = ingest(tmp_path / archive)
    assert identify([tmp_path / "icd"]) == ("icd10cm-2026", "icd10cm", datetime.date(2025, 10, 1))
    assert identify([tmp_path / archive]) == ("icd10cm-2026-april", "icd10cm", datetime.date(2026, 4, 1))
    assignable = dict(found.rows("concept_details", "concept_id", "assignable"))
    assert {code for code in assignable if code.startswith("S02") and assignable[code]} == {
        f"S02.2XX{seventh}" for seventh in "ABDS"
    }
    assert [assignable[code] for code in ("I10", "I50", "I50.2", "I50.20")] == [True, False, False, True]
    assert {
        ("I50.9", "heart failure"),
        ("I50.9", "senile heart failure"),
        ("I50.20", "systolic heart failure"),
        ("I63.9", "apoplexy"),
        ("C18", "bowel cancer"),
    } <= {(code, name.lower()) for code, name in found.rows("names", "concept_id", "name")}
    assert not [
        name for (name,) in found.rows("names", "name") if "neonatal" in name or "classifiable" in name
    ]
    assert ("I50", "Excludes1", "neonatal cardiac failure (P29.0)") in found.rows("concept_notes")
    assert ("a code that the list lacks", 1) in found.rows("accounting", "reason", "lines")


@pytest.mark.slow
def test_a_whole_icd_release_without_an_index_borrows_the_bundled_one(ingest, tmp_path, monkeypatch):
    monkeypatch.setattr("eigenterm.sources.vocabularies.icd10cm.release.FEWEST_IN_WHOLE_RELEASE", 2)
    codes = "I10     Essential (primary) hypertension\nR55     Syncope and collapse\nE872    Acidosis\n"
    found = ingest(one_file(tmp_path, "icd10cm_codes_2027.txt", codes))
    names = {(code, name.lower()) for code, name in found.rows("names", "concept_id", "name")}
    assert {("I10", "hypertension"), ("R55", "syncope"), ("E87.2", "metabolic acidosis")} <= names
    assert set(found.rows("accounting", "outcome", "lines")) == {("kept", 3)}


def test_the_index_gives_no_fragment_as_a_name(ingest, tmp_path):
    terms = """<mainTerm><title>Cancer</title>
      <term level="1"><title>unspecified site</title><code>C18.9</code></term></mainTerm>
    <mainTerm><title>Cancer<nemod>(o)</nemod></title><code>I10</code></mainTerm>
    <mainTerm><title>Treatment</title>
      <term level="1"><title>left without being seen</title><code>I10</code></term></mainTerm></letter>"""
    folder = write_files(write_icd(tmp_path), {"index.xml": INDEX.replace("</letter>", terms)})
    names = ingest(folder).rows("names", "concept_id", "name")
    assert [code for code, name in names if name.lower() in ("cancer", "left")] == ["C18.9"]


def test_cms_files(ingest, tmp_path):
    rows = [("J18", 0, "Pneumonia"), ("J189", 1, "Pneumonia, unspecified"), ("I10", 1, "Hypertension")]
    order = "".join(
        f"{n:05} {key:7} {flag} {title:60} {title}\r\n" for n, (key, flag, title) in enumerate(rows)
    )
    codes = "".join(f"{key:7} {title}\r\n" for key, flag, title in rows if flag)
    both = write_files(tmp_path / "cms", {"icd10cm_order_2024.txt": order, "icd10cm_codes_2024.txt": codes})
    assert identify([both]).edition == "icd10cm-2024"
    assert ingest(both).rows("relations") == [("J18.9", "J18", "parent")]
    alone = ingest(both / "icd10cm_codes_2024.txt")
    assert alone.rows("concepts") == [("I10", "Hypertension"), ("J18.9", "Pneumonia, unspecified")]


def saved_again(text, **dialect):
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows(line.split("\t") for line in text.splitlines())
    return saved.getvalue()


@pytest.mark.parametrize("dialect", [None, {"delimiter": "\t"}, {"quoting": csv.QUOTE_ALL}])
def test_athena_keeps_valid_standard_concepts_and_leads_other_names_to_them(ingest, tmp_path, dialect):
    files = {name: saved_again(text, **dialect) if dialect else text for name, text in ATHENA.items()}
    found = ingest(write_files(tmp_path, files))
    assert identify([tmp_path]) == ("omop-2024-08-30", "omop", datetime.date(2024, 8, 30))
    assert found.rows("concepts") == [
        ("1", "Disorder of lung"),
        ("2", "Asthma"),
        ("3", "Asthma"),
        ("4", '"Barking cough'),
    ]
    assert [
        row[1:]
        for row in found.rows("names", "concept_id", "name", "kind", "language", "code")
        if row[0] == "2"
    ] == [
        ("Asma", "synonym", "4182511", "1002"),
        ("Asthma with cough", "inexact", "ENG", "J45.991"),
        ("Asthma", "preferred", "ENG", "1002"),
        ("Bronchial asthma", "synonym", "ENG", "1002"),
        ("Wheezing disease", "synonym", "ENG", "J45.909"),
        ("Wheezy bronchitis", "synonym", "ENG", "J45.909"),
    ]
    assert found.rows("relations") == [("2", "1", "parent"), ("4", "1", "parent")]
    assert found.rows("retired") == [
        ("5", "2", "merged"),
        ("6", "2", "related"),
        ("6", "4", "related"),
        ("7", "1", "merged"),
        ("8", None, "deleted"),
    ]
    lines = sum(text.count("\n") for name, text in ATHENA.items() if name != "VOCABULARY.csv")
    assert (found.facts["lines"], found.facts["lines_set_aside"]) == (lines, 2)


def test_a_cut_down_concept_table_still_loses_its_invalid_concepts(ingest, tmp_path):
    rows = "concept_id,concept_name,standard_concept,invalid_reason\n1,Gout,S,\n2,Vapours,S,D\n3,Podagra,,\n"
    assert ingest(one_file(tmp_path, "export.csv", f"Our concepts\n{rows}")).rows("concepts") == [
        ("1", "Gout")
    ]


def test_snomed_snapshot_with_an_extension(ingest, tmp_path):
    start, full, synonym = "id|effectiveTime|active", "900000000000003001", "900000000000013009"
    files = {
        "Snapshot/sct2_Concept_Snapshot_INT_20260101.txt": tabbed(
            start, "1|2002|1", "2|2002|1", "3|2020|0", "4|2002|1"
        ),
        "Snapshot/sct2_Concept_Snapshot_US1000124_20260301.txt": tabbed(start, "4|2026|0"),
        "Full/sct2_Concept_Full_INT_20260101.txt": tabbed(start, "3|2002|1"),
        "Snapshot/sct2_Description_Snapshot-en_INT_20260101.txt": tabbed(
            f"{start}|conceptId|languageCode|typeId|term",
            f"11|2002|1|1|en|{full}|Disease (disorder)",
            f"21|2002|1|2|en|{full}|Anemia finding (disorder)",
            f"22|2002|1|2|en|{synonym}|Anaemia",
            f"23|2002|1|2|en|{synonym}|Anemia",
            f"24|2002|0|2|en|{synonym}|Thin blood",
            f"31|2002|1|3|en|{synonym}|Chlorosis",
        ),
        "Snapshot/der2_cRefset_LanguageSnapshot-en_INT_20260101.txt": tabbed(
            f"{start}|refsetId|referencedComponentId|acceptabilityId",
            "a|2002|1|900000000000508004|22|900000000000548007",
            "b|2002|1|900000000000509007|23|900000000000548007",
        ),
        "Snapshot/sct2_Relationship_Snapshot_INT_20260101.txt": tabbed(
            f"{start}|sourceId|destinationId|typeId", "7|2002|1|2|1|116680003", "8|2002|0|1|2|116680003"
        ),
        "Snapshot/sct2_StatedRelationship_Snapshot_INT_20260101.txt": tabbed(
            f"{start}|sourceId|destinationId|typeId", "9|2002|1|1|2|116680003"
        ),
        "Snapshot/der2_cRefset_AssociationSnapshot_INT_20260101.txt": tabbed(
            f"{start}|refsetId|referencedComponentId|targetComponentId", "c|2020|1|900000000000527005|3|2"
        ),
    }
    found = ingest(write_files(tmp_path, files))
    assert identify([tmp_path]) == ("snomedct-us-2026-03-01", "snomedct-us", datetime.date(2026, 3, 1))
    assert found.rows("concepts") == [("1", "Disease"), ("2", "Anemia")]
    assert found.rows("names", "name") == [("Anaemia",), ("Anemia finding",), ("Anemia",), ("Disease",)]
    assert found.rows("relations") == [("2", "1", "parent")]
    assert found.rows("retired") == [("3", "2", "merged"), ("4", None, "deleted")]
    assert found.rows("semantic_types", "concept_id", "type_name") == [("1", "disorder"), ("2", "disorder")]


def test_mesh_xml(ingest, tmp_path):
    def record(id, name, number, narrower):
        return f"""<DescriptorRecord><DescriptorUI>{id}</DescriptorUI>
        <DescriptorName><String>{name}</String></DescriptorName>
        <SeeRelatedList><DescriptorUI>D9</DescriptorUI></SeeRelatedList>
        <TreeNumberList><TreeNumber>{number}</TreeNumber></TreeNumberList>
        <ConceptList><Concept PreferredConceptYN="N"><TermList><Term><String>{narrower}</String></Term>
        </TermList></Concept></ConceptList></DescriptorRecord>"""

    records = record("D1", "Lung Diseases", "C08", "Pneumopathy") + record(
        "D2", "Asthma", "C08.127", "Wheeze"
    )
    file = one_file(tmp_path, "desc2026.xml", f"<DescriptorRecordSet>{records}</DescriptorRecordSet>")
    assert identify([file]) == ("mesh-2026", "mesh", datetime.date(2026, 1, 1))
    assert ingest(file).rows("relations") == [("D2", "D1", "parent")]
    assert ("D2", "Wheeze", "inexact") in ingest(file).rows("names", "concept_id", "name", "kind")


CODE_SYSTEM = {
    "concept": [
        {
            "code": "lung",
            "display": "Lung problem",
            "property": [{"code": "notSelectable", "valueBoolean": True}],
            "concept": [{"code": "a", "display": "Asthma", "designation": [{"value": "Wheeze"}]}],
        },
        {"code": "c", "display": "Croup", "property": [{"code": "parent", "valueCode": "lung"}]},
        {"code": "v", "display": "Vapours", "property": [{"code": "status", "valueCode": "retired"}]},
    ],
    "date": "2026-02-03",
    "resourceType": "CodeSystem",
    "url": "http://example.org/CodeSystem/problems",
    "version": "2.1",
}


@pytest.mark.parametrize(
    "document", [CODE_SYSTEM, {"resourceType": "Bundle", "entry": [{"resource": CODE_SYSTEM}]}]
)
def test_fhir_code_system(ingest, tmp_path, document):
    found = ingest(file := one_file(tmp_path, "system.json", document))
    assert identify([file]) == ("problems-2.1", "problems", datetime.date(2026, 2, 3))
    assert found.rows("names", "concept_id", "name") == [
        ("a", "Asthma"),
        ("a", "Wheeze"),
        ("c", "Croup"),
        ("lung", "Lung problem"),
    ]
    assert found.rows("relations") == [("a", "lung", "parent"), ("c", "lung", "parent")]
    assert found.rows("retired") == [("v", None, "deleted")]
    assert found.rows("concept_details", "concept_id", "assignable") == [("lung", False)]


def test_obo_graphs_give_what_the_obo_file_gives(ingest, tmp_path):
    obo = """format-version: 1.2
data-version: http://example.org/xo/releases/v3.85.0/xo.owl
ontology: xo
[Term]
id: XO:1
name: disease
xref: MESH:D1 {source="MONDO:equivalentTo", source="MONDO:0000009"}
xref: ICD9:V19.8 {source="MONDO:relatedTo"}
[Term]
id: XO:2
name: gout
synonym: "podagra" NARROW []
is_a: XO:1! disease
[Term]
id: XO:3
is_obsolete: true
replaced_by: XO:2
"""
    one, two, three = (f"http://purl.obolibrary.org/obo/XO_{number}" for number in (1, 2, 3))
    related = {"basicPropertyValues": [{"pred": "oboInOwl#source", "val": "MONDO:relatedTo"}]}
    nodes = [
        {
            "id": one,
            "lbl": "disease",
            "meta": {"xrefs": [{"val": "MESH:D1"}, {"val": "ICD9:V19.8", "meta": related}]},
        },
        {
            "id": two,
            "lbl": "gout",
            "type": "CLASS",
            "meta": {"synonyms": [{"pred": "hasNarrowSynonym", "val": "podagra"}]},
        },
        {
            "id": three,
            "meta": {"deprecated": True, "basicPropertyValues": [{"pred": "obo/IAO_0100001", "val": two}]},
        },
        {"id": "http://example.org/part_of", "lbl": "part of", "type": "PROPERTY"},
    ]
    meta = {"version": "http://example.org/xo/releases/v3.85.0/xo.owl"}
    graph = {
        "id": "http://example.org/xo.owl",
        "meta": meta,
        "nodes": nodes,
        "edges": [{"sub": two, "pred": "is_a", "obj": one}],
    }
    for file in one_file(tmp_path, "xo.obo", obo), one_file(tmp_path, "xo.json", {"graphs": [graph]}):
        found = ingest(file)
        assert identify([file]).edition == "xo-3.85.0"
        assert found.rows("names", "name", "kind") == [
            ("disease", "preferred"),
            ("gout", "preferred"),
            ("podagra", "inexact"),
        ]
        assert found.rows("relations") == [("XO:2", "XO:1", "parent")]
        assert found.rows("cross_references") == [("XO:1", "MSH", "D1")]
        assert found.rows("retired") == [("XO:3", "XO:2", "merged")]
    assert plain_value(r"yes\! and no! a comment") == "yes! and no"


def test_medgen_keeps_the_code_of_a_preferred_name(ingest, tmp_path):
    files = {
        "MGCONSO.RRF": "C1|S|PF|Y|A1||||HPO|PT|HP:1|Cramps|N|\nC1|P|PF|Y|A2||||MSH|MH|D1|Colic|N|\n",
        "NAMES.RRF": "C1|Cramps|GTR|N|\n",
    }
    names = ingest(write_files(tmp_path, files)).rows("names", "priority", "name", "source", "code")
    assert max(names)[1:] == ("Cramps", "HPO", "HP:1")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("who.xml", '<ClaML version="2.0.0"><Class code="A00"/></ClaML>', "ClaML"),
        ("hp.xml", '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>', "OWL"),
        ("hp.txt", "@prefix owl: <http://www.w3.org/2002/07/owl#> .\n", "OWL"),
        ("codes.csv", '"LOINC_NUM","COMPONENT"\n"1-8","Acyclovir"\n', "LOINC"),
        ("set.json", {"resourceType": "ValueSet", "id": "x", "name": "X"}, "FHIR ValueSet"),
        (
            "system.json",
            {"resourceType": "CodeSystem", "content": "not-present"},
            "does not list its concepts",
        ),
        ("system.json", {"resourceType": "CodeSystem", "concept": ["a"]}, "not laid out"),
        ("system.json", json.dumps({"resourceType": "CodeSystem", **CODE_SYSTEM})[:-40], "cut short"),
        ("index.xml", INDEX, "with the tabular list"),
        ("desc.xml", "<DescriptorRecordSet><DescriptorRecord>", "cut short"),
        ("sct2_Concept_Full_INT_20260101.txt", "id\n", "Snapshot"),
        ("CONCEPT.csv", ATHENA["CONCEPT.csv"].replace("\tS\t", "\t\t"), "no valid standard concept"),
    ],
)
def test_what_cannot_be_read_is_named(ingest, tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        ingest(one_file(tmp_path, name, text))


def test_athena_under_a_title_is_still_athena(ingest, tmp_path):
    def retyped(text):
        header, _, rows = text.partition("\n")
        return f"Downloaded today\n\n{header.replace('_', ' ').title()}\n{rows.replace(' ', chr(160))}"

    plain = ingest(write_files(tmp_path / "plain", ATHENA))
    saved = ingest(write_files(tmp_path / "saved", {name: retyped(text) for name, text in ATHENA.items()}))
    assert saved.rows("names") == plain.rows("names")


@pytest.mark.parametrize("opener", ["[", '"\\\\", ['])
def test_the_depth_of_json_is_limited_but_brackets_in_names_do_not_count(ingest, tmp_path, opener):
    name = '"[' * 2000
    system = {"resourceType": "CodeSystem", "concept": [{"code": "a", "display": name}]}
    assert ingest(one_file(tmp_path / "a", "a.json", system)).rows("concepts") == [("a", name)]
    with pytest.raises(UserError, match="nested deeper"):
        ingest(one_file(tmp_path / "b", "b.json", '{"concept": [' + opener * 2000))


def test_xml_whose_root_has_an_undeclared_prefix_is_refused(ingest, tmp_path):
    with pytest.raises(UserError, match="markup"):
        ingest(one_file(tmp_path, "a.xml", '<?xml version="1.0"?>\n<mesh:Set><a/></mesh:Set>'))
