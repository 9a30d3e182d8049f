"""How the standards name an edition's concepts: SSSOM's CURIEs, FHIR's codings and OMOP's vocabularies."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.terms.linking.linker import Linker

OWN_URN = "urn:eigenterm:"
OBO = "http://purl.obolibrary.org/obo/"


class System(NamedTuple):
    prefix: str
    iri: str  # what the prefix stands for
    fhir_url: str


UMLS = System("UMLS", "https://uts.nlm.nih.gov/uts/umls/concept/", "http://www.nlm.nih.gov/research/umls")
MESH = System("MESH", "http://id.nlm.nih.gov/mesh/", "https://www.nlm.nih.gov/mesh")
OMIM = System("OMIM", "https://omim.org/entry/", "http://www.omim.org")
BY_FORMAT = {
    "umls": UMLS,
    "mesh": MESH,
    "medgen": System("MEDGEN", "https://www.ncbi.nlm.nih.gov/medgen/", "https://www.ncbi.nlm.nih.gov/medgen"),
    "icd10cm": System(
        "ICD10CM", "http://purl.bioontology.org/ontology/ICD10CM/", "http://hl7.org/fhir/sid/icd-10-cm"
    ),
    "snomedct": System("SCTID", "http://snomed.info/id/", "http://snomed.info/sct"),
    "omop": System(
        "OMOP", "https://athena.ohdsi.org/search-terms/terms/", "https://fhir-terminology.ohdsi.org"
    ),
}
BY_PREFIX = {system.prefix: system for system in (UMLS, MESH, OMIM)}  # for ids that carry their prefix
OBO_PREFIXES = frozenset({"MONDO", "HP", "DOID", "MP", "UBERON", "CHEBI", "GO", "NCIT", "SYMP"})


def as_prefix(name: str) -> str:
    """A CURIE's prefix starts with a letter, and has no spaces."""
    prefix = re.sub(r"[^A-Za-z0-9._-]+", "_", name)
    return prefix if prefix[0].isalpha() else f"local.{prefix}"


def source_system(vocabulary: str) -> str:
    """The URI of a user's own codes: the one that they gave, or one made from their name."""
    is_uri = re.fullmatch(r"(?:https?://|urn:)\S+", vocabulary)
    return vocabulary if is_uri else f"{OWN_URN}source:{quote(vocabulary)}"


class CodeSystems:
    def __init__(self, linker: Linker) -> None:
        self._concepts = linker.concepts
        self._facts = linker.build.open(Thesaurus).facts
        family = linker.build.family or linker.edition
        address = self._facts.address or f"{OWN_URN}vocabulary:{family}"
        unnamed = System(as_prefix(family), f"{address}#", address)
        self._own = BY_FORMAT.get(self._facts.format, unnamed)
        self._system_and_code = cache(self._find_system_and_code)

    def _find_system_and_code(self, concept_id: str) -> tuple[System, str]:
        prefix, colon, local = concept_id.partition(":")
        if colon and prefix.upper() in BY_PREFIX:
            return BY_PREFIX[prefix.upper()], local
        if colon and (prefix in OBO_PREFIXES or self._facts.format.startswith("obo")):
            return System(prefix, f"{OBO}{prefix}_", f"{OBO}{prefix.lower()}.owl"), local
        return self._own, concept_id

    def curie(self, concept_id: str, prefixes: dict[str, str]) -> str:
        """Adds its prefix to `prefixes`."""
        system, code = self._system_and_code(concept_id)
        if system is self._own and concept_id.partition(":")[0] in prefixes and ":" in concept_id:
            return concept_id  # it came from the project's SSSOM file, which says what it stands for
        prefixes.setdefault(system.prefix, system.iri)
        return f"{system.prefix}:{quote(code, safe='')}"

    def concept_id(self, curie: str) -> str:
        """UMLS:C0032285 is the UMLS's C0032285. But HP:0001250 is not OMOP's 0001250, and stays whole."""
        prefix, _, code = curie.partition(":")
        spellings = {
            self._own.prefix.upper(),
            *({"SNOMED", "SNOMEDCT"} if self._own.prefix == "SCTID" else ()),
        }
        if prefix.upper() in spellings and self._concepts.row(curie) is None:
            return unquote(code)
        is_bare_here = (
            prefix.upper() in BY_PREFIX and not code.isdecimal() and self._concepts.row(code) is not None
        )
        return code if is_bare_here else curie

    def fhir_coding(self, concept_id: str) -> tuple[str, str]:
        """The system and the code. In FHIR, an OBO ontology's code keeps its prefix."""
        system, code = self._system_and_code(concept_id)
        return system.fhir_url, concept_id if system.iri.startswith(OBO) else code

    def may_be_omop(self, concept_ids: Iterable[str]) -> bool:
        """A plain table of concepts does not say whose its numbers are."""
        return self._facts.format in ("omop", "tables") and all(id.isdecimal() for id in concept_ids)

    def domain(self, concept_id: str) -> str:
        return self._detail(concept_id, "domain")

    def omop_vocabulary(self, concept_id: str) -> str:
        return "None" if concept_id == "0" else self._detail(concept_id, "vocabulary")

    def _detail(self, concept_id: str, name: str) -> str:
        is_known = self._concepts.row(concept_id) is not None
        return (is_known and self._concepts.details_of(concept_id).get(name)) or ""
