"""Each smoothing against its textbook formula, worked directly on dictionaries."""

import random
from collections import Counter
from itertools import product
from typing import get_args

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.files import arrays as count_files
from eigenterm.ngrams import smoothing as smoothing_module
from eigenterm.ngrams.api import count_texts, train_model
from eigenterm.ngrams.mixture import Mixture, best_weight, fit_model
from eigenterm.ngrams.settings import ModelSettings, Smoothing
from eigenterm.ngrams.smoothing import estimate
from eigenterm.ngrams.vocabulary import START, TokenForm, Vocabulary

SMOOTHINGS = get_args(Smoothing)


def distribution(model, context):
    """The probability of every word but <s> after a context of word ids."""
    words = [word for word in range(len(model.vocabulary)) if word != START]
    stream = np.array([[START, *context, word] for word in words], np.int32)
    return 10.0 ** model.log_probabilities(stream.ravel())[0].reshape(stream.shape)[:, -1].astype(float)


def skewed_text(seed, count):
    draw = random.Random(seed)
    return [
        " ".join(f"w{int(draw.paretovariate(0.45))}" for _ in range(draw.randint(1, 12)))
        for _ in range(count)
    ]


class Textbook:
    def __init__(self, texts, order, smoothing):
        self.smoothing, self.order = smoothing, order
        sentences = [("<s>", *text.split(), "</s>") for text in texts]
        self.words = {word for sentence in sentences for word in sentence[1:]} | {"<unk>"}
        self.counts = {
            n: Counter(s[i : i + n] for s in sentences for i in range(n == 1, len(s) - n + 1))
            for n in range(1, order + 1)
        }
        for n in range(1, order if smoothing == "kneser-ney" else 1):
            preceded = Counter(longer[1:] for longer in self.counts[n + 1])
            self.counts[n] = {g: c if g[0] == "<s>" else preceded[g] for g, c in self.counts[n].items()}
        self.frequencies = {n: Counter(counts.values()) for n, counts in self.counts.items()}

    def discount(self, n, c):
        f = self.frequencies[n]
        y = f[1] / (f[1] + 2 * f[2])
        if self.smoothing == "kneser-ney":
            c = min(c, 3)
            return c - (c + 1) * y * f[c + 1] / f[c]
        if self.smoothing == "absolute":
            return y

        def katz(c, k):
            common = (k + 1) * f[k + 1] / f[1]
            return ((c + 1) * f[c + 1] / f[c] / c - common) / (1 - common) if c <= k else 1

        return c * (
            1 - katz(c, max(k for k in range(2, 8) if all(0 < katz(r, k) <= 1 for r in range(1, k + 1))))
        )

    def p(self, word, context):
        n = len(context) + 1
        lower = self.p(word, context[1:]) if context else 1 / len(self.words)
        after = {gram[-1]: count for gram, count in self.counts[n].items() if gram[:-1] == context}
        total = sum(after.values())
        if not after:
            return lower
        if self.smoothing == "witten-bell":
            return (after.get(word, 0) + len(after) * lower) / (total + len(after))
        kept = {other: count - self.discount(n, count) for other, count in after.items()}
        total += sum(kept.values()) == total
        spare = 1 - sum(kept.values()) / total
        if self.smoothing != "good-turing" or not context:
            return kept.get(word, 0) / total + spare * lower
        if word in after:
            return kept[word] / total
        return spare * lower / (1 - self.mass(tuple(after), context[1:]))

    def mass(self, words, context):
        if not context:
            counts = self.counts[1]
            total = sum(counts.values())
            spare = sum(self.discount(1, c) * f for c, f in self.frequencies[1].items()) / total
            kept = sum(counts[(word,)] - self.discount(1, counts[(word,)]) for word in words)
            return kept / total + spare * len(words) / len(self.words)
        return sum(self.p(word, context) for word in words)


@pytest.mark.parametrize("smoothing, order", [*product(SMOOTHINGS, (1, 2)), *product(SMOOTHINGS[:3], (4,))])
def test_probabilities_are_the_textbook_s(smoothing, order):
    texts = skewed_text(1, 900)
    model, book = (
        train_model(texts, ModelSettings(order=order, smoothing=smoothing)),
        Textbook(texts, order, smoothing),
    )
    assert model.notes == []
    for text in [texts[0], *skewed_text(2, 2), "w1 unheard w1"]:
        words = ["<s>", *(word if word in book.words else "<unk>" for word in text.split()), "</s>"]
        expected = [book.p(words[i], tuple(words[max(0, i - order + 1) : i])) for i in range(1, len(words))]
        assert 2 ** -model.surprise(text)["bits"].to_numpy() == pytest.approx(expected, rel=2e-5)


@pytest.mark.parametrize("smoothing, order", list(product(SMOOTHINGS, range(1, 6))))
@given(
    texts=st.lists(
        st.lists(st.sampled_from([*"abcd", "<unk>", "<s>"]), max_size=9).map(" ".join), max_size=12
    ),
    repeats=st.sampled_from([1, 2, 9, 3000]),
)
def test_probabilities_sum_to_one_in_every_context(smoothing, order, texts, repeats):
    vocabulary, _ = Vocabulary.from_texts(pa.array(["a b c d never"]), TokenForm())
    sentences = vocabulary.encode(pa.array(texts + texts[:1] * repeats, pa.string()))
    model = fit_model(vocabulary, sentences, ModelSettings(order=order, smoothing=smoothing))
    words = [word for word in range(len(vocabulary)) if word != START]
    contexts = np.array(list(product([*words, START], repeat=order - 1)), np.int32).reshape(
        8 ** (order - 1), -1
    )
    stream = np.column_stack([np.repeat(contexts, len(words), axis=0), np.tile(words, len(contexts))])
    logs = model.log_probabilities(stream.astype(np.int32).ravel())[0].reshape(stream.shape)[:, -1]
    assert np.isfinite(logs).all()
    assert np.abs((10.0 ** logs.astype(float)).reshape(len(contexts), -1).sum(axis=1) - 1).max() < 2e-4


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_estimated_discounts_sum_to_one_too_in_pieces_of_any_size(smoothing, monkeypatch):
    counts = count_texts(skewed_text(3, 1500), ModelSettings(order=5))
    whole = estimate(counts, smoothing, order=3)
    for module in (count_files, smoothing_module):
        monkeypatch.setattr(module, "PIECE", 97)
    pieces = train_model(skewed_text(3, 1500), ModelSettings(order=3, smoothing=smoothing))
    assert whole.notes == []
    for context in product([3, 4, 5, 40, 0], repeat=2):
        assert distribution(whole, context).sum() == pytest.approx(1, abs=1e-5)
        assert (distribution(whole, context) == distribution(pieces, context)).all()


@pytest.mark.parametrize("smoothing", ["kneser-ney", "good-turing", "absolute"])
@pytest.mark.parametrize("form", ["words", "classes"])
def test_four_sentences_give_a_model_and_state_the_fallback(smoothing, form):
    texts = ["Lot 1, 2.", "pump 30 stopped", "air in line", "no harm (B)(6)"]
    model = train_model(texts, ModelSettings(smoothing=smoothing, form=form))
    assert "fell back" in model.notes[0]
    assert 1 < model.perplexity("air in line") < model.perplexity("line air stopped") < np.inf


def test_a_mixture_is_the_weighted_mean_of_its_models():
    vocabulary, sentences = Vocabulary.from_texts(pa.array(skewed_text(4, 60)), TokenForm())
    own, other = (
        fit_model(vocabulary, sentences.take(rows), ModelSettings()) for rows in np.split(np.arange(60), [9])
    )
    expected = 0.3 * distribution(own, [3, 4]) + 0.7 * distribution(other, [3, 4])
    assert distribution(Mixture(vocabulary, own, other, 0.3), [3, 4]) == pytest.approx(expected, rel=1e-5)


def test_the_fitted_weight_is_the_best_on_a_grid():
    own, other = np.random.default_rng(0).uniform(0, 1, (2, 500)) * [[0.9], [1]]
    grid = np.linspace(0.01, 0.99, 981)
    best = grid[np.argmax([np.log(weight * own + (1 - weight) * other).sum() for weight in grid])]
    assert 0.1 < best < 0.9 and best_weight(np.log10(own / other)) == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(
    "form, text, expected",
    [
        ("words", "The PUMP\u00a0stopped, (B)(4).", "the pump stopped, (b)(4)."),
        ("lemmas", "Pumps were tested, twice.", "pump be test , twice ."),
        (
            "classes",
            "On 1/2/2020,(B) (6)'s 2.5mg... pt's",
            "on <number> <punctuation> <redacted> <punctuation> s <number> mg <punctuation> pt's",
        ),
    ],
)
def test_token_forms(form, text, expected):
    assert train_model(text, ModelSettings(form=form)).surprise(text)["word"].to_pylist() == [
        *expected.split(),
        "</s>",
    ]


def test_scores_keep_a_row_for_each_text():
    scores = train_model(["a b", "b c"]).score(["a zzz </s>", None, " ", "b"]).to_pydict()
    assert (scores["words"], scores["unknown"]) == ([4, 0, 0, 2], [2, 0, 0, 0])
    assert [value is None for value in scores["perplexity"]] == [False, True, True, False]
