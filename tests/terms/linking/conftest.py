"""A small edition, built by calling the stages, which is quicker than a run of the pipeline."""

import pytest

from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.store.catalog import Build
from eigenterm.terms.index.background import background_files
from eigenterm.terms.index.building import index_names
from eigenterm.terms.index.concept_catalog import catalog_concepts
from eigenterm.terms.index.latent import train_space
from eigenterm.terms.index.names import split_names
from eigenterm.terms.index.pairs import mine_pairs
from eigenterm.terms.index.settings import HybridSettings
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.linking.ranker import fit_ranker
from eigenterm.terms.selection import select
from eigenterm.terms.settings import SelectionSettings
from tests.terms.linking.editions import NO_BACKGROUND, write_umls


@pytest.fixture(scope="session")
def build_edition(tmp_path_factory):
    def build(source, examples=None, name="2026AA", **settings):
        hybrid = HybridSettings(**{**NO_BACKGROUND, **settings})
        stages, facts = {}, {}

        def stage(name, function, *arguments):
            stages[name] = tmp_path_factory.mktemp(name)
            facts[name] = function(stages[name], *arguments)
            return stages[name]

        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("EIGENTERM_HOME", str(tmp_path_factory.mktemp("home")))
            thesaurus = stage("thesaurus", ingest_thesaurus, [source])
            selection = stage("selection", select, thesaurus, SelectionSettings())
            catalog = stage("concept_catalog", catalog_concepts, thesaurus, selection)
            words = stage("name_words", split_names, selection, *background_files(hybrid.background))
            pairs = stage("word_pairs", mine_pairs, words, hybrid.pairs)
            space = stage("latent_space", train_space, words, hybrid.latent)
            index = stage("name_index", index_names, catalog, words, pairs, space, examples, hybrid.index)
            stage("name_ranker", fit_ranker, catalog, space, index, examples, hybrid.scoring)
        return Build(name, "default", stages, {"facts": facts}, family="umls")

    return build


@pytest.fixture(scope="session")
def edition(build_edition, tmp_path_factory):
    return build_edition(write_umls(tmp_path_factory.mktemp("umls")))


@pytest.fixture
def linker(edition):
    return Linker(edition)
