"""The numbers against direct computations, and what examples teach."""

import json
import random
from collections import Counter
from itertools import product

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.optimize import approx_fprime

from eigenterm.core.errors import UserError
from eigenterm.terms.index import hashing, latent
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.settings import EvidenceWeights
from eigenterm.terms.index.vectors import LatentSpace
from eigenterm.terms.linking import network
from eigenterm.terms.linking.batch_words import BatchWords
from eigenterm.terms.linking.features import Feature
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.linking.search import HybridMethod
from eigenterm.terms.method import Query
from eigenterm.text.normal import words
from tests.terms.linking.editions import first, write_table, write_umls


def write_examples(file, rows):
    file.write_text("".join(json.dumps({"phrase": phrase, "concept_id": id}) + "\n" for phrase, id in rows))
    return file


def made_up_words(count):
    chance = random.Random(0)
    return ["".join(chance.choices("bcdfgklmnprtvz", k=7)) for _ in range(count)]


def test_the_weights_name_the_columns_of_the_evidence():
    assert {name.upper() for name in EvidenceWeights.model_fields} <= set(Feature.__members__)


def test_both_cosines_equal_those_of_whole_vectors(edition):
    method = HybridMethod(edition, edition.open(Concepts))
    space = edition.open(LatentSpace)

    def trigram_vector(text):
        counts = np.bincount(hashing.trigrams(words(text))[1], minlength=hashing.TRIGRAM_BUCKETS)
        return counts * method.index.gram_idf

    def latent_vector(text):
        vectors, scales = space.word_vectors(words(text))
        return scales @ vectors

    phrase = "chronic renal diseases of kidney kidney"
    found = method.retriever.candidates([Query(phrase)], BatchWords(method.index, [words(phrase)]), 32)
    slots = range(len(found.names))
    assert len(slots) > 5
    for slot, (column, vector) in product(
        slots, [(Feature.SPELLING, trigram_vector), (Feature.LATENT, latent_vector)]
    ):
        a, b = vector(phrase), vector(method.index.name_texts["name"][found.names[slot]].as_py())
        assert found.features[slot, column] == pytest.approx(
            a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-4
        )


def test_pairs_count_the_concepts_that_swap_two_words(edition):
    rows = pq.read_table(edition.folders()["word_pairs"] / "word_pairs.parquet").to_pylist()
    assert {(row["word"], row["other"]): row["concepts"] for row in rows} == {
        ("kidney", "renal"): 3,
        ("renal", "kidney"): 3,
    }


def test_the_latent_gradient_is_the_slope_of_the_loss():
    vectors = np.random.default_rng(0).normal(size=(6, 4))
    slope = approx_fprime(vectors.ravel(), lambda flat: latent._loss(flat.reshape(6, 4), 0.2)[0])
    assert latent._loss(vectors, 0.2)[1].ravel() == pytest.approx(slope, abs=1e-4)


def test_the_ranker_gradient_is_the_slope_of_the_loss():
    chance = np.random.default_rng(0)
    lists = network.Lists(
        chance.random((5, 4, 3)), chance.random((5, 4)) / 10, np.eye(4, dtype=bool)[[0, 1, 2, 3, 0]]
    )
    point = chance.normal(size=5 * network.HIDDEN_UNITS + 3) / 5
    slope = approx_fprime(point, lambda at: network.loss(at, lists)[0])
    assert network.loss(point, lists)[1] == pytest.approx(slope, abs=1e-4)


def test_training_carries_a_paraphrase_to_a_concept_that_lacks_it(build_edition, tmp_path):
    """Two words stand for one, so no pair is mined: only the latent space can know."""
    meanings = {"cut": "sharp wound", "burn": "heat damage", "lump": "solid growth", "rash": "red patch"}
    sites = made_up_words(60)
    names = {
        f"{site}-{word}": [f"{site} {word}", *([f"{site} {phrase}"] if number >= 5 else [])]
        for number, site in enumerate(sites)
        for word, phrase in meanings.items()
    }
    asked = {f"{site} {phrase}": f"{site}-{word}" for site in sites[:5] for word, phrase in meanings.items()}
    source = write_table(tmp_path, names)

    def right(epochs):
        linker = Linker(build_edition(source, latent={"epochs": epochs, "batch": 64}))
        return Counter(result.best.concept_id == asked[result.phrase] for result in linker.link(list(asked)))[
            True
        ]

    assert right(0) < 12 < 18 < right(20)


def test_examples_become_names_and_the_majority_wins(build_edition, tmp_path):
    rows = [("the sugars", "C21"), ("cold", "C15"), ("ghost", "C77"), ("MS", "C29"), *[("MS", "C30")] * 5]
    rows += [("breast and ovarian cancer", "C23|C24")] * 2 + [("breast-ovarian cancer", "C23")]
    build = build_edition(write_umls(tmp_path / "umls"), write_examples(tmp_path / "examples.jsonl", rows))
    linker = Linker(build)
    assert [first(linker, phrase) for phrase in ("sugar", "cold", "MS")] == [
        ("matched", id) for id in ("C21", "C15", "C30")
    ]
    assert len(linker.link("breast and ovarian cancer")[0].parts) == 2
    assert "left out" in build.settings["facts"]["name_index"].notes[0]
    assert not build.settings["facts"]["name_ranker"].ranker


def test_examples_of_another_vocabulary_are_refused(build_edition, tmp_path):
    with pytest.raises(UserError, match="the first is X1"):
        build_edition(
            write_umls(tmp_path / "umls"), write_examples(tmp_path / "examples.jsonl", [("flu", "X1")])
        )


@pytest.mark.parametrize(("wanted", "kept"), [("long", True), ("short", False)])
def test_a_ranker_is_kept_only_if_it_wins(build_edition, tmp_path, wanted, kept):
    """The fixed weights choose the shorter name. Examples that always want the longer one teach a habit."""
    made_up = made_up_words(480)
    triples = list(zip(made_up[:160], made_up[160:320], made_up[320:], strict=True))
    names = {f"short{n}": [stem] for n, (stem, _, _) in enumerate(triples)}
    names |= {f"long{n}": [f"{stem} {extra}"] for n, (stem, extra, _) in enumerate(triples)}
    rows = [(f"{stem} {noise}", f"{wanted}{n}") for n, (stem, _, noise) in enumerate(triples)]
    build = build_edition(
        write_table(tmp_path / "source", names), write_examples(tmp_path / "examples.jsonl", rows[:150])
    )
    assert build.settings["facts"]["name_ranker"].ranker is kept
    assert [first(Linker(build), phrase)[1] for phrase, _ in rows[150:]] == [id for _, id in rows[150:]]
