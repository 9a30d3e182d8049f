"""The matrices that the solver benchmarks decompose."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from eigenterm.core.parallel import open_executor
from eigenterm.reports.folders import Cooccurrence
from eigenterm.reports.settings import CooccurrenceSettings, TokenSettings
from eigenterm.reports.vectors.cooccurrence import count_cooccurrence
from eigenterm.reports.vectors.tokens import tokenise_reports
from eigenterm.sources.reports.ingest import ingest_reports
from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.terms.lsi.lexicon import word_lists
from eigenterm.terms.lsi.matrix import build_matrix, read_matrix
from eigenterm.terms.lsi.settings import MatrixSettings
from eigenterm.terms.lsi.words import canonicalise
from eigenterm.terms.selection import select
from eigenterm.terms.settings import SelectionSettings


def zipf_matrix(words: int, concepts: int, per_concept: int, seed: int = 0) -> sparse.csc_array:
    """A generated 0/1 word by concept matrix. A word's frequency falls as 1 / (rank + 3)."""
    random = np.random.default_rng(seed)
    columns = np.repeat(np.arange(concepts, dtype=np.int32), 1 + random.poisson(per_concept - 1, concepts))
    frequencies = 1 / (np.arange(words) + 3)
    rows = random.choice(words, len(columns), p=random.permutation(frequencies) / frequencies.sum())
    cells = np.ones(len(rows), np.float32), (rows.astype(np.int32), columns)
    return sparse.csc_array(cells, (words, concepts)).sign()


def complex_zipf_matrix(words: int, concepts: int) -> sparse.csc_array:
    """Generated own words (1), with broader (0.5 - i), narrower (0.5 + i) and peer (0.5) words."""
    parts = [(8, 1), (10, 0.5 - 1j), (4, 0.5 + 1j), (8, 0.5)]
    # One draw is cut into the four parts, so that a word is as common in each.
    matrix = zipf_matrix(words, concepts, sum(count for count, _ in parts)).astype(np.complex64)
    cells = [cell for count, cell in parts for _ in range(count)]
    matrix.data[:] = np.random.default_rng(1).choice(cells, matrix.nnz)
    return matrix


def thesaurus_matrix(source: Path, settings: MatrixSettings) -> sparse.csc_array:
    filters = SelectionSettings()
    with _stages() as stage:
        thesaurus = stage(ingest_thesaurus, [source])
        words = stage(canonicalise, thesaurus, filters.languages, word_lists())
        return read_matrix(
            stage(build_matrix, thesaurus, stage(select, thesaurus, filters), words, filters, settings)
        )


def pmi_matrix(data: Path, words: int) -> sparse.csr_array:
    """Positive PMI of the MAUDE reports' commonest words, counted in the reports and in PMC articles."""
    settings = CooccurrenceSettings(corpus="both", window=5, max_words=words)
    with _stages() as stage, open_executor() as executor:
        reports = stage(ingest_reports, [data / "reports" / "reports.parquet"])
        tokens = stage(tokenise_reports, reports, TokenSettings(), executor=executor)
        background = [data / "background" / "pmc_trials.txt.gz"]
        pairs = Cooccurrence(
            stage(count_cooccurrence, tokens, background, settings, executor=executor)
        ).pairs()
        rows, columns, counts = map(np.concatenate, zip(*pairs, strict=True))
    half = sparse.csr_array((counts.astype(float), (rows, columns)), (words, words))
    both = (half + half.T).tocoo()
    totals = both.sum(axis=1)
    both.data = np.log(both.data * totals.sum() / (totals[both.row] * totals[both.col])).clip(0)
    both.eliminate_zeros()
    return sparse.csr_array(both, dtype=np.float32)


@contextmanager
def _stages() -> Iterator[Callable[..., Path]]:
    with tempfile.TemporaryDirectory() as root:

        def stage(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Path:
            out = Path(root) / function.__name__
            out.mkdir()
            function(out, *arguments, **keywords)
            return out

        yield stage
