"""Invented lists and editions to map."""

from tests.terms.linking.editions import NAMES, write_umls

WARD = """Code,Description,Count,Ward
007,heart attack,"1,200",east
A/2,no pneumonia,30,west
A3,nausea and headache,500,east
A4,n/a,70,
A5,the shakes,<5,west
A6,Heart  Attack,195,west
"""
OMOP = {
    "101": ("Heart attack", "Condition", "SNOMED"),
    "102": ("Pneumonia", "Condition", "SNOMED"),
    "103": ("Nausea", "Condition", "SNOMED"),
    "104": ("Headache", "Condition", "SNOMED"),
    "105": ("Tremor", "Observation", "LOINC"),
}


def write_older_and_newer(folder):
    """C01 is merged, C20 removed, C39 given a new id, C19 renamed, and C90 is new."""
    newer = {id: names for id, names in NAMES.items() if id not in ("C01", "C20", "C39")}
    newer |= {"C91": NAMES["C01"], "C92": NAMES["C39"], "C19": ["Facial pain"], "C90": ["Long COVID"]}
    newer["C16"] = ["Cerebrovascular accident", "Stroke"]
    return write_umls(folder / "older"), write_umls(folder / "newer", newer, merged=[("C01", "C91")])


def write_athena(folder):
    header = "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept concept_code"
    lines = [[*header.split(), "valid_start_date", "valid_end_date", "invalid_reason"]]
    lines += [[id, *own, "Finding", "S", f"9{id}", "19700101", "20991231", ""] for id, own in OMOP.items()]
    folder.mkdir()
    (folder / "CONCEPT.csv").write_text("".join("\t".join(line) + "\n" for line in lines))
    return folder


def mapping(project):
    """By code: the state and the concepts."""
    return {row["code"]: (row["state"], *row["concept_ids"]) for row in listed(project)}


def listed(project):
    return [row.as_dict() for row in project.rows()]
