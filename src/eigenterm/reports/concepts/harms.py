"""The `harm_vocabulary` stage: the symptoms and harms that reports get when no edition is named.

It is the bundled MeSH with the wordings of `conf/vocabularies/harms/`, indexed for annotation alone. That
needs no trained vectors, so it takes seconds, once for each home folder.
"""

import gzip
import tempfile
from collections.abc import Sequence
from pathlib import Path

from eigenterm.core.home import CONF
from eigenterm.files.stage_folder import Facts
from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.terms.index.background import background_files
from eigenterm.terms.index.building import index_names
from eigenterm.terms.index.concept_catalog import catalog_concepts
from eigenterm.terms.index.latent import train_space
from eigenterm.terms.index.names import split_names
from eigenterm.terms.index.pairs import mine_pairs
from eigenterm.terms.index.settings import BackgroundSettings, IndexSettings, LatentSettings, PairSettings
from eigenterm.terms.selection import select
from eigenterm.terms.settings import SelectionSettings

UNTRAINED = LatentSettings(dimensions=8, most_steps=0)


def harm_files() -> tuple[Path, Path, Sequence[Sequence[Path]]]:
    """The arguments of `index_harms`."""
    folder = CONF / "vocabularies"
    return folder / "mesh", folder / "harms", background_files(BackgroundSettings(vocabularies=()))


def index_harms(out: Path, mesh: Path, additions: Path, background: Sequence[Sequence[Path]]) -> Facts:
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(6)]
        tables, thesaurus, selection, name_words, word_pairs, latent_space = folders
        for table in ("concepts.tsv", "relations.tsv"):
            _, added_rows = (additions / table).read_bytes().split(b"\n", 1)
            (tables / table).write_bytes(gzip.decompress((mesh / f"{table}.gz").read_bytes()) + added_rows)
        ingest_thesaurus(thesaurus, [tables])
        select(selection, thesaurus, SelectionSettings())
        catalog_concepts(out, thesaurus, selection)
        split_names(name_words, selection, *background)
        mine_pairs(word_pairs, name_words, PairSettings())
        train_space(latent_space, name_words, UNTRAINED)
        index_names(out, out, name_words, word_pairs, latent_space, None, IndexSettings())
    for summary in out.glob("*.parquet"):  # in SQL they would pass for an edition's
        summary.unlink()
    return Facts()
