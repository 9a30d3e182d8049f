"""Cells worked out by hand, and cosines against the dense formulas."""

import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

from eigenterm.core.errors import UserError
from eigenterm.terms.lsi import matrix as matrix_module
from eigenterm.terms.lsi import search as search_module
from eigenterm.terms.lsi.matrix import read_matrix
from eigenterm.terms.lsi.search import LsiSearch

CONCEPTS = {
    "A": ["Disease", "Ailment"],
    "B": ["Pathologie sévère", "Lung disease"],
    "C": ["Lung Neoplasms", "Pulmonary tumor of the lung", "Lung mass"],
    "D": ["Small cell lung carcinoma"],
    "E": ["Asthma"],
    "F": ["Farmer's smoke"],
}
LINKS = [
    ("B", "parent", "A"),
    ("C", "parent", "B"),
    ("D", "parent", "C"),
    ("E", "parent", "B"),
    ("C", "related", "F"),
]
COMPLEX = {"values": "complex"}


def search_of(stages):
    return LsiSearch(stages["term_space"], stages["term_index"])


def words_of(stages):
    return pq.read_table(stages["term_matrix"] / "matrix_words.parquet")["word"].to_pylist()


def column(stages, concept=0):
    cells = read_matrix(stages["term_matrix"]).toarray()[:, concept]
    return {word: cell for word, cell in zip(words_of(stages), cells, strict=True) if cell}


def test_a_real_cell_is_one_however_many_names_hold_the_word(build):
    stages, _ = build(CONCEPTS, LINKS)
    assert column(stages, 2) == {"lung": 1, "cancer": 1, "mass": 1}
    assert column(stages, 5) == {"farmer": 1, "smoke": 1}


def test_complex_cells_take_words_from_relatives_outside_the_selection(build):
    stages, _ = build(CONCEPTS, LINKS, selected=["C"], matrix=COMPLEX)
    assert column(stages) == pytest.approx(
        {
            "lung": 1 + 1j * (-0.5 + 0.5) / (3 + 0.5 + 0.5),
            "cancer": 1 + 1j * 0.5 / (2 + 0.5),
            "mass": 1,
            "disease": 0.5 - 1j,  # from the parent and the grandparent
            "small": 0.5 + 1j,
            "cell": 0.5 + 1j,
            "asthma": 0.5,
            "farmer": 0.5,
            "smoke": 0.5,
        }
    )


def test_hierarchy_parameters(build):
    settings = COMPLEX | {
        "relative_weight": 0.25,
        "direction_weight": 2,
        "relative_names": "all",
        "max_siblings": 0,
    }
    cells = column(build(CONCEPTS, LINKS, selected=["C"], matrix=settings)[0])
    assert cells["cancer"] == pytest.approx(1 + 2j * 0.25 / 2.25)
    assert cells["ailment"] == 0.25 - 2j
    assert "asthma" not in cells


def test_the_nearest_ancestors_are_kept(build):
    cells = column(build(CONCEPTS, LINKS, selected=["D"], matrix=COMPLEX | {"max_ancestors": 1})[0])
    assert set(cells) == {"small", "cell", "lung", "cancer"}


def test_stated_siblings_replace_derived_ones_and_broader_links_go_one_step(build):
    links = [("C", "parent", "B"), ("E", "parent", "B"), ("C", "sibling", "F"), ("B", "broader", "D")]
    stages, _ = build(CONCEPTS, links, selected=["B", "C"], matrix=COMPLEX)
    assert column(stages, 0)["small"] == 0.5 - 1j
    assert set(column(stages, 1)) == {"lung", "cancer", "mass", "disease", "farmer", "smoke"}


def test_a_cycle_ends_and_nothing_is_its_own_relative(build):
    links = [("A", "parent", "B"), ("B", "parent", "C"), ("C", "parent", "A"), ("A", "parent", "A")]
    stages, _ = build({"A": ["gout"], "B": ["acne"], "C": ["croup"]}, links, matrix=COMPLEX)
    assert column(stages) == {"gout": 1, "acne": 0.5 - 1j, "croup": 0.5}


def random_thesaurus(concepts, words):
    rng = np.random.default_rng(0)
    names = {f"C{n:03}": [" ".join(f"w{w}" for w in rng.integers(0, words, 4))] for n in range(concepts)}
    return names, [(f"C{n:03}", "parent", f"C{n // 3:03}") for n in range(1, concepts)]


@pytest.mark.parametrize(
    ("values", "scaling", "concepts", "words"),
    [("real", 1, 200, 60), ("real", 0, 40, 90), ("complex", 1, 40, 90), ("complex", 0.5, 200, 60)],
)
def test_cosines_match_the_dense_formula(build, monkeypatch, values, scaling, concepts, words):
    monkeypatch.setattr(search_module, "BATCH_CONCEPTS", 70)
    settings = {"matrix": {"values": values}, "decomposition": {"rank": 12}, "index": {"scaling": scaling}}
    stages, _ = build(*random_thesaurus(concepts, words), **settings)
    cells, vocabulary = read_matrix(stages["term_matrix"]).toarray().astype(complex), words_of(stages)
    left, singular, _ = np.linalg.svd(cells)
    project = np.diag(singular[:12] ** -scaling) @ left[:, :12].conj().T
    query, places = project @ np.isin(vocabulary, vocabulary[3:6]), project @ cells
    expected = query.conj() @ places / np.linalg.norm(query) / np.linalg.norm(places, axis=0)

    for top in (2, 10):
        (found,) = search_of(stages).search([" ".join(vocabulary[3:6] * 2)], top)
        best = np.argsort(-expected.real)[:top]
        assert [hit.concept for hit in found.hits] == best.tolist()
        assert [hit.score + 1j * (hit.imaginary or 0) for hit in found.hits] == pytest.approx(
            expected[best], abs=1e-5
        )
        assert {hit.imaginary is None for hit in found.hits} == {values == "real"}


def test_a_positive_imaginary_part_means_that_the_concept_is_broader(build):
    stages, _ = build(CONCEPTS, LINKS, matrix=COMPLEX, index={"scaling": 0})
    narrow, broad = search_of(stages).search(["small cell", "disease"], 6)
    assert {hit.concept: hit.imaginary for hit in narrow.hits}[2] > 0
    assert {hit.concept: hit.imaginary for hit in broad.hits}[2] < 0


def test_phrases_without_a_known_word_have_no_hits(build):
    search = search_of(build(CONCEPTS)[0])
    assert search.search(["the of", "xyzzy", ""], 3) == [([], []), ([], ["xyzzy"]), ([], [])]
    assert search.search(["chron's disease"], 1)[0].unknown_words == ["chron"]


def test_the_rank_is_capped_ties_are_ordered_and_a_mask_applies(build):
    stages, facts = build({"A": ["cold"], "B": ["gout"], "C": ["Cold"], "D": ["colds"]})
    assert facts["term_space"].notes == ["The rank is 2, not 500: the matrix has no more dimensions."]
    search = search_of(stages)
    assert search.search(["cold"], 2)[0].hits == [(0, 1, None), (2, 1, None)]
    assert search.search(["cold"], 9, np.array([0, 1, 0, 1], bool))[0].hits == [(3, 1, None), (1, 0, None)]
    assert search.search(["cold"], 9, np.zeros(4, bool))[0].hits == []


def test_an_island_outside_the_space_is_no_match_and_never_an_answer(build):
    concepts, _ = random_thesaurus(700, 550)
    stages, facts = build(concepts | {"K": ["kuru"], "L": ["the"]}, decomposition={"rank": 20})
    kuru, other = search_of(stages).search(["kuru", "w1"], 1000)
    assert kuru == ([], ["kuru"])
    assert {hit.concept for hit in other.hits} == set(range(700))
    assert facts["term_index"].concepts_outside == 2


def test_an_answer_does_not_depend_on_the_batch(build):
    search = search_of(build(*random_thesaurus(300, 80), matrix=COMPLEX, decomposition={"rank": 40})[0])
    phrases = [f"w{n} w{n + 7}" for n in range(60)] + ["xyzzy"]
    assert search.search(phrases[::-1], 5)[::-1] == [search.search([phrase], 5)[0] for phrase in phrases]


def test_an_index_keeps_the_forms_that_it_was_built_with(build, home):
    lists = home / "conf" / "words"
    lists.mkdir(parents=True)
    (lists / "near_synonyms.txt").write_text("asthma: wheeze")
    stages, _ = build(CONCEPTS)
    (lists / "near_synonyms.txt").write_text("smoke: wheeze")
    assert search_of(stages).search(["wheezes"], 1)[0].hits[0].concept == 4


def test_refusals(build, monkeypatch):
    with pytest.raises(UserError, match="nothing but stop words"):
        build({"A": ["the", "--"]})
    monkeypatch.setattr(matrix_module, "MOST_COMPLEX_CONCEPTS", 5)
    with pytest.raises(UserError, match="at most 5 concepts, not 6"):
        build(CONCEPTS, matrix=COMPLEX)


def test_the_query_path_is_light(build):
    stages, _ = build(CONCEPTS)
    code = (
        "import sys, pathlib; from eigenterm.terms.lsi.search import LsiSearch;"
        "search = LsiSearch(*map(pathlib.Path, sys.argv[1:]));"
        "print(search.search(['asthma'], 1)[0].hits[0].concept);"
        "print(*{'numba', 'scipy', 'pandas'} & set(sys.modules))"
    )
    folders = stages["term_space"], stages["term_index"]
    assert subprocess.check_output([sys.executable, "-c", code, *folders]).split() == [b"4"]
