"""A thesaurus as the user's own tables: `concepts`, and optionally `relations` and three more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.cells import listed, yes_or_no
from eigenterm.files.grids import grids_of
from eigenterm.files.tables import Column, Table, header_key, read_table
from eigenterm.sources.vocabularies.draft import Draft, Origin
from eigenterm.sources.vocabularies.foreign import refuse_foreign
from eigenterm.sources.vocabularies.icd10cm.own_table import add_rules_if_icd
from eigenterm.sources.vocabularies.rrf import rrf_files

_ID = Column(("concept_id", "id", "cui", "code|concept_code"), holds="codes")
_PARENT = Column(("parent|parents|parent_id|parent_ids|is_a",), holds="codes")
COLUMNS = {
    "concepts": {
        "id": _ID,
        "name": Column(
            ("name", "concept_name|preferred_name", "term|label|str", "description"), holds="words"
        ),
        "is_preferred": Column(("is_preferred|preferred",), required=False),
        "synonyms": Column(("synonyms|aliases", "synonym|alias"), required=False),
        "parent": replace(_PARENT, required=False),
        "source": Column(("source",), required=False),
        # Of OMOP's CONCEPT table, once it has been cut down or saved as a workbook
        "standard": Column(("standard_concept",), required=False),
        "invalid": Column(("invalid_reason",), required=False),
        "code": Column(("code",), required=False, holds="codes"),
    },
    "relations": {"child": Column(("child|child_id", *_ID.accepted), holds="codes"), "parent": _PARENT},
    "semantic_types": {
        "id": _ID,
        "type_id": Column(("type_id|tui", "type")),
        "type_name": Column(("type_name|sty",), required=False),
    },
    "cross_references": {"id": _ID, "source": Column(("source",)), "code": Column(("code",), holds="codes")},
    "retired": {
        "id": Column(("old_id|previous_cui", *_ID.accepted), holds="codes"),
        "successor": Column(
            ("successor|successor_id|new_id|replaced_by|current_cui",), required=False, holds="codes"
        ),
    },
}
TABLE_SUFFIXES = [
    ".csv",
    ".tsv",
    ".tab",
    ".txt",
    ".xlsx",
    ".xls",
    ".ods",
    ".jsonl",
    ".ndjson",
    ".json",
    ".parquet",
]
_MARKS = {"": False, "x": True, "preferred": True}
_MOST_ICD_CODES = 200_000  # twice ICD-10-CM
_TOP = 1 << 30


def named_tables(files: Sequence[SourceFile], *names: str) -> dict[str, SourceFile]:
    """The files called `concepts.csv`, `Relations.xlsx` and so on."""
    found: dict[str, SourceFile] = {}
    keys = {header_key(name): name for name in names or COLUMNS}
    for file in files:
        name = keys.get(header_key(PurePosixPath(file.name).stem))
        if name and file.suffix in (*TABLE_SUFFIXES, "") and found.setdefault(name, file) is not file:
            raise UserError(f"Found two {name} tables, {found[name].label} and {file.label}. Keep one.")
    return found


def find(files: Sequence[SourceFile]) -> list[SourceFile]:
    return list(named_tables(files, "concepts").values())


def _only_table(files: Sequence[SourceFile]) -> SourceFile:
    """The concepts table when it has a name of its own."""
    candidates = [file for file in files if file.suffix in TABLE_SUFFIXES or len(files) == 1]
    if rrf := rrf_files(files):
        needed = "MGCONSO" if any(name.startswith("MG") for name in rrf) else "MRCONSO"
        present = ", ".join(f"{name}.RRF" for name in sorted(rrf)[:8])
        raise UserError(f"The source has no {needed}.RRF, which holds the concepts' names. It has {present}.")
    if len(candidates) != 1:
        raise UserError(
            "Found no vocabulary in the source: no release of the UMLS, MedGen, ICD-10-CM, OMOP, SNOMED CT "
            "or MeSH, no ontology or FHIR CodeSystem, and no table named concepts."
        )
    return candidates[0]


def read(sources: Sequence[SourceFile], draft: Draft) -> None:
    files = named_tables(sources)
    if "concepts" not in files:
        refuse_foreign(sources)
        files["concepts"] = _only_table([file for file in sources if file not in files.values()])
    tables = {name: read_table(file, COLUMNS[name]) for name, file in files.items() if name != "concepts"}
    # One workbook can hold all the tables, as sheets of those names.
    sheets = {header_key(grid.sheet): grid.sheet for grid in grids_of(files["concepts"]) if grid.sheet}
    for name, columns in COLUMNS.items():
        if name not in tables and (name == "concepts" or header_key(name) in sheets):
            tables[name] = read_table(files["concepts"], columns, sheets.get(header_key(name)))
    _concepts(tables["concepts"], draft)
    for line, row, origin in _complete(tables.get("relations"), draft, "child"):
        _parents(row["child"], row["parent"], draft, origin, line)
    for line, row, origin in _complete(tables.get("semantic_types"), draft, "id", "type_id"):
        type_name = row.get("type_name") or row["type_id"]
        draft.add_row("semantic_types", (row["id"], row["type_id"], type_name), origin, line)
    for line, row, origin in _complete(tables.get("cross_references"), draft, "id", "source", "code"):
        draft.add_row("cross_references", (row["id"], row["source"], row["code"]), origin, line)
    read_retired(tables.get("retired"), draft)


def read_retired(table: Table | None, draft: Draft) -> None:
    for line, row, origin in _complete(table, draft, "id"):
        successor = row.get("successor") or None
        draft.add_row("retired", (row["id"], successor, "merged" if successor else "deleted"), origin, line)


def _complete(
    table: Table | None, draft: Draft, *needed: str
) -> Iterator[tuple[int, dict[str, str], Origin]]:
    if table is None:
        return
    origin = Origin(table.label)
    for line, row in table.records(draft.ledger):
        if empty := [column for column in needed if not row[column]]:
            draft.ledger.add(origin.file, "set_aside", f"{empty[0]} is empty", first_line=line)
        else:
            yield line, row, origin


def _concepts(table: Table, draft: Draft) -> None:
    previous, titles = None, dict[str, str]()
    for line, row, origin in _complete(table, draft, "id", "name"):
        concept_id, source = row["id"], row.get("source", "")
        if row.get("standard", "S") not in ("S", "Standard") or row.get("invalid") in ("D", "U", "Invalid"):
            draft.ledger.add(origin.file, "filtered_out", "not a valid standard concept", first_line=line)
            continue
        if "is_preferred" in row:
            preferred = _MARKS.get(row["is_preferred"].lower(), yes_or_no(row["is_preferred"]))
            if preferred is None:
                raise UserError(
                    f"Line {line:,} of {table.label}: is_preferred must be 1/0, yes/no or true/false."
                )
            priority = _TOP if preferred else 1
        else:  # the name that comes first
            preferred = concept_id != previous
            priority = _TOP - line if preferred else 1
        previous = concept_id
        if concept_id not in titles and len(titles) <= _MOST_ICD_CODES:
            titles[concept_id] = row["name"]
        details = ("ENG", source, row.get("code") or concept_id, "", "N")
        kind = "preferred" if preferred else "synonym"
        draft.add_row("names", (concept_id, row["name"], kind, *details, priority), origin, line)
        if row.get("synonyms"):
            for synonym in listed(row["synonyms"]):
                draft.add_row("names", (concept_id, synonym, "synonym", *details, 0), None, line)
        if row.get("parent"):
            _parents(concept_id, row["parent"], draft, None, line)
    if len(titles) <= _MOST_ICD_CODES:
        add_rules_if_icd(titles, draft)


def _parents(child: str, cell: str, draft: Draft, origin: Origin | None, line: int) -> None:
    parents = [parent for parent in listed(cell) if parent != child]
    if origin and not parents:
        reason = "links a concept to itself" if cell == child else "has no parent"
        draft.ledger.add(origin.file, "filtered_out", reason, first_line=line)
    for number, parent in enumerate(parents):
        draft.add_row("relations", (child, parent, "parent"), None if number else origin, line)
