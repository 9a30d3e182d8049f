import random
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

from eigenterm.core.errors import UserError
from eigenterm.reports.folders import Cooccurrence
from eigenterm.reports.settings import CooccurrenceSettings, TokenSettings
from eigenterm.reports.vectors import cooccurrence
from eigenterm.reports.vectors import tokens as report_tokens
from eigenterm.reports.vectors.cooccurrence import count_cooccurrence
from eigenterm.reports.vectors.tokens import tokenise_reports


def sentences(seed, count, words=80):
    draw = random.Random(seed)
    return [
        " ".join(f"w{int(words ** draw.random())}" for _ in range(draw.randrange(25))) for _ in range(count)
    ]


def count_directly(texts, vocabulary, window):
    ids, pairs = {word: number for number, word in enumerate(vocabulary)}, Counter()
    for words in map(str.split, texts):
        for i, word in enumerate(words):
            for other in words[i + 1 : i + 1 + window]:
                if word in ids and other in ids:
                    pairs[tuple(sorted((ids[word], ids[other])))] += 1
    return sorted((*pair, count) for pair, count in pairs.items())


@pytest.fixture
def build(reports_stage, folder, executor):
    def run(descriptions, background=(), remarks=None, **settings):
        tokens, out = folder("tokens"), folder("pairs")
        reports = reports_stage(descriptions, manufacturer_narrative=remarks or [None] * len(descriptions))
        tokenise_reports(tokens, reports, TokenSettings(), executor=executor)
        facts = count_cooccurrence(
            out, tokens, background, CooccurrenceSettings(**settings), executor=executor
        )
        pairs = [
            row
            for batch in Cooccurrence(out).pairs()
            for row in zip(*(c.tolist() for c in batch), strict=True)
        ]
        return facts, pq.read_table(out / "cooccurrence_words.parquet").to_pydict(), pairs

    return run


@pytest.mark.parametrize(
    "corpus, window, narratives",
    [("reports", 1, False), ("reports", 8, True), ("background", 3, False), ("both", 5, False)],
)
def test_counts_match_a_direct_count(build, tmp_path, small_shards, monkeypatch, corpus, window, narratives):
    monkeypatch.setattr(report_tokens, "BATCH_BYTES", 4000)
    monkeypatch.setattr(cooccurrence, "SORT_BYTES", 2800)
    descriptions, remarks, background = sentences(1, 200), sentences(2, 200), sentences(3, 200, words=200)
    (file := tmp_path / "background.txt").write_text("\n".join(background).upper())
    settings = {"corpus": corpus, "window": window, "max_words": 60, "narratives": narratives}
    facts, words, pairs = build(descriptions, [file], remarks, **settings)

    texts = (descriptions + remarks * narratives) * (corpus != "background") + background * (
        corpus != "reports"
    )
    assert pairs == count_directly(texts, words["word"], window)
    matrix = np.zeros((60, 60), int)
    for first, second, count in pairs:
        matrix[first, second] = count
    assert words["pairs"] == (matrix + matrix.T).sum(axis=1).tolist()
    assert words["count"] == [" ".join(texts).split().count(word) for word in words["word"]]
    assert (facts.pairs, facts.distinct_pairs) == (matrix.sum(), len(pairs))


@pytest.mark.parametrize("size", [65_536, 66_000])
def test_large_vocabularies(build, size):
    text = " ".join(f"w{number}" for number in range(size))
    _, words, pairs = build([text], window=1, min_count=1, max_words=size)
    assert len(words["word"]) == size and pairs == count_directly([text], words["word"], 1)


def test_without_a_background_the_reports_are_counted_and_the_user_is_told(build):
    facts, _, pairs = build(["air line", "line air"], corpus="background")
    assert pairs == [(0, 1, 2)] and "background" in facts.notes[0]


def test_a_background_in_another_language_is_refused(build, tmp_path):
    (file := tmp_path / "background.txt").write_text("luft im schlauch")
    with pytest.raises(UserError, match="none of the reports' words"):
        build(["air line"], [file], corpus="background")


def test_reports_without_words_give_empty_tables(build):
    facts, words, pairs = build([None, "..."])
    assert (facts.pairs, words["word"], pairs) == (0, [], [])
