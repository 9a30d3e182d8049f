"""The `thesaurus` stage: any supported vocabulary as the tables of `Thesaurus`."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.files.archives import walk
from eigenterm.sources.vocabularies.draft import Draft
from eigenterm.sources.vocabularies.finish import finish
from eigenterm.sources.vocabularies.formats import format_of
from eigenterm.sources.vocabularies.thesaurus import Thesaurus, ThesaurusFacts


def ingest_thesaurus(out: Path, sources: Sequence[Path]) -> ThesaurusFacts:
    files = list(walk(sources))
    format = format_of(files)
    where = ", ".join(map(str, sources))
    with tempfile.TemporaryDirectory(dir=out) as scratch, closing(Draft(out, Path(scratch))) as draft:
        format.read(files, draft)
        graph = finish(draft)
    accounts = draft.ledger.write(out)
    tables = Thesaurus.schemas().keys() - {"accounting"}
    counts = {table: pq.read_metadata(getattr(draft.out, table)).num_rows for table in tables}
    if not counts["concepts"]:
        raise UserError(" ".join([f"Found no concepts in {where}.", *accounts["notes"][-1:]]))
    facts = ThesaurusFacts(format.name, **counts, **graph, **accounts, address=draft.address)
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
