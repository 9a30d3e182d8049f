"""MeSH's XML: the descriptors of descYYYY.xml, and the supplementary concepts of suppYYYY.xml."""

import datetime
import re
from collections.abc import Sequence

from lxml import etree

from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import opening
from eigenterm.sources.vocabularies.documents import has_root, text_of, xml_elements
from eigenterm.sources.vocabularies.draft import Draft, Origin
from eigenterm.sources.vocabularies.identity import Identity, release_of

_CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Techniques and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
}


def _sets(files: Sequence[SourceFile], record: str) -> list[SourceFile]:
    return [file for file in files if has_root(file, f"{record}RecordSet")]


def find(files: Sequence[SourceFile]) -> list[SourceFile]:
    return _sets(files, "Descriptor") or _sets(files, "Supplemental")


def identify(files: Sequence[SourceFile]) -> Identity:
    """The year is in the file's name, and in that of its DTD: nlmdescriptorrecordset_20260101.dtd."""
    file = find(files)[0]
    dtd = re.search(r"recordset_(\d{4})", opening(file))
    year = re.search(r"(?<!\d)((?:19|20)\d\d)(?!\d)", file.name) or dtd
    return release_of("mesh", year[1], datetime.date(int(year[1]), 1, 1)) if year else Identity(family="mesh")


def read(files: Sequence[SourceFile], draft: Draft) -> None:
    by_tree_number: dict[str, str] = {}
    for file in _sets(files, "Descriptor"):
        for record in xml_elements(file, "DescriptorRecord"):
            if concept_id := _add_names(record, "DescriptorUI", "DescriptorName", draft, Origin(file.label)):
                numbers = map(text_of, record.iterfind("TreeNumberList/TreeNumber"))
                by_tree_number |= dict.fromkeys(filter(None, numbers), concept_id)
    for number, concept_id in by_tree_number.items():
        draft.add_row(
            "semantic_types", (concept_id, number[0], _CATEGORIES.get(number[0], number[0])), None, 0
        )
        if (parent := by_tree_number.get(number.rpartition(".")[0], concept_id)) != concept_id:
            draft.add_row("relations", (concept_id, parent, "parent"), None, 0)
    for file in _sets(files, "Supplemental"):
        for record in xml_elements(file, "SupplementalRecord"):
            tags = "SupplementalRecordUI", "SupplementalRecordName"
            if (concept_id := _add_names(record, *tags, draft, Origin(file.label))) and by_tree_number:
                for heading in record.iterfind("HeadingMappedToList//DescriptorUI"):
                    draft.add_row("relations", (concept_id, text_of(heading).lstrip("*"), "broader"), None, 0)


def _add_names(
    record: etree._Element, id_tag: str, name_tag: str, draft: Draft, origin: Origin
) -> str | None:
    """A record counts as one line. The terms of its other concepts are narrower, broader or only related."""
    concept_id, heading, line = (
        text_of(record.find(id_tag)),
        text_of(record.find(name_tag)),
        record.sourceline,
    )
    if not (concept_id and heading):
        draft.ledger.add(origin.file, "set_aside", "a record without an id or a name", first_line=line)
        return None
    origin.keep(draft.ledger, 1, line)
    draft.add_name(concept_id, heading, "preferred", "MSH")
    for concept in record.iterfind("ConceptList/Concept"):
        kind = "synonym" if concept.get("PreferredConceptYN") == "Y" else "inexact"
        for term in map(text_of, concept.iterfind("TermList/Term/String")):
            if term not in ("", heading):
                draft.add_name(concept_id, term, kind, "MSH")
    return concept_id
