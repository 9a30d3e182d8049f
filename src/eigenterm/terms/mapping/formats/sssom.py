"""SSSOM's TSV: a YAML header behind `#`, then one line for each subject and object.

What SSSOM has no slot for (a flag for a colleague, assertions, frequencies) goes in its slot `other`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import islice, takewhile
from typing import IO, Any
from urllib.parse import quote, unquote

import yaml

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile, bytes_file
from eigenterm.files.cells import clean
from eigenterm.files.decoding import text_lines
from eigenterm.files.headers import header_key
from eigenterm.files.tables import Table
from eigenterm.store.mapping_records import Layout, Relation, RowDecision, SourceRow, State, Target
from eigenterm.terms.mapping.formats.cells import (
    Handover,
    invert,
    is_denied,
    named_lines,
    parse_frequency,
    write_lines,
)
from eigenterm.terms.mapping.formats.code_systems import OWN_URN, CodeSystems, as_prefix, source_system
from eigenterm.terms.mapping.rows import MappedRow
from eigenterm.text.assertion.flags import FLAGS

COLUMNS = (
    "subject_id", "subject_label", "predicate_id", "predicate_modifier", "object_id", "object_label",
    "mapping_justification", "author_label", "subject_type", "mapping_date", "other", "comment",
)  # fmt: skip
SUBJECT_COLUMNS = ("subject_id", "subject_label")
REQUIRED = frozenset({"predicateid", "objectid"})
NO_TERM = "sssom:NoTermFound"
MANUAL, LEXICAL = "semapv:ManualMappingCuration", "semapv:LexicalMatching"
BY_A_PERSON = frozenset(map(header_key, (MANUAL, "semapv:MappingReview")))
RELATIONS: dict[str, Relation] = {
    "skos:exactMatch": "equivalent",
    "owl:equivalentClass": "equivalent",
    "owl:sameAs": "equivalent",
    "skos:broadMatch": "broader",
    "rdfs:subClassOf": "broader",
    "skos:narrowMatch": "narrower",
    "skos:relatedMatch": "related",
}
PREDICATES = invert(RELATIONS, (name for name in RELATIONS if name.startswith("skos:")))
NO_LICENSE = "https://w3id.org/sssom/license/unspecified"


def split_header(file: SourceFile) -> tuple[dict[str, Any], SourceFile]:
    """The YAML header, and the file with blank lines in its place. Any other file comes back as it is."""
    if file.suffix not in (".tsv", ".csv", ".txt", ".sssom"):
        return {}, file
    comments = list(takewhile(lambda line: line.startswith("#"), text_lines(file)))
    block = "\n".join(line[1:].rstrip("\t\r\n") for line in comments)
    if not re.search(r"^ *(curie_map|mapping_set_id):", block, re.MULTILINE):
        return {}, file
    try:
        # An alias can stand for any amount of text. Every value stays text, to be written back as it came.
        has_alias = any(isinstance(token, yaml.AliasToken) for token in yaml.scan(block))
        metadata = None if has_alias else yaml.load(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict) or not isinstance(metadata.get("curie_map", {}), dict):
        raise UserError(f"The header of {file.label} is not the plain YAML that SSSOM asks for.")
    body = [line.rstrip("\r\n") for line in islice(text_lines(file), len(comments), None)]
    return metadata, bytes_file(file.name, "\n".join([""] * len(comments) + body).encode(), file.most_rows)


def read(table: Table, metadata: dict[str, Any], systems: CodeSystems) -> tuple[list[SourceRow], Layout]:
    own_prefixes = {
        prefix for prefix, iri in metadata.get("curie_map", {}).items() if str(iri).startswith(OWN_URN)
    }
    subjects: dict[tuple[str, str], list[dict[str, str]]] = defaultdict(list)
    for where, line in named_lines(table, COLUMNS):
        subject_id, label = (clean(line.pop(name, "")) for name in SUBJECT_COLUMNS)
        if not subject_id and not label:
            raise UserError(f"{where} has neither a subject_id nor a subject_label.")
        subjects[subject_id, label].append(line)
    rows = []
    for number, ((subject_id, label), lines) in enumerate(subjects.items(), start=1):
        prefix, _, local = subject_id.partition(":")
        code = unquote(local) if prefix in own_prefixes else subject_id or str(number)
        frequency = parse_frequency(
            _others(lines[0]).get("frequency", ""), f"Subject {number:,} of {table.label}"
        )
        cells = dict(zip(SUBJECT_COLUMNS, (subject_id, label), strict=True))
        rows.append(SourceRow(code, label, "", frequency, cells, _decision(lines, systems)))
    code_column = "subject_id" if any(subject_id for subject_id, _ in subjects) else None
    return rows, Layout(
        list(SUBJECT_COLUMNS), "subject_label", code_column, format="sssom", metadata=metadata
    )


def _others(line: Mapping[str, str]) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in line.get("other", "").split("|"))
    return {name.strip(): unquote(value) for name, _, value in pairs}


def _state(line: Mapping[str, str]) -> State:
    if header_key(line.get("mapping_justification", "")) in BY_A_PERSON:
        return "approved"
    if clean(line.get("reviewer_id", "")) or clean(line.get("reviewer_label", "")):
        return "approved"
    return "flagged" if _others(line).get("state") == "flagged" else "unreviewed"


def _decision(lines: list[dict[str, str]], systems: CodeSystems) -> RowDecision:
    """Where a person has settled some of a subject's lines, the others are not among its concepts."""
    # `Not` rejects a mapping, unless we wrote it for a phrase that denies its concept.
    stated = [
        line
        for line in lines
        if not clean(line.get("predicate_modifier", "")) or "assertions" in _others(line)
    ]
    states = set(map(_state, stated))
    state: State = next((each for each in ("approved", "flagged") if each in states), "unreviewed")
    counted = [defaultdict(str, line) for line in stated if _state(line) == state]
    targets = [_target(line, systems) for line in counted if clean(line["object_id"]) not in ("", NO_TERM)]
    first = counted[0] if counted else defaultdict(str)
    reviewers = (first[name] for name in ("reviewer_label", "author_label", "reviewer_id", "author_id"))
    day = clean(first["mapping_date"])
    return RowDecision(
        "no_concept" if state == "approved" and not targets else state,
        tuple(dict.fromkeys(targets)),
        clean(first["comment"]),
        _others(first).get("assigned_to", ""),
        clean(next(filter(None, reviewers), "")),
        f"{day}T00:00:00+00:00" if _is_date(day) else "",
        file_lines=tuple(lines),
    )


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _target(line: dict[str, str], systems: CodeSystems) -> Target:
    others = _others(line)
    return Target(
        systems.concept_id(clean(line["object_id"])),
        clean(line["object_label"]),
        RELATIONS.get(clean(line["predicate_id"]), "related"),
        tuple(name for name in FLAGS if name in others.get("assertions", "").split(",")),
        others.get("role", ""),
    )


def write(stream: IO[bytes], handover: Handover) -> None:
    project = handover.project
    metadata: dict[str, Any] = {
        "mapping_set_id": f"{OWN_URN}mapping:{project.name}",
        "license": NO_LICENSE,
    } | project.layout.metadata
    prefixes = dict(metadata.pop("curie_map", {}))
    lines = []
    for row in handover.rows:
        subject = _subject(row, handover, prefixes)
        lines += [
            line | subject for line in row.file_lines("predicate_id") or _lines(row, handover, prefixes)
        ]
    used = {name for line in lines for name, cell in line.items() if cell} | {"predicate_id", "object_id"}
    columns = [
        name for name in dict.fromkeys(name for line in (COLUMNS, *lines) for name in line) if name in used
    ]
    header = yaml.safe_dump(
        {"curie_map": prefixes, **metadata}, allow_unicode=True, sort_keys=False, width=10**6
    )
    stream.write("".join(f"#{line}\n" for line in header.splitlines()).encode())
    # SSSOM's parsers read line by line, so a cell may hold no line break.
    flat = ({name: re.sub(r"[\t\r\n]+", " ", cell) for name, cell in line.items()} for line in lines)
    write_lines(stream, columns if lines else COLUMNS, flat, "\t")


def _subject(row: MappedRow, handover: Handover, prefixes: dict[str, str]) -> dict[str, str]:
    source = row.source
    if handover.project.layout.format == "sssom" and "subject_id" in source.cells:
        literal = {} if source.cells["subject_id"] else {"subject_type": "rdfs literal"}
        return {"subject_id": source.cells["subject_id"], "subject_label": source.phrase, **literal}
    prefix = as_prefix(f"{handover.source_vocabulary}.source")
    prefixes.setdefault(prefix, f"{source_system(handover.source_vocabulary)}:")
    return {"subject_id": f"{prefix}:{quote(source.code, safe='')}", "subject_label": source.phrase}


def _lines(row: MappedRow, handover: Handover, prefixes: dict[str, str]) -> Iterator[dict[str, str]]:
    decision = row.decision
    for target in row.targets or [Target(NO_TERM)]:
        others = {
            "state": "" if row.is_settled else row.state,
            "assertions": ",".join(target.assertions),
            "role": target.role,
            "assigned_to": decision.assigned_to,
            "frequency": "" if row.source.frequency is None else str(row.source.frequency),
        }
        yield {
            "predicate_id": PREDICATES[target.relation],
            "predicate_modifier": "Not" if is_denied(target) else "",
            "object_id": handover.systems.curie(target.concept_id, prefixes) if row.targets else NO_TERM,
            "object_label": target.name,
            "mapping_justification": MANUAL if row.is_settled else LEXICAL,
            "author_label": decision.reviewer,
            "mapping_date": decision.decided_at[:10],
            "other": "|".join(f"{name}={quote(value, safe=', ')}" for name, value in others.items() if value),
            "comment": decision.comment,
        }
