"""Groups of synonyms from outside the edition: the bundled vocabularies and word lists."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from eigenterm.core.home import CONF, conf_layers
from eigenterm.terms.index.settings import BackgroundSettings
from eigenterm.text.word_lists import adjectives_and_nouns, listed_lines

SCHEMA = pa.schema(
    [("group", pa.string()), *((name, pa.string()) for name in ("name", "kind", "source", "code"))]
)


def background_files(settings: BackgroundSettings) -> tuple[list[Path], list[Path], list[Path]]:
    """The vocabularies, the lists of synonyms, and the lists of adjectives with their nouns."""
    vocabularies = [
        CONF / "vocabularies" / name / "concepts.tsv.gz" for name in sorted(set(settings.vocabularies))
    ]
    if not settings.word_lists:
        return vocabularies, [], []
    synonyms = [*conf_layers("words/everyday_terms.txt"), *conf_layers("words/clinical_terms.txt")]
    return vocabularies, synonyms, conf_layers("words/wordnet_pertainyms.tsv")


def _read_tsv(file: Path) -> pa.Table:
    return csv.read_csv(file, parse_options=csv.ParseOptions(delimiter="\t", quote_char=False))


def read_background(
    vocabularies: Sequence[Path], synonyms: Sequence[Path], adjectives: Sequence[Path]
) -> pa.Table:
    """One row for each name of a group. `kind` is preferred, synonym, listed, alike or adjective."""
    tables = [SCHEMA.empty_table()]
    for table in map(_read_tsv, vocabularies):
        kind = pc.if_else(pc.equal(table["is_preferred"], 1), "preferred", "synonym")
        tables.append(
            pa.table([table["id"], table["name"], kind, table["source"], table["id"]], SCHEMA.names)
        )
    rows = [
        (f"listed {number:06}", name, "alike" if "~" in line.text else "listed", "word list", "")
        for number, line in enumerate(listed_lines(synonyms))
        for name in line.entries
    ]
    for adjective, noun in adjectives_and_nouns(adjectives):
        if adjective.isalpha() and noun.isalpha():
            rows += [(f"{adjective} {noun}", name, "adjective", "WordNet", "") for name in (adjective, noun)]
    if rows:
        tables.append(pa.table(list(map(list, zip(*rows, strict=True))), schema=SCHEMA))
    joined = pa.concat_tables(tables)
    return joined.take(pc.sort_indices(joined, [("group", "ascending")]))
