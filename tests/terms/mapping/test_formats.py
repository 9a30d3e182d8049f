import csv
import json
import re

import pytest
import yaml

import eigenterm
from eigenterm.core.errors import UserError
from eigenterm.store.mapping_records import Target
from eigenterm.terms.mapping.formats.cells import is_denied
from tests.terms.mapping.lists import WARD, listed, mapping

USAGI = """\
sourceCode,sourceName,sourceFrequency,sourceAutoAssignedConceptIds,ADD_INFO:unit,matchScore,mappingStatus,\
equivalence,statusSetBy,statusSetOn,conceptId,conceptName,domainId,mappingType,comment,createdBy,createdOn,\
assignedReviewer
01,sick headache,40,,ED,0.5,APPROVED,WIDER,A,1700000000123,103,Nausea,Condition,MAPS_TO,"a, b",A,1,
01,sick headache,40,,ED,0.5,APPROVED,WIDER,A,1700000000123,104,Headache,Condition,MAPS_TO_VALUE,"a, b",A,1,
02,chest cold,-1,102,,0.61,UNCHECKED,UNREVIEWED,,0,101,Myocardial infarction,Condition,MAPS_TO,,<auto>,0,
03,shaky,7,,ICU,0.4,FLAGGED,EQUAL,A,1700000000456,105,Tremor,Observation,MAPS_TO,ask,,0,B
04,test patient,2,,,0.1,APPROVED,UNMATCHED,B,1700000000789,0,Unmapped,,MAPS_TO,,,0,
05,gout,1,,,1,APPROVED,EQUAL,B,1700000000789,999,Gout,Condition,MAPS_TO,,,0,
"""
SSSOM = """\
# curie_map:
#   LAB: https://example.org/lab/
#   UMLS: https://uts.nlm.nih.gov/uts/umls/concept/
# mapping_set_id: https://example.org/lab.sssom.tsv
# license: https://creativecommons.org/publicdomain/zero/1.0/
subject_id\tsubject_label\tpredicate_id\tpredicate_modifier\tobject_id\tmapping_justification\tconfidence
LAB:1\tsick headache\tskos:broadMatch\t\tUMLS:C27\tsemapv:ManualMappingCuration\t0.9
LAB:1\tsick headache\tskos:closeMatch\t\tUMLS:C19\tsemapv:ManualMappingCuration\t0.8
LAB:1\tsick headache\tskos:exactMatch\tNot\tUMLS:C16\tsemapv:ManualMappingCuration\t1
LAB:2\twheeze\tskos:exactMatch\t\tUMLS:C12\tsemapv:LexicalMatching\t0.4
LAB:3\ttest patient\tskos:exactMatch\t\tsssom:NoTermFound\tsemapv:ManualMappingCuration\t1
"""


@pytest.fixture
def project(start):
    """On OMOP, with a row of every kind. A6 is unreviewed."""
    project = start(WARD + 'A7,"=1+1, ""shaky""\tü",1,\n', edition="athena")
    project.decide("007", reviewer="A")
    project.decide("A/2", reviewer="A")
    project.decide("A3", ["103", "104"], relation="broader", reviewer="B", comment="two\nlines")
    project.decide("A4", none=True, reviewer="B")
    project.decide("A5", "105", assign_to="B", reviewer="A")
    project.decide("A7", "105", relation="narrower", reviewer="A")
    return project


@pytest.mark.parametrize(
    ("name", "flags", "denied"),
    [
        ("Stroke", "other_person", True),
        ("Family history of stroke", "historical other_person", False),
        ("Family history of stroke", "negated other_person", True),
        ("Encounter for screening for diabetes mellitus", "hypothetical", False),
        ("Migraine without aura", "negated", True),
    ],
)
def test_a_concept_that_makes_the_assertion_itself_is_not_denied(name, flags, denied):
    assert is_denied(Target("1", name, assertions=tuple(flags.split()))) == denied


def exported(project, file, format=None, **options):
    project.export(file, format, **options)
    lines = [
        line
        for line in file.read_text(encoding="utf-8").splitlines(keepends=True)
        if not line.startswith("#")
    ]
    return list(csv.DictReader(lines, delimiter="\t" if file.suffix == ".tsv" else ","))


def decisions(project):
    fields = ("code", "frequency", "state", "targets", "reviewer", "assigned_to")
    return [[row[name] for name in fields] for row in listed(project)]


def test_the_users_table_has_a_concept_only_where_one_was_approved(project, tmp_path):
    rows = exported(project, tmp_path / "out.csv")
    assert [row["concept_id"] for row in rows] == ["101", "102", "103|104", "", "", "", "105"]
    assert (rows[5]["state"], rows[5]["suggested_id"], rows[1]["negated"]) == ("unreviewed", "101", "true")
    assert (rows[0]["Count"], rows[6]["Description"][:2]) == ("1,200", "'=")


def test_source_to_concept_map_has_settled_rows_and_no_denied_concept(project, tmp_path):
    rows = exported(project, tmp_path / "stcm.csv", "stcm", source_vocabulary="WARD")
    assert [(row["source_code"], row["target_concept_id"], row["target_vocabulary_id"]) for row in rows] == [
        ("007", "101", "SNOMED"),
        ("A/2", "0", "None"),
        ("A3", "103", "SNOMED"),
        ("A3", "104", "SNOMED"),
        ("A4", "0", "None"),
        ("A7", "105", "LOINC"),
    ]
    assert {row["source_vocabulary_id"] for row in rows} == {"WARD"}


def test_source_to_concept_map_needs_omop(start, tmp_path):
    start(WARD).decide("007")
    with pytest.raises(UserError, match="OMOP's concept ids"):
        eigenterm.load_project("ward").export(tmp_path / "stcm.csv", "stcm")
    assert not (tmp_path / "stcm.csv").exists()


@pytest.mark.parametrize(("format", "name"), [("usagi", "out.csv"), ("sssom", "out.tsv")])
def test_our_own_file_starts_the_same_project(project, tmp_path, format, name):
    project.export(tmp_path / name, format)
    assert decisions(eigenterm.new_project("again", tmp_path / name, "athena")) == decisions(project)


def test_usagis_file_keeps_its_states_and_comes_back_as_it_was(start, tmp_path):
    project = start(USAGI, edition="athena")
    assert mapping(project) == {
        "01": ("approved", "103", "104"),
        "02": ("unreviewed", "101"),
        "03": ("flagged", "105"),
        "04": ("no_concept",),
        "05": ("approved", "999"),
    }
    project.export(tmp_path / "out.csv", "usagi")
    assert (tmp_path / "out.csv").read_text() == USAGI
    project.decide("01", reviewer="B", replace=True)
    lines = exported(project, tmp_path / "out.csv", "usagi")[:2]
    assert [(line["statusSetBy"], line["equivalence"], line["mappingType"]) for line in lines] == [
        ("B", "WIDER", "MAPS_TO"),
        ("B", "WIDER", "MAPS_TO_VALUE"),
    ]


def test_an_sssom_file_keeps_its_states_and_comes_back_as_it_was(start, tmp_path):
    project = start(SSSOM, file="lab.sssom.tsv")
    assert mapping(project) == {
        "LAB:1": ("approved", "C27", "C19"),
        "LAB:2": ("unreviewed", "C12"),
        "LAB:3": ("no_concept",),
    }
    assert exported(project, tmp_path / "out.sssom.tsv") == list(
        csv.DictReader(SSSOM.splitlines()[5:], delimiter="\t")
    )
    assert "#license: https://creativecommons.org/" in (tmp_path / "out.sssom.tsv").read_text()


@pytest.mark.filterwarnings("ignore:The LinkML dataclass extension")  # as sssom_schema is imported
def test_sssoms_own_model_accepts_our_file(project, tmp_path):
    from sssom_schema import MappingSet, datamodel

    lines = exported(project, file := tmp_path / "out.tsv", "sssom")
    header = yaml.safe_load("\n".join(re.findall(r"^#(.*)", file.read_text(encoding="utf-8"), re.MULTILINE)))
    mappings = [{name: cell for name, cell in line.items() if cell} for line in lines]
    prefixes = header.pop("curie_map")
    assert len(MappingSet(**header, mappings=mappings).mappings) == 8
    for line in lines:
        assert datamodel.sssom_schema.slots.mapping_justification.pattern.match(line["mapping_justification"])
        assert {line[name].partition(":")[0] for name in ("subject_id", "object_id")} <= {*prefixes, "sssom"}
    by_hand = [line["subject_id"][-3:] for line in lines if "Manual" in line["mapping_justification"]]
    assert ":A5" not in by_hand and ":A6" not in by_hand
    assert [line["predicate_id"] for line in lines[2:4]] == ["skos:broadMatch"] * 2


def test_fhirs_own_model_accepts_our_concept_map(project, tmp_path):
    from fhirclient.models.conceptmap import ConceptMap

    project.export(file := tmp_path / "out.json")
    resource = ConceptMap(json.loads(file.read_bytes()), strict=True)
    (group,) = resource.group
    assert resource.status == "draft"
    assert {
        element.code: [(each.code, each.equivalence) for each in element.target] for element in group.element
    } == {
        "007": [("101", "equivalent")],
        "A/2": [("102", "disjoint")],
        "A3": [("103", "wider"), ("104", "wider")],
        "A7": [("105", "narrower")],
        "A4": [(None, "unmatched")],
    }
    assert group.element[3].target[0].comment  # FHIR requires one for narrower
