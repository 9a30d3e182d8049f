"""OBO ontologies, such as Mondo, the Human Phenotype Ontology and the Disease Ontology."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import opening, text_lines
from eigenterm.sources.vocabularies.draft import Draft, Origin
from eigenterm.sources.vocabularies.identity import Identity, parsed_date, release_of

# Each pattern takes a value's text, up to a trailing {qualifier} or "! comment".
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*+([^\[{!]*)')
_UNCOMMENTED = re.compile(r'(?:[^\\!"]|\\.|"[^"]*"|")*+')
_QUALIFIERS = re.compile(r"\s\{[\w:/.#-]+=.*")
_ESCAPES = {"n": " ", "t": " ", "W": " "}
_SYNONYM_TAGS = {
    "synonym": "RELATED",
    **{f"{s.lower()}_synonym": s for s in ("EXACT", "RELATED", "BROAD", "NARROW")},
}
# UMLS's names for the vocabularies that ontologies cite, so that one name works in every edition.
_SOURCES = {"MESH": "MSH", "UMLS_CUI": "UMLS", "NCIT": "NCI", "SCTID": "SNOMEDCT_US", "MEDDRA": "MDR"}
OUTDATED = re.compile("deprecated|obsolete|exclude|misspelling", re.IGNORECASE)  # types of synonym
_UNUSED = "a tag that we do not use"


@dataclass
class Stanza:
    kind: str  # Term or Typedef; "" for the header
    line: int
    tags: list[tuple[int, str, str]] = field(default_factory=list)  # line, tag, raw value
    idle: int = 0  # blank lines and comments
    malformed: list[int] = field(default_factory=list)

    def value(self, tag: str) -> str:
        return next((plain_value(value) for _, name, value in self.tags if name == tag), "")


def find(files: Sequence[SourceFile]) -> list[SourceFile]:
    """The ontologies, by name. A file that stands alone may have any name."""
    if len(files) == 1 and opening(files[0]).startswith("format-version:"):
        return list(files)
    return [file for file in files if file.suffix == ".obo"]


def identify(files: Sequence[SourceFile]) -> Identity:
    file = find(files)[0]
    header = next(stanzas(file))
    saved = parsed_date(header.value("date")[:10], "%d:%m:%Y")
    return release_of(
        ontology_name(header.value("ontology") or file.name), header.value("data-version"), saved
    )


def ontology_name(given: str) -> str:
    """Seen as `mondo`, `mondo/mondo-base`, `hp.obo` and whole addresses."""
    return re.split(r"[/.]", re.sub(r"^https?://.*/", "", given))[0]


def is_own_code(qualifiers: str) -> bool:
    """Mondo cites related, broader and obsolete codes too, and marks which are equivalent."""
    marks = re.findall(r"\bMONDO:([A-Za-z]\w*)", qualifiers)
    return not marks or "equivalentTo" in marks


def stanzas(file: SourceFile) -> Iterator[Stanza]:
    stanza = Stanza("", 0)
    for number, line in enumerate(text_lines(file), start=1):
        line = line.strip()
        if not line or line[0] == "!":
            stanza.idle += 1
        elif line[0] == "[" and line[-1] == "]":
            yield stanza
            stanza = Stanza(line[1:-1], number)
        else:
            tag, colon, value = line.partition(":")
            if colon:
                stanza.tags.append((number, tag, value.strip()))
            else:
                stanza.malformed.append(number)
    yield stanza


def _unescaped(text: str) -> str:
    return (
        re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), text).strip() if "\\" in text else text.strip()
    )


def plain_value(value: str) -> str:
    text = _UNCOMMENTED.match(value)[0] if "!" in value else value  # type: ignore[index]
    return _unescaped(_QUALIFIERS.sub("", text) if "{" in text else text)


def read(files: Sequence[SourceFile], draft: Draft) -> None:
    file = find(files)[0]
    origin, ledger = Origin(file.label), draft.ledger
    for stanza in stanzas(file):
        ledger.add(file.label, "filtered_out", "empty row or comment", stanza.idle)
        for line in stanza.malformed:
            ledger.add(file.label, "set_aside", "not a tag and its value", first_line=line)
        lines = len(stanza.tags) + bool(stanza.kind)
        concept_id = stanza.value("id")
        if stanza.kind != "Term":
            ledger.add(
                file.label, "filtered_out", "not part of a term", lines, stanza.line + (not stanza.kind)
            )
        elif concept_id and stanza.value("is_obsolete").lower() == "true":
            ledger.add(file.label, "filtered_out", "an obsolete term", lines, stanza.line)
            _retire(stanza, concept_id, draft)
        elif concept_id and stanza.value("name"):
            origin.keep(ledger, 1, stanza.line)
            _add_term(stanza, concept_id, draft, origin)
        else:
            ledger.add(file.label, "set_aside", "a term without an id or a name", lines, stanza.line)


def _retire(stanza: Stanza, concept_id: str, draft: Draft) -> None:
    replacements, suggestions, aliases = (
        [plain_value(value) for _, name, value in stanza.tags if name == tag]
        for tag in ("replaced_by", "consider", "alt_id")
    )
    for retired_id in (concept_id, *aliases):
        draft.retire(retired_id, replacements, suggestions)


def _add_term(stanza: Stanza, concept_id: str, draft: Draft, origin: Origin) -> None:
    source = source_name(concept_id.partition(":")[0])

    def add_name(name: str, kind: str, term_type: str, suppress: str, line: int) -> None:
        origin.keep(draft.ledger, 1, line)
        draft.add_name(concept_id, name, kind, source, term_type=term_type, suppress=suppress)

    for line, tag, raw in stanza.tags:
        if tag == "id":
            origin.keep(draft.ledger, 1, line)
        elif tag in _SYNONYM_TAGS and (synonym := _QUOTED.match(raw)) and (text := _unescaped(synonym[1])):
            scope, *types = synonym[2].split() or [_SYNONYM_TAGS[tag]]
            outdated = OUTDATED.search(" ".join(types))
            kind = "synonym" if scope == "EXACT" else "inexact"
            add_name(text, kind, " ".join([scope, *types]), "O" if outdated else "N", line)
        elif tag not in ("name", "is_a", "alt_id", "xref", *_SYNONYM_TAGS):
            draft.ledger.add(origin.file, "filtered_out", _UNUSED, first_line=line)
        elif tag in _SYNONYM_TAGS or not (value := plain_value(raw)):
            draft.ledger.add(origin.file, "set_aside", f"an unreadable {tag}", first_line=line)
        elif tag == "name":
            add_name(value, "preferred", "", "N", line)
        elif tag == "alt_id":
            draft.add_row("retired", (value, concept_id, "merged"), origin, line)
        elif tag == "xref" and not is_own_code(raw):
            draft.ledger.add(
                origin.file, "filtered_out", "cites a code that is not equivalent", first_line=line
            )
        elif tag == "xref":
            prefix, _, code = value.split()[0].partition(":")
            draft.add_row("cross_references", (concept_id, source_name(prefix), code), origin, line)
        elif value.split()[0] == concept_id:
            draft.ledger.add(origin.file, "filtered_out", "links a concept to itself", first_line=line)
        else:
            draft.add_row("relations", (concept_id, value.split()[0], "parent"), origin, line)


def source_name(prefix: str) -> str:
    prefix = prefix.upper()
    return "SNOMEDCT_US" if prefix.startswith("SNOMEDCT_US") else _SOURCES.get(prefix, prefix)
