"""Vocabularies in formats that we do not read. Each is named, so that none is mistaken for a table."""

import re
from collections.abc import Sequence

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import opening
from eigenterm.sources.vocabularies.documents import json_kind, xml_root

_AS_TABLE = "Save its codes and names as a table with the columns id and name."
_OWL = "an ontology in OWL or RDF. Download its .obo or OBO Graphs .json file instead."
_IN_ATHENA = "Download it from Athena, or as part of the UMLS."
_BY_XML_ROOT = {
    "RDF": _OWL,
    "Ontology": _OWL,
    "ClaML": f"a classification in ClaML, which we do not read. {_AS_TABLE}",
    "CodeSystem": "a FHIR CodeSystem in XML. Download it as JSON instead.",
    "QualifierRecordSet": "MeSH's list of qualifiers. Give descYYYY.xml instead.",
    "PharmacologicalActionSet": "MeSH's list of drug actions. Give descYYYY.xml instead.",
}
_BY_NAME = {
    r".*\.(?:owl|owx|ofn|omn|rdf|ttl|nt|n3|jsonld)": _OWL,
    r"icd-?10-?pcs.*": f"part of ICD-10-PCS. {_IN_ATHENA}",
    r"RXN[A-Z]+\.RRF": f"part of RxNorm. {_IN_ATHENA}",
    r".*\.asc": "part of MedDRA. Download it as part of the UMLS.",
    r"CONCEPT_(?:SYNONYM|RELATIONSHIP|ANCESTOR)\.csv": "part of an Athena download. Give the whole of it.",
}
_BY_OPENING = {
    r"\s*(?:#.*\n\s*)*(?:@prefix|@base|PREFIX |Prefix[(:]|Ontology[(:]|<https?://)": _OWL,
    r'(?s)\s*[\[{].{0,200}"@(?:context|graph)"': _OWL,
    r'"?LOINC_NUM"?,"?COMPONENT': f"LOINC's own table. {_IN_ATHENA}",
    r"\*NEWRECORD": "MeSH in its ASCII format. Download descYYYY.xml instead.",
}


def refuse_foreign(files: Sequence[SourceFile]) -> None:
    for file in files:
        if what := _described(file, is_alone=len(files) == 1):
            raise UserError(f"{file.label} is {what}")


def _described(file: SourceFile, is_alone: bool) -> str | None:
    root, head = xml_root(file), opening(file)[:4096]
    if root and root.localname in _BY_XML_ROOT:
        return _BY_XML_ROOT[root.localname]
    found = [what for name, what in _BY_NAME.items() if re.fullmatch(name, file.name, re.IGNORECASE)]
    found += [what for start, what in _BY_OPENING.items() if re.match(start, head)]
    if is_alone and (resource := json_kind(file)):
        found.append(f"a FHIR {resource[:40]}. Give the CodeSystem that holds its codes.")
    if is_alone and root and file.suffix == ".xml" and root.localname != "Workbook":
        found.append(f"XML of a kind that we do not read. {_AS_TABLE}")
    return next(iter(found), None)
