"""The concept catalog, which every method needs, and the stages of the default linker."""

from eigenterm.assets.sources import SOURCES
from eigenterm.assets.terms import selection, thesaurus
from eigenterm.assets.wiring import terms_asset
from eigenterm.resources.store import TermsRun
from eigenterm.store.outputs import Output
from eigenterm.terms.index.background import background_files
from eigenterm.terms.index.building import index_names
from eigenterm.terms.index.concept_catalog import catalog_concepts
from eigenterm.terms.index.latent import train_space
from eigenterm.terms.index.names import split_names
from eigenterm.terms.index.pairs import mine_pairs
from eigenterm.terms.linking.encoder import fetch_encoder, model_folder
from eigenterm.terms.linking.ranker import fit_ranker

HYBRID = {"hybrid"}


@terms_asset(deps=[thesaurus, selection], kinds={"arrow", "parquet"})
def concept_catalog(run: TermsRun) -> Output:
    """One row per selected concept, with the names, codes, parents and children that answers show."""
    return run.stage(catalog_concepts, run.input(thesaurus), run.input(selection))


@terms_asset(deps=[selection], kinds={"parquet"}, methods=HYBRID)
def name_words(run: TermsRun) -> Output:
    """One row per name of the edition and of the background: its words in normal form."""
    return run.stage(split_names, run.input(selection), *background_files(run.experiment.hybrid.background))


@terms_asset(deps=[name_words], kinds={"numpy", "parquet"}, methods=HYBRID)
def word_pairs(run: TermsRun) -> Output:
    """One row per pair of words that stand in for each other in a concept's names."""
    return run.stage(mine_pairs, run.input(name_words), run.experiment.hybrid.pairs)


@terms_asset(deps=[name_words], kinds={"numpy", "parquet"}, methods=HYBRID)
def latent_space(run: TermsRun) -> Output:
    """One row per step of training the vectors in which two names of a concept meet."""
    return run.stage(train_space, run.input(name_words), run.experiment.hybrid.latent)


@terms_asset(
    deps=[concept_catalog, name_words, word_pairs, latent_space, SOURCES["examples"]],
    kinds={"numpy", "parquet"},
    methods=HYBRID,
)
def name_index(run: TermsRun) -> Output:
    """One row per name that a phrase can match: the edition's, borrowed synonyms and the user's examples."""
    inputs = map(run.input, (concept_catalog, name_words, word_pairs, latent_space))
    return run.stage(index_names, *inputs, run.recipe.examples, run.experiment.hybrid.index)


@terms_asset(
    deps=[concept_catalog, latent_space, name_index, SOURCES["examples"]],
    kinds={"scipy", "parquet"},
    methods=HYBRID,
)
def name_ranker(run: TermsRun) -> Output:
    """One row per kind of evidence, with its weight. Beside it is the ranker, if the examples earned one."""
    inputs = map(run.input, (concept_catalog, latent_space, name_index))
    return run.stage(fit_ranker, *inputs, run.recipe.examples, run.experiment.hybrid.scoring)


@terms_asset(kinds={"onnx", "parquet"}, methods=HYBRID)
def name_encoder(run: TermsRun) -> Output | None:
    """One row that describes the experiment's pretrained encoder, if it has one. Beside it is the model."""
    encoder = run.experiment.hybrid.encoder
    return run.stage(fetch_encoder, encoder, model_folder(encoder)) if encoder else None
