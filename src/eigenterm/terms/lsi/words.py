"""The `canonical_words` stage, and turning names into a matrix of their canonical words."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from eigenterm.files.duck import connect
from eigenterm.numeric.ragged import offsets_of_lengths
from eigenterm.terms.lsi.canonical import canonical_words, learn_forms, spellings
from eigenterm.terms.lsi.folders import CanonicalWords, WordFacts
from eigenterm.terms.lsi.lexicon import EDITED, read_word_lists
from eigenterm.text.tokens import LOWER_ALPHANUMERIC, Documents, WordTable

# Names are first cut into pieces at ASCII punctuation, so that Python sees each distinct piece once.
# Apostrophes stay for `spellings`, which knows a possessive.
PIECES = bytes(byte if byte in b"'`" else folded for byte, folded in enumerate(LOWER_ALPHANUMERIC))
BATCH_NAMES = 500_000


def canonicalise(
    out: Path,
    thesaurus: Path,
    languages: Sequence[str],
    word_lists: Sequence[Path],
    misnamed: Sequence[str] = (),
) -> WordFacts:
    """Forms come from the whole edition, so every selection of it reads a word the same way."""
    lexicon = read_word_lists(word_lists)
    pieces = WordTable()
    with connect(thesaurus) as database:
        query = "SELECT name FROM names WHERE len($1::VARCHAR[]) = 0 OR list_contains($1, upper(language))"
        names = database.sql(query, params=[[language.upper() for language in languages]])
        for batch in names.to_arrow_reader(BATCH_NAMES):
            pieces.add(batch["name"], PIECES)
    forms = learn_forms(lexicon, spellings(" ".join(pieces.words().to_pylist())))
    table = pa.table([list(forms), list(forms.values())], schema=CanonicalWords.canonical_words.schema)
    pq.write_table(table.sort_by("word"), CanonicalWords(out).canonical_words)
    notes = [f"conf/words/{name} is not read: LSI's lists are {', '.join(EDITED)}." for name in misnamed]
    return WordFacts(len(lexicon), notes=notes)


def name_matrix(
    canonical: Path, batches: Iterable[pa.RecordBatch]
) -> tuple[np.ndarray, sparse.csr_array, pa.Array]:
    """From (owner, name) rows: the owners, a 0/1 matrix of names by canonical words, and the sorted words."""
    pieces = WordTable()
    owners, ids, lengths = [], [], []
    for batch in batches:
        names = pieces.add(batch.column(1), PIECES)
        owners.append(batch.column(0).to_numpy())
        ids.append(names.ids.copy())  # a view of a far larger buffer
        lengths.append(np.diff(names.offsets))
    names = Documents(np.concatenate(ids), offsets_of_lengths(np.concatenate(lengths)))

    table = pq.read_table(CanonicalWords(canonical).canonical_words)
    known = table["canonical"].take(pc.index_in(pieces.words().cast(pa.string()), table["word"])).to_pylist()
    if None in known:  # pieces with accents or apostrophes
        forms = dict(zip(table["word"].to_pylist(), table["canonical"].to_pylist(), strict=True))
        for place, piece in enumerate(pieces.words().to_pylist()):
            if known[place] is None:
                known[place] = " ".join(canonical_words(piece, forms.get))
    words = WordTable()
    parts = words.add(pa.array(known, pa.large_string()))
    matrix = _ones(names, len(pieces)) @ _ones(parts, len(words))
    matrix.data[:] = 1
    order = pc.sort_indices(words.words()).to_numpy()
    matrix.indices[:] = np.argsort(order)[matrix.indices]
    matrix.has_sorted_indices = False
    return np.concatenate(owners), matrix, words.words().take(order).cast(pa.string())


def _ones(documents: Documents, columns: int) -> sparse.csr_array:
    entries = np.ones(len(documents.ids), np.float32), documents.ids, documents.offsets.astype(np.int32)
    return sparse.csr_array(entries, (len(documents.offsets) - 1, columns))
