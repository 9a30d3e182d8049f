"""A FHIR CodeSystem in JSON, alone or in a Bundle."""

from collections.abc import Iterator, Sequence
from typing import Any

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.json_streams import json_items
from eigenterm.sources.vocabularies.documents import expecting, json_kind
from eigenterm.sources.vocabularies.draft import Draft, Origin
from eigenterm.sources.vocabularies.identity import Identity, date_in, release_of

Json = dict[str, Any]
_STANDARD = "a FHIR CodeSystem"
_DEFINITION = "definition"  # a use that some designations have; it is no name


def find(files: Sequence[SourceFile]) -> list[SourceFile]:
    return [file for file in files if json_kind(file) in ("CodeSystem", "Bundle")]


def identify(files: Sequence[SourceFile]) -> Identity:
    file = find(files)[0]
    with expecting(file, _STANDARD):
        system = _code_system(file)
        return release_of(_name(system), str(system.get("version", "")), date_in(system.get("date", "")))


def _code_system(file: SourceFile) -> Json:
    resources = list(json_items(file, ""))
    resources += [entry.get("resource", {}) for each in resources for entry in each.get("entry", [])]
    systems = [resource for resource in resources if resource.get("resourceType") == "CodeSystem"]
    if len(systems) != 1:
        raise UserError(f"{file.label} is a FHIR Bundle of {len(systems):,} CodeSystems. An edition is one.")
    return systems[0]


def _name(system: Json) -> str:
    return system.get("url", "").rpartition("/")[2] or system.get("name") or system.get("id") or "codesystem"


def read(files: Sequence[SourceFile], draft: Draft) -> None:
    file = find(files)[0]
    with expecting(file, _STANDARD):
        system = _code_system(file)
        if not system.get("concept"):
            raise UserError(f"{file.label} describes a CodeSystem, but does not list its concepts.")
        draft.address = system.get("url")
        for number, (concept, parent) in enumerate(_nested(system, None), start=1):
            if not concept.get("code"):
                draft.ledger.add(file.label, "set_aside", "a concept without a code", first_line=number)
            else:
                Origin(file.label).keep(draft.ledger, 1, number)
                _add_concept(concept, parent, system, draft)


def _nested(owner: Json, parent: str | None) -> Iterator[tuple[Json, str | None]]:
    """Each concept, with the code of the nearest live concept around it."""
    for concept in owner.get("concept", []):
        yield concept, parent
        yield from _nested(concept, parent if _is_retired(concept) else str(concept.get("code")))


def _values(concept: Json, *properties: str) -> list[str]:
    """Of properties such as {"code": "parent", "valueCode": "A"}."""
    given = (each for each in concept.get("property", []) if each.get("code") in properties)
    values = (value for each in given for key, value in each.items() if key.startswith("value"))
    return [str(value["code"] if isinstance(value, dict) else value) for value in values]


def _is_retired(concept: Json) -> bool:
    return "retired" in _values(concept, "status") or "True" in _values(concept, "inactive")


def _add_concept(concept: Json, parent: str | None, system: Json, draft: Draft) -> None:
    code, source = str(concept["code"]), _name(system)
    if _is_retired(concept):
        draft.retire(code, _values(concept, "replacedBy", "replaced-by", "synonym"))
        return
    own_language = system.get("language", "en")
    draft.add_name(code, concept.get("display", "").strip() or code, "preferred", source)
    for designation in concept.get("designation", []):
        if designation.get("value") and designation.get("use", {}).get("code") != _DEFINITION:
            # The system's own language counts as English, so that the default selection keeps its names.
            language = designation.get("language", own_language)[:2]
            language = "ENG" if language in ("en", own_language[:2]) else language.upper()
            draft.add_name(code, designation["value"].strip(), "synonym", source, language)
    links = [(code, above) for above in (parent, *_values(concept, "parent", "subsumedBy")) if above]
    for child, above in [*links, *((below, code) for below in _values(concept, "child"))]:
        if child != above:
            draft.add_row("relations", (child, above, "parent"), None, 0)
    if "True" in _values(concept, "notSelectable", "abstract"):
        draft.add_row("concept_details", (code, None, None, None, None, False), None, 0)
