"""A FHIR R4 ConceptMap. It has no status for one element, so it holds only settled rows."""

import json
from collections import defaultdict
from typing import IO, Any

from eigenterm.store.database import now
from eigenterm.store.mapping_records import Target
from eigenterm.terms.mapping.formats.cells import Handover, is_denied
from eigenterm.terms.mapping.formats.code_systems import source_system

EQUIVALENCES = {
    "equivalent": "equivalent",
    "broader": "wider",
    "narrower": "narrower",
    "related": "relatedto",
}


def write(stream: IO[bytes], handover: Handover) -> None:
    project = handover.project
    elements: dict[str, list[dict[str, Any]]] = defaultdict(list)  # by the target's code system
    unmatched = []
    for row in handover.rows:
        source = _filled(code=" ".join(row.source.code.split()), display=row.source.phrase)
        if row.state == "no_concept":
            unmatched.append(
                source | {"target": [_filled(equivalence="unmatched", comment=row.decision.comment)]}
            )
        by_system = defaultdict(list)
        for target in row.targets if row.state == "approved" else ():
            system, code = handover.systems.fhir_coding(target.concept_id)
            by_system[system].append(_target(target, code, row.decision.comment))
        for system, targets in by_system.items():
            elements[system].append(source | {"target": targets})
    if unmatched:
        elements[next(iter(elements), "")] += unmatched
    resource = _filled(
        resourceType="ConceptMap",
        url=f"urn:eigenterm:mapping:{project.name}",
        title=f"{project.name} to {project.edition}",
        status="active" if handover.is_finished else "draft",
        date=now(),
        group=[
            _filled(source=source_system(handover.source_vocabulary), target=system, element=own)
            for system, own in elements.items()
        ],
    )
    stream.write(json.dumps(resource, ensure_ascii=False, indent=1).encode())


def _target(target: Target, code: str, comment: str) -> dict[str, Any]:
    remarks = [comment]
    if target.assertions:
        remarks.append(f"In the source the concept is: {', '.join(target.assertions).replace('_', ' ')}.")
    if target.relation == "narrower":  # FHIR requires a comment
        remarks.append("The target says more than the source.")
    equivalence = "disjoint" if is_denied(target) else EQUIVALENCES[target.relation]
    return _filled(code=code, display=target.name, equivalence=equivalence, comment=" ".join(remarks).strip())


def _filled(**fields: Any) -> dict[str, Any]:
    """FHIR allows no empty value."""
    return {name: value for name, value in fields.items() if value}
