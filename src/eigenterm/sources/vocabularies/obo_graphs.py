"""Ontologies in OBO Graphs JSON. They give the same edition as their .obo files."""

import re
from collections.abc import Sequence
from typing import Any

from eigenterm.files.archives import SourceFile
from eigenterm.files.headers import header_key
from eigenterm.files.json_streams import json_items
from eigenterm.sources.vocabularies.documents import expecting, json_kind
from eigenterm.sources.vocabularies.draft import Draft, Origin
from eigenterm.sources.vocabularies.identity import Identity, release_of
from eigenterm.sources.vocabularies.obo import OUTDATED, is_own_code, ontology_name, source_name

Json = dict[str, Any]
_STANDARD = "OBO Graphs JSON"
_PREFIXED = re.compile(r"https?://.*[/#]([A-Za-z][A-Za-z0-9]*)_([^/#]+)")


def find(files: Sequence[SourceFile]) -> list[SourceFile]:
    return [file for file in files if json_kind(file) == "graphs"]


def identify(files: Sequence[SourceFile]) -> Identity:
    file = find(files)[0]
    address, version = (next(json_items(file, f"graphs.item.{key}"), "") for key in ("id", "meta.version"))
    return release_of(ontology_name(str(address or file.name)), str(version))


def read(files: Sequence[SourceFile], draft: Draft) -> None:
    file = find(files)[0]
    origin, seen = Origin(file.label), set()
    with expecting(file, _STANDARD):
        for number, node in enumerate(json_items(file, "graphs.item.nodes.item"), start=1):
            concept_id, meta = _short_id(node["id"]), node.get("meta", {})
            if header_key(node.get("type", "CLASS")) != "class":
                draft.ledger.add(file.label, "filtered_out", "not a class", first_line=number)
            elif meta.get("deprecated"):
                draft.ledger.add(file.label, "filtered_out", "an obsolete term", first_line=number)
                draft.retire(concept_id, _ids(meta, "IAO_0100001"), _ids(meta, "#consider"))
            elif not node.get("lbl") or concept_id in seen:
                reason = "a term that is defined elsewhere"
                draft.ledger.add(file.label, "filtered_out", reason, first_line=number)
            else:
                seen.add(concept_id)
                origin.keep(draft.ledger, 1, number)
                _add_term(concept_id, node["lbl"], meta, draft)
        for number, edge in enumerate(json_items(file, "graphs.item.edges.item"), start=1):
            if edge["pred"] == "is_a" and edge["sub"] != edge["obj"]:
                link = _short_id(edge["sub"]), _short_id(edge["obj"]), "parent"
                draft.add_row("relations", link, origin, number)
            else:
                draft.ledger.add(file.label, "filtered_out", "a relation that we do not use")


def _short_id(address: str) -> str:
    """HP:0001250 for http://purl.obolibrary.org/obo/HP_0001250."""
    return f"{found[1]}:{found[2]}" if (found := _PREFIXED.fullmatch(address)) else address


def _values(meta: Json, predicate: str) -> list[str]:
    return [each["val"] for each in meta.get("basicPropertyValues", []) if each["pred"].endswith(predicate)]


def _ids(meta: Json, predicate: str) -> list[str]:
    return list(map(_short_id, _values(meta, predicate)))


def _add_term(concept_id: str, label: str, meta: Json, draft: Draft) -> None:
    source = source_name(concept_id.partition(":")[0])
    draft.add_name(concept_id, label.strip(), "preferred", source)
    for synonym in meta.get("synonyms", []):
        if name := synonym.get("val", "").strip():
            kind = "synonym" if synonym.get("pred") == "hasExactSynonym" else "inexact"
            suppress = "O" if OUTDATED.search(synonym.get("synonymType", "")) else "N"
            draft.add_name(concept_id, name, kind, source, suppress=suppress)
    for earlier_id in _ids(meta, "#hasAlternativeId"):
        draft.retire(earlier_id, [concept_id])
    for reference in meta.get("xrefs", []):
        prefix, _, code = reference["val"].partition(":")
        if is_own_code(" ".join(_values(reference.get("meta", {}), "#source"))):
            draft.add_row("cross_references", (concept_id, source_name(prefix), code), None, 0)
