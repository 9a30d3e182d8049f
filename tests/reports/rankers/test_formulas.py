"""Each stage and ranker against a dense, direct computation."""

import numpy as np
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp
from scipy.stats import chi2_contingency
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsClassifier

from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.rankers.evaluation import area_under_curve
from eigenterm.reports.rankers.linear import ridge
from eigenterm.reports.vectors import space

LABELS = {"air-00": 1, "air-01": 1, "occlusion-00": 1, "battery-00": 0, "screen-00": 0, "screen-01": 0}


@pytest.fixture
def texts(topics):
    reports = topics(8)
    reports["air-02"] += " air air bubble"  # so that some words repeat, and meet themselves
    return dict(sorted(reports.items(), key=lambda item: (len(item[0]), item[0])))  # as the rows are ordered


@pytest.mark.parametrize("others", [0, 3, 8, 20])
def test_word_similarities_are_dot_products_whichever_side_is_shorter(others, monkeypatch):
    monkeypatch.setattr(space, "DENSE_ROWS", 3)
    words = sp.random_array((30, 12), density=0.3, format="csr", dtype=np.float32, rng=0)
    vectors = space.Vectors(words, np.zeros((30, 0), np.float32), np.zeros(30), words)
    expected = words.toarray()[:10] @ words.toarray()[10 : 10 + others].T
    np.testing.assert_allclose(vectors[:10].similarities(vectors[10 : 10 + others], 0), expected, atol=1e-6)


def words_of(collection):
    return collection.build.open(ReportTokens).words()["word"].to_pylist()


def tokens_of(texts, words):
    return [[words.index(word) for word in text.split() if word in words] for text in texts.values()]


def dense_counts(texts, words, window):
    counts = np.zeros((len(words), len(words)))
    for ids in tokens_of(texts, words):
        for i, first in enumerate(ids):
            for j, second in enumerate(ids):
                counts[first, second] += 0 < abs(i - j) <= window
    return counts


def dense_pmi(counts):
    joint = counts / counts.sum()
    return np.log(np.where(counts > 0, joint / np.outer(joint.sum(0), joint.sum(1)), 1))


def stored_association(collection, size):
    matrix = np.zeros((size, size))
    for pair in pq.read_table(collection.build.folders()["association"] / "association.parquet").to_pylist():
        matrix[pair["word_id"], pair["other_id"]] = matrix[pair["other_id"], pair["word_id"]] = pair["score"]
    return matrix


@pytest.mark.parametrize("positive", [True, False])
def test_pmi(build, texts, positive):
    collection = build(
        texts, "glsa", cooccurrence={"window": 3, "min_count": 1}, association={"positive": positive}
    )
    words = words_of(collection)
    expected = dense_pmi(dense_counts(texts, words, 3))
    assert expected.min() < 0 and expected.diagonal().any()
    expected = expected.clip(0) if positive else expected
    np.testing.assert_allclose(stored_association(collection, len(words)), expected, atol=1e-5)


@pytest.mark.parametrize(
    "measure, scipys", [("chi_squared", "pearson"), ("log_likelihood", "log-likelihood")]
)
def test_the_other_measures_are_signed_contingency_statistics(build, texts, measure, scipys):
    collection = build(texts, "glsa", cooccurrence={"min_count": 1}, association={"measure": measure})
    words = words_of(collection)
    counts, stored = dense_counts(texts, words, 8), stored_association(collection, len(words))
    for i, j in np.argwhere(counts)[::17]:
        both, row, column = counts[i, j], counts[i].sum(), counts[j].sum()
        cells = [[both, row - both], [column - both, counts.sum() - row - column + both]]
        test = chi2_contingency(cells, correction=False, lambda_=scipys)
        assert stored[i, j] == pytest.approx(
            np.sign(both - test.expected_freq[0, 0]) * test.statistic, abs=1e-4
        )


@pytest.mark.parametrize("experiment", ["glsa", "tf"])
@pytest.mark.parametrize("k", [1, 3])
def test_the_papers_rankers_match_a_dense_computation(build, texts, experiment, k):
    collection = build(
        texts, experiment, cooccurrence={"min_count": 1}, word_vectors={"dimensions": 4}, ranker={"k": k}
    )
    words, ids = words_of(collection), list(texts)
    vectors = np.array([np.bincount(row, minlength=len(words)) for row in tokens_of(texts, words)], float)
    if experiment == "glsa":
        vectors = vectors @ np.linalg.eigh(dense_pmi(dense_counts(texts, words, 8)))[1][:, -4:]
    labelled = vectors[[ids.index(id) for id in LABELS]]
    cosines = cosine_similarity(vectors, labelled)
    votes = KNeighborsClassifier(k, metric="cosine").fit(labelled, list(LABELS.values())).predict(vectors)
    compared = 0
    for answer in collection.rank(LABELS).to_pylist():
        row = ids.index(answer["report_id"])
        best = np.sort(cosines[row])[::-1]
        assert [near["similarity"] for near in answer["nearest"]] == pytest.approx(best[:3], abs=1e-3)
        for near in answer["nearest"]:
            assert near["similarity"] == pytest.approx(
                cosines[row, list(LABELS).index(near["report_id"])], abs=1e-3
            )
        if best[k - 1] - best[k] > 1e-3:
            assert (answer["score"] > 0) == votes[row]
            compared += 1
    assert compared > 5


def test_default_vectors_are_tfidf_and_its_centred_sum_of_word_vectors(build, texts):
    collection = build(
        texts, tokens={"lemmas": False}, cooccurrence={"min_count": 1}, word_vectors={"dimensions": 5}
    )
    words, vectors = words_of(collection), collection.features.descriptions.vectors
    weights = TfidfVectorizer(sublinear_tf=True, vocabulary=words).fit_transform(texts.values()).toarray()
    np.testing.assert_allclose(vectors.words.toarray(), weights, atol=1e-5)

    values, eigenvectors = np.linalg.eigh(dense_pmi(dense_counts(texts, words, 10)).clip(0))
    latent = weights @ (eigenvectors * values)[:, -5:]
    latent /= np.linalg.norm(latent, axis=1, keepdims=True)
    expected = cosine_similarity(latent - latent.mean(axis=0))
    np.testing.assert_allclose(vectors.similarities(vectors, 1), expected, atol=1e-3)


def test_word_pairs_are_weighted_as_scikit_learn_weighs_them(build, texts):
    pairs = build(texts, "tf").features.descriptions.vectors.pairs
    peer = TfidfVectorizer(ngram_range=(2, 2), binary=True, min_df=2)
    expected = peer.fit_transform(f"start {text}" for text in texts.values())
    np.testing.assert_allclose((pairs @ pairs.T).toarray(), (expected @ expected.T).toarray(), atol=1e-5)


def test_ridge_matches_scikit_learn(build):
    vectors = build().features.descriptions.vectors
    rows, random = np.arange(0, 120, 4), np.random.default_rng(0)
    interesting, weights = random.random(30) < 0.4, random.uniform(0.5, 2, 30)
    of_pairs = (vectors.pairs @ vectors.pairs[rows].T).toarray()
    kernel = 0.6 * vectors.similarities(vectors[rows], 0.3).astype(float) + 0.4 * of_pairs + 1
    peer = KernelRidge(0.7, kernel="precomputed").fit(kernel[rows], 2.0 * interesting - 1, weights)
    fitted, _ = ridge(vectors[rows], 2.0 * interesting - 1, 0.7 / weights, 0.3, 0.4)
    np.testing.assert_allclose(fitted(vectors), peer.predict(kernel), atol=5e-3)


def test_word_weights_add_up_to_the_score_but_for_one_constant(build):
    collection = build(report_vectors={"centre": False}, ranker={"pair_share": 0})
    ranker = collection.trainer.fit(collection.features.examples(collection.read_labels(LABELS)))
    rests = [score - sum(ranker.word_weights(row).values()) for row, score in enumerate(ranker.scores())]
    assert np.ptp(rests) < 1e-3 < 1 < np.ptp(ranker.scores())


def test_auc_with_ties():
    random = np.random.default_rng(0)
    scores, truth = random.integers(0, 5, 200), random.random(200) < 0.3
    assert area_under_curve(scores, truth) == pytest.approx(roc_auc_score(truth, scores))
