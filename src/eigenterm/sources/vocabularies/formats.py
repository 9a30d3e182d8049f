"""The published formats, and telling which of them some files are in."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.sources.vocabularies import athena, fhir, mesh, obo, obo_graphs, snomed, tabular, umls
from eigenterm.sources.vocabularies.draft import Draft
from eigenterm.sources.vocabularies.icd10cm import release as icd10cm
from eigenterm.sources.vocabularies.identity import Identity

Files = Sequence[SourceFile]


class Format(NamedTuple):
    name: str
    find: Callable[[Files], list[SourceFile]]  # the main file of each vocabulary that is in this format
    identify: Callable[[Files], Identity]  # without reading the large tables
    read: Callable[[Files, Draft], None]


FORMATS = (
    Format("umls", umls.find_umls, umls.identify_umls, umls.read_umls),
    Format("medgen", umls.find_medgen, lambda files: Identity(family="medgen"), umls.read_medgen),
    Format("obo", obo.find, obo.identify, obo.read),
    Format("obo_graphs", obo_graphs.find, obo_graphs.identify, obo_graphs.read),
    Format("icd10cm", icd10cm.find, icd10cm.identify, icd10cm.read),
    Format("omop", athena.find, athena.identify, athena.read),
    Format("snomedct", snomed.find, snomed.identify, snomed.read),
    Format("mesh", mesh.find, mesh.identify, mesh.read),
    Format("fhir", fhir.find, fhir.identify, fhir.read),
)
TABLES = Format("tables", tabular.find, lambda files: Identity(), tabular.read)


def format_of(files: Files) -> Format:
    """Files in none of the published formats are the user's own tables."""
    found = {file: format for format in (TABLES, *FORMATS) for file in format.find(files)}
    if len(found) > 1:
        labels = " and ".join(sorted(file.label for file in found)[:4])
        raise UserError(
            f"Found more than one vocabulary: {labels}. An edition is one of them; name it alone."
        )
    return next(iter(found.values()), TABLES)
