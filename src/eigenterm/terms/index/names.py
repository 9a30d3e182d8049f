"""The `name_words` stage: every name as a list of words in normal form."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.core.progress import task
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.terms.index.background import read_background
from eigenterm.terms.index.hashing import bag_keys, word_keys
from eigenterm.terms.selected import Selection
from eigenterm.text.normal import words

TEXT = pa.string()
BATCH = 1 << 17
# A group is a concept's row, or from the number of concepts on, a background concept or a line of a list.
NAME_WORDS = pa.schema(
    [
        ("group", pa.int32()),
        *((name, TEXT) for name in ("name", "kind", "source", "code")),
        ("words", pa.list_(pa.int32())),
    ]
)
WORDS = pa.schema([("word_id", pa.int32()), ("word", TEXT)])


@dataclass(frozen=True)
class NameFacts(Facts):
    names: int
    words: int
    background_names: int


class NameWords(StageFolder[NameFacts]):
    stage = "name_words"
    facts_type = NameFacts
    format = 2
    name_words = TableFile(NAME_WORDS)
    normal_words = TableFile(WORDS)

    def read(self, columns: Sequence[str] = ("group", "words", "kind")) -> "Names":
        table = pq.read_table(self.name_words, columns=list(columns))
        vocabulary = pq.read_table(self.normal_words)["word"].to_pylist()
        return Names(table, vocabulary, int(table.schema.metadata[b"concepts"]))


class Numbering:
    """Gives words their ids in order of first use."""

    def __init__(self, known: Sequence[str] = ()) -> None:
        self.ids: dict[str, int] = defaultdict(count(len(known)).__next__, zip(known, count()))

    def with_words(self, names: pa.Table) -> pa.Table:
        """Rows of group, name, kind, source and code, completed to `NAME_WORDS`."""
        texts = pc.if_else(
            pc.equal(names["kind"], "heading"), "", names["name"]
        ).to_pylist()  # never searched
        ids, offsets = array("i"), array("i", [0])
        number = self.ids.__getitem__
        for text in texts:
            ids.extend(map(number, words(text)))
            offsets.append(len(ids))
        listed = pa.ListArray.from_arrays(np.asarray(offsets), np.asarray(ids))
        return pa.table([*names.columns, listed], NAME_WORDS.names).cast(NAME_WORDS)


def split_names(
    out: Path,
    selection: Path,
    vocabularies: Sequence[Path],
    synonyms: Sequence[Path],
    adjectives: Sequence[Path],
) -> NameFacts:
    own = pq.ParquetFile(Selection(selection).selected_names)
    concepts = Selection(selection).concept_count
    background = read_background(vocabularies, synonyms, adjectives)
    groups = pc.index_in(background["group"], pc.unique(background["group"])).to_numpy() + concepts
    numbering = Numbering()
    schema = NAME_WORDS.with_metadata({"concepts": str(concepts)})
    with pq.ParquetWriter(NameWords(out).name_words, schema, compression="zstd") as writer:
        with task("Reading names", own.metadata.num_rows) as advance:
            for batch in own.iter_batches(BATCH):
                writer.write_table(numbering.with_words(pa.table(batch)))
                advance(len(batch))
        if not (own_words := len(numbering.ids)):
            raise UserError("No name of the edition holds a letter or a digit: there is nothing to link to.")
        writer.write_table(numbering.with_words(background.set_column(0, "group", pa.array(groups))))
    vocabulary = pa.table([np.arange(len(numbering.ids), dtype=np.int32), list(numbering.ids)], schema=WORDS)
    pq.write_table(vocabulary, NameWords(out).normal_words, compression="zstd", use_dictionary=False)
    return NameFacts(own.metadata.num_rows, own_words, len(background))


class Names:
    """The stage as arrays. Names are in order of group, so the edition's own come first."""

    def __init__(self, table: pa.Table, vocabulary: list[str], concepts: int) -> None:
        self.table, self.vocabulary, self.concepts = table, vocabulary, concepts
        self.groups: np.ndarray = table["group"].to_numpy()
        listed = table["words"].combine_chunks()
        self.offsets: np.ndarray = listed.offsets.to_numpy().astype(np.int64) - listed.offsets[0].as_py()
        self.words: np.ndarray = listed.flatten().to_numpy()

    def take(self, rows: np.ndarray) -> "Names":
        return Names(self.table.take(rows), self.vocabulary, self.concepts)

    def of_kind(self, *kinds: str) -> np.ndarray:
        return pc.is_in(self.table["kind"], pa.array(kinds)).to_numpy()

    def chunks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The names' words as ragged rows, in pieces that keep temporary arrays small."""
        for start in range(0, max(len(self.groups), 1), BATCH):
            offsets = self.offsets[start : start + BATCH + 1]
            yield offsets - offsets[0], self.words[offsets[0] : offsets[-1]]

    def bag_keys(self) -> np.ndarray:
        keys = word_keys(self.vocabulary)
        return np.concatenate([bag_keys(offsets, keys[ids]) for offsets, ids in self.chunks()])

    def first_of_their_words(self) -> np.ndarray:
        """A mask without the names that only reorder or inflect an earlier name of their group."""
        mask = np.zeros(len(self.groups), bool)
        mask[np.unique(self.bag_keys() + self.groups.astype(np.uint64), return_index=True)[1]] = True
        return mask & (np.diff(self.offsets) > 0)
