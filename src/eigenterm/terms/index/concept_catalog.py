"""The `concept_catalog` stage: what every method shows about a concept, laid out for memory-mapping."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.files.arrays import save_arrays, save_table
from eigenterm.numeric.ragged import offsets_of_sorted
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.terms.index.codes import search_order
from eigenterm.terms.index.concepts import CatalogFacts, Concepts
from eigenterm.terms.selected import Selection


def catalog_concepts(out: Path, thesaurus: Path, selection: Path) -> CatalogFacts:
    selected = Selection(selection)
    concepts = pq.read_table(selected.selected_concepts)
    names = pq.read_table(selected.selected_names, columns=["concept", "name", "source", "code"])
    codes = pq.read_table(selected.selected_codes)
    parents = pq.read_table(selected.selected_parents)
    children = parents.sort_by([("parent", "ascending"), ("concept", "ascending")])

    def grouped(table: pa.Table, owner: str, column: str) -> pa.Array:
        offsets = offsets_of_sorted(table[owner].to_numpy(), len(concepts)).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, table[column].combine_chunks())

    catalog = {name: concepts[name] for name in ("concept_id", "name", "type_ids", "type_names")}
    catalog["names"] = grouped(names, "concept", "name")
    preferred = catalog["names"].offsets[:-1]
    catalog["source"] = pc.fill_null(names["source"].take(preferred), "")
    catalog["code"] = pc.fill_null(names["code"].take(preferred), "")
    catalog["code_sources"] = grouped(codes, "concept", "source")
    catalog["codes"] = grouped(codes, "concept", "code")
    catalog["parents"] = grouped(parents, "concept", "parent")
    catalog["children"] = grouped(children, "parent", "concept")
    details = Thesaurus(thesaurus).read_optional("concept_details")
    if len(details):
        details = details.take(pc.index_in(concepts["concept_id"], details["concept_id"]))
        catalog |= {column: details[column] for column in details.column_names[1:]}
    save_table(out / "concepts.arrow", pa.table(catalog))
    save_table(out / "notes.arrow", Thesaurus(thesaurus).read_optional("concept_notes").sort_by("concept_id"))
    save_arrays(out, code_order=search_order(catalog["codes"].values))
    _save_type_sets(out, concepts["type_names"].combine_chunks())

    merged = pq.read_table(Thesaurus(thesaurus).retired).filter(pc.field("fate") == "merged")
    merged = merged.select(["concept_id", "successor_id"]).drop_null()
    save_table(out / "merged.arrow", merged.sort_by([(name, "ascending") for name in merged.column_names]))
    save_table(out / "code_sources.arrow", pa.table({"source": pc.unique(codes["source"]).sort()}))

    sizes = {name: pc.list_value_length(catalog[name]) for name in ("names", "codes", "parents", "children")}
    summary = pa.table({"concept_id": catalog["concept_id"], "name": catalog["name"], **sizes})
    pq.write_table(summary, Concepts(out).concept_catalog)
    return CatalogFacts(len(concepts))


def _save_type_sets(out: Path, type_names: pa.ListArray) -> None:
    """Concepts have few different sets of types, so that matches can share them."""
    joined = pa.ListArray.from_arrays(type_names.offsets, pc.fill_null(type_names.values, ""))
    numbers = pc.dictionary_encode(pc.binary_join(joined, "\n")).indices.to_numpy()
    firsts = np.unique(numbers, return_index=True)[1]
    save_table(out / "type_sets.arrow", pa.table({"type_names": type_names.take(firsts)}))
    save_arrays(out, type_sets=numbers)
