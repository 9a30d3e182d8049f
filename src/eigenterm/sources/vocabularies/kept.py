"""The `thesaurus` stage: an edition's kept tables, in the form that this release reads."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.sources.vocabularies.thesaurus import Thesaurus, ThesaurusFacts


def restore_thesaurus(out: Path, record: Path) -> ThesaurusFacts:
    """A table or column that was added after the record was written comes out empty.

    The files are copied, not linked, so that damage to a stage never reaches the record.
    """
    for kept in record.glob("*.parquet"):
        shutil.copyfile(kept, out / kept.name)
    for name, schema in Thesaurus.schemas().items():
        kept, restored = getattr(Thesaurus(record), name), getattr(Thesaurus(out), name)
        if kept.exists() and pq.read_schema(kept) == schema:
            continue
        with pq.ParquetWriter(restored, schema) as writer:
            for batch in pq.ParquetFile(kept).iter_batches() if kept.exists() else ():
                parts = [schema.empty_table(), pa.table(batch)]
                writer.write_table(pa.concat_tables(parts, promote_options="default").select(schema.names))
    return Thesaurus(record).facts
