"""SNOMED CT's Release Format 2. The snapshots of an edition and of its extensions are read as one."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.sources.vocabularies.draft import Draft
from eigenterm.sources.vocabularies.identity import Identity, release_of
from eigenterm.sources.vocabularies.rrf import RowBatch
from eigenterm.sources.vocabularies.tabbed import read_tabbed

SOURCE = "SNOMEDCT_US"  # the UMLS's name for it
_FILES = {
    "concepts": r"sct2_Concept_\w*Snapshot",
    "descriptions": r"sct2_Description_\w*Snapshot",
    "relationships": r"sct2_Relationship_\w*Snapshot",
    "dialects": r"der2_cRefset_\w*Language\w*Snapshot",
    "associations": r"der2_cRefset_\w*Association\w*Snapshot",
}
_FULL_NAME, _IS_A = "900000000000003001", "116680003"
_PREFERRED, _US_ENGLISH = "900000000000548007", "900000000000509007"
_FATES = {
    "900000000000527005": "merged",  # SAME AS
    "900000000000526001": "merged",  # REPLACED BY
    "900000000000528000": "broader",  # WAS A
    "900000000000523009": "related",  # POSSIBLY EQUIVALENT TO
    "900000000000530003": "related",  # ALTERNATIVE
    "1186921001": "related",  # POSSIBLY REPLACED BY
    "1186924009": "related",  # PARTIALLY EQUIVALENT TO
}
_LANGUAGES = {"en": "ENG", "es": "SPA", "fr": "FRE", "de": "GER", "nl": "DUT", "sv": "SWE", "da": "DAN"}
_TAG = r" \((?P<tag>[^()]+)\)$"  # of a fully specified name: "Asthma (disorder)"


def _files(files: Sequence[SourceFile], table: str) -> list[SourceFile]:
    return [file for file in files if re.match(f"x?{_FILES[table]}", file.name, re.IGNORECASE)]


def find(files: Sequence[SourceFile]) -> list[SourceFile]:
    return [file for file in files if re.match("x?sct2_", file.name, re.IGNORECASE)][:1]


def identify(files: Sequence[SourceFile]) -> Identity:
    """From the latest of the names, such as sct2_Concept_Snapshot_INT_20260101.txt."""
    names = " ".join(file.name for file in _files(files, "concepts"))
    date, namespace = max(
        ((d, n) for n, d in re.findall(r"_([A-Za-z0-9]+)_(\d{8})", names)), default=("", "INT")
    )
    country = "" if namespace == "INT" else f"-{namespace.rstrip('0123456789') or namespace}"
    return release_of(f"snomedct{country}", date)


def read(files: Sequence[SourceFile], draft: Draft) -> None:
    for table, name in (("concepts", "Concept"), ("descriptions", "Description")):
        if not _files(files, table):
            raise UserError(
                f"{find(files)[0].label} is part of SNOMED CT, but there is no sct2_{name}_Snapshot file. "
                "Give the whole release, or its Snapshot folder."
            )
    concepts = _current(files, "concepts", "", draft)
    for rows in concepts:
        rows.origin.keep(draft.ledger, len(rows.table))
    listed = pa.concat_tables(rows.table for rows in concepts)
    active = listed.filter(pc.field("active") == "1")["id"]
    _descriptions(files, active, draft)
    for rows in _active(files, "relationships", "sourceId destinationId typeId", draft):
        rows.drop(pc.not_equal(rows["typeId"], _IS_A), "filtered_out", "a relationship that we do not use")
        ends = {"concept_id": rows["sourceId"], "related_id": rows["destinationId"]}
        draft.add("relations", rows.origin, rows["line"], **ends, relation="parent")
    _retired(files, listed.filter(pc.field("active") != "1")["id"], draft)


def _current(files: Sequence[SourceFile], table: str, columns: str, draft: Draft) -> list[RowBatch]:
    """A batch for each file. Where several files have a component, its latest row stands."""
    found = []
    for file in _files(files, table):
        if batches := list(read_tabbed(file, f"id effectiveTime active {columns}", draft.ledger)):
            whole = pa.concat_tables(batch.table for batch in batches)
            found.append(RowBatch(whole, batches[0].origin, draft.ledger))
    if len(found) > 1:
        versions = pa.concat_tables(rows.table.select(["id", "effectiveTime"]) for rows in found)
        newest_first = pc.sort_indices(versions, [("effectiveTime", "descending")]).to_numpy()
        ids = versions["id"].take(newest_first)
        is_outdated = np.ones(len(versions), bool)
        is_outdated[newest_first[pc.index_in(ids, ids).to_numpy()]] = False
        ends = np.cumsum([len(rows.table) for rows in found])
        for rows, outdated in zip(found, np.split(is_outdated, ends[:-1]), strict=True):
            rows.drop(pa.array(outdated), "filtered_out", "another file has a later row")
    if not found and table == "concepts":
        raise UserError(f"Found no concepts in {_files(files, table)[0].label}.")
    return found


def _active(files: Sequence[SourceFile], table: str, columns: str, draft: Draft) -> list[RowBatch]:
    found = _current(files, table, columns, draft)
    for rows in found:
        rows.drop(pc.not_equal(rows["active"], "1"), "filtered_out", "inactive")
    return found


def _preferred_descriptions(files: Sequence[SourceFile], draft: Draft) -> tuple[pa.Array, pa.Array]:
    """Those that any dialect prefers, and those that US English does."""
    anywhere, in_us = [], []
    for rows in _active(files, "dialects", "refsetId referencedComponentId acceptabilityId", draft):
        rows.origin.keep(draft.ledger, len(rows.table))
        preferred = rows.table.filter(pc.field("acceptabilityId") == _PREFERRED)
        anywhere += preferred["referencedComponentId"].chunks
        in_us += preferred.filter(pc.field("refsetId") == _US_ENGLISH)["referencedComponentId"].chunks
    return pa.chunked_array(anywhere, pa.string()), pa.chunked_array(in_us, pa.string())


def _descriptions(files: Sequence[SourceFile], active: pa.ChunkedArray, draft: Draft) -> None:
    anywhere, in_us = _preferred_descriptions(files, draft)
    for rows in _active(files, "descriptions", "conceptId languageCode typeId term", draft):
        rows.drop(pc.invert(pc.is_in(rows["conceptId"], active)), "filtered_out", "its concept is inactive")
        rows.require("term")
        is_full = pc.equal(rows["typeId"], _FULL_NAME).to_numpy()
        is_english = pc.equal(rows["languageCode"], "en").to_numpy()
        dialects = sum(pc.is_in(rows["id"], ids).to_numpy().astype(np.int32) for ids in (anywhere, in_us))
        rank = np.where(is_full, 1, 2 * dialects)  # a full name is shown where no synonym is preferred
        languages = pc.take(
            list(_LANGUAGES.values()), pc.index_in(rows["languageCode"], pa.array(_LANGUAGES))
        )
        draft.add(
            "names",
            rows.origin,
            rows["line"],
            concept_id=rows["conceptId"],
            name=pc.if_else(is_full, pc.replace_substring_regex(rows["term"], _TAG, ""), rows["term"]),
            kind=pc.if_else(rank > 1, "preferred", "synonym"),
            language=pc.coalesce(languages, pc.utf8_upper(rows["languageCode"])),
            source=SOURCE,
            code=rows["conceptId"],
            term_type=pc.if_else(is_full, "FN", pc.if_else(rank > 1, "PT", "SY")),
            priority=(rank + 8 * is_english).astype(np.int32),
        )
        tagged = rows.table.filter(
            is_full & is_english & pc.match_substring_regex(rows["term"], _TAG).to_numpy()
        )
        tags = pc.struct_field(pc.extract_regex(tagged["term"], _TAG), "tag")
        draft.add(
            "semantic_types",
            None,
            tagged["line"],
            concept_id=tagged["conceptId"],
            type_id=tags,
            type_name=tags,
        )


def _retired(files: Sequence[SourceFile], inactive: pa.ChunkedArray, draft: Draft) -> None:
    successors: dict[str, dict[str, str]] = {concept_id: {} for concept_id in inactive.to_pylist()}
    for rows in _active(files, "associations", "refsetId referencedComponentId targetComponentId", draft):
        is_used = pc.and_(
            pc.is_in(rows["refsetId"], pa.array(_FATES)), pc.is_in(rows["referencedComponentId"], inactive)
        )
        rows.drop(pc.invert(is_used), "filtered_out", "not the successor of an inactive concept")
        rows.origin.keep(draft.ledger, len(rows.table))
        for row in rows.table.to_pylist():
            successors[row["referencedComponentId"]][row["targetComponentId"]] = _FATES[row["refsetId"]]
    for concept_id, fates in successors.items():
        is_split = list(fates.values()).count("merged") > 1
        for successor, fate in fates.items():
            draft.add_row("retired", (concept_id, successor, "related" if is_split else fate), None, 0)
        if not fates:
            draft.add_row("retired", (concept_id, None, "deleted"), None, 0)
