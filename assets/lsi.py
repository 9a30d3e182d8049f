"""The 1991 paper's method: canonical words, the word by concept matrix, its decomposition and the index."""

from functools import partial

from eigenterm.assets.terms import selection, thesaurus
from eigenterm.assets.wiring import terms_asset
from eigenterm.resources.store import TermsRun
from eigenterm.store.checks import RESIDUAL
from eigenterm.store.outputs import Output
from eigenterm.terms.lsi.index import build_index
from eigenterm.terms.lsi.lexicon import misnamed_lists, word_lists
from eigenterm.terms.lsi.matrix import build_matrix
from eigenterm.terms.lsi.space import decompose
from eigenterm.terms.lsi.words import canonicalise

lsi_asset = partial(terms_asset, methods={"lsi"})


@lsi_asset(deps=[thesaurus], kinds={"python", "parquet"})
def canonical_words(run: TermsRun) -> Output:
    """One row per word of the edition or of the word lists: the canonical words that it reduces to."""
    return run.stage(
        canonicalise, run.input(thesaurus), run.experiment.select.languages, word_lists(), misnamed_lists()
    )


@lsi_asset(deps=[thesaurus, selection, canonical_words], kinds={"scipy", "parquet"})
def term_matrix(run: TermsRun) -> Output:
    """One row per cell of the word by concept matrix that is not zero: its real and imaginary parts."""
    inputs = map(run.input, [thesaurus, selection, canonical_words])
    return run.stage(build_matrix, *inputs, run.experiment.select, run.experiment.lsi.matrix)


@lsi_asset(deps=[term_matrix], kinds={"numpy", "parquet"}, checks=[RESIDUAL])
def term_space(run: TermsRun) -> Output:
    """One row per canonical word: its coordinates in the latent space."""
    return run.stage(decompose, run.input(term_matrix), run.experiment.lsi.decomposition)


@lsi_asset(deps=[canonical_words, term_matrix, term_space], kinds={"numpy", "parquet"})
def term_index(run: TermsRun) -> Output:
    """One row per concept: the length of its vector, which is stored beside it for inquiries."""
    inputs = map(run.input, [canonical_words, term_matrix, term_space])
    return run.stage(build_index, *inputs, run.experiment.lsi.index)
