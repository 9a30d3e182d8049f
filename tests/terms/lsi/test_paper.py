"""The shipped experiments on the bundled MeSH."""

import pytest

import eigenterm
from eigenterm.store.catalog import open_edition
from tests.quick_builds import building_in

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def built_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "rank-4.yaml").write_text("extends: tiny\nlsi: {decomposition: {rank: 4}}")
    with building_in(folder / "home"):
        eigenterm.build_terms(
            "mesh", edition="mesh", experiments=["tiny", "midi", str(folder / "rank-4.yaml")]
        )
    return folder / "home"


@pytest.fixture(autouse=True)
def home(built_home, monkeypatch):
    monkeypatch.setenv("EIGENTERM_HOME", str(built_home))


def rankings(experiment):
    phrases = ["carcinoma of the lung", "cerebral ischemia", "myocardial infarction"]
    results = eigenterm.load_linker("mesh", experiment).link(phrases, top=5)
    return [[match.concept_id for match in result.matches] for result in results]


def test_tiny_ranks_as_figure_3_does():
    lung, brain, heart = rankings("tiny")
    assert set(lung[:2]) == {"D008175", "D003074"}
    assert brain[:2] == ["D020521", "D002544"]
    assert heart[0] == "D009203"
    assert "D003324" in heart[:3]


def test_midi_has_the_first_answers_of_figure_4():
    assert [ranking[0] for ranking in rankings("midi")] == ["D008175", "D002546", "D009203"]


def test_a_change_of_rank_recomputes_only_from_the_decomposition_on():
    before, after = (open_edition("mesh", experiment).folders() for experiment in ("tiny", "rank-4"))
    recomputed = {stage for stage in before if before[stage] != after[stage]}
    assert recomputed == {"term_space", "term_index", "term_evaluation"}
