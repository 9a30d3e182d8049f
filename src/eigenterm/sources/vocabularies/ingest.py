"""The `thesaurus` stage: any supported vocabulary as the tables of `Thesaurus`."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile, walk
from eigenterm.files.tables import read_table
from eigenterm.sources.vocabularies import tabular
from eigenterm.sources.vocabularies.draft import Draft
from eigenterm.sources.vocabularies.finish import finish
from eigenterm.sources.vocabularies.obo import obo_files, read_obo
from eigenterm.sources.vocabularies.rrf import rrf_files
from eigenterm.sources.vocabularies.thesaurus import Thesaurus, ThesaurusFacts
from eigenterm.sources.vocabularies.umls import read_medgen, read_umls


def ingest_thesaurus(out: Path, sources: Sequence[Path]) -> ThesaurusFacts:
    files = list(walk(sources))
    where = ", ".join(map(str, sources))
    with tempfile.TemporaryDirectory(dir=out) as scratch, closing(Draft(out, Path(scratch))) as draft:
        format = _read(files, draft, where)
        graph = finish(draft)
    accounts = draft.ledger.write(out)
    tables = Thesaurus.schemas().keys() - {"accounting"}
    counts = {table: pq.read_metadata(getattr(draft.out, table)).num_rows for table in tables}
    if not counts["concepts"]:
        raise UserError(" ".join([f"Found no concepts in {where}.", *accounts["notes"][:1]]))
    facts = ThesaurusFacts(format, **counts, **graph, **accounts)
    facts.notes.extend(draft.notes)
    if facts.dangling_relations:
        facts.notes.append(
            f"Left out {facts.dangling_relations:,} relations to concepts that the edition lacks."
        )
    if facts.cycles:
        facts.notes.append(
            f"Cycles in the hierarchy: {facts.cycles:,}, of {facts.concepts_in_cycles:,} concepts."
        )
    return facts


def _read(files: list[SourceFile], draft: Draft, where: str) -> str:
    rrf = rrf_files(files)
    ontologies = obo_files(files)
    tables = tabular.named_tables(files)
    vocabularies = [*rrf.get("MRCONSO", [])[:1], *rrf.get("MGCONSO", [])[:1], *ontologies]
    vocabularies += [tables["concepts"]] if "concepts" in tables else []
    if len(vocabularies) > 1:
        labels = " and ".join(file.label for file in vocabularies[:4])
        raise UserError(
            f"Found more than one vocabulary: {labels}. An edition is one of them; name it alone."
        )
    if "MRCONSO" in rrf:
        read_umls(rrf, draft)
        return "umls"
    if "MGCONSO" in rrf:
        read_medgen(rrf, draft)
        for history in tabular.named_tables(files, "MedGen_CUI_history").values():
            tabular.read_retired(read_table(history, tabular.COLUMNS["retired"]), draft)
        return "medgen"
    if ontologies:
        read_obo(ontologies[0], draft)
        return "obo"
    if "concepts" not in tables:
        tables["concepts"] = _only_table([f for f in files if f not in tables.values()], rrf, where)
    tabular.read_tables(tables, draft)
    return "tables"


def _only_table(files: list[SourceFile], rrf: dict[str, list[SourceFile]], where: str) -> SourceFile:
    """The concepts table when it has a name of its own."""
    if rrf:
        needed = "MGCONSO" if any(name.startswith("MG") for name in rrf) else "MRCONSO"
        present = ", ".join(f"{name}.RRF" for name in sorted(rrf)[:8])
        raise UserError(f"{where} has no {needed}.RRF, which holds the concepts' names. It has {present}.")
    if any(file.suffix == ".owl" for file in files):
        raise UserError(f"{where} is an ontology in OWL. Download its .obo file instead.")
    candidates = [file for file in files if file.suffix in tabular.TABLE_SUFFIXES or len(files) == 1]
    if len(candidates) != 1:
        raise UserError(
            f"Found no vocabulary in {where}: no MRCONSO.RRF, MGCONSO.RRF, .obo file or table named concepts."
        )
    return candidates[0]
