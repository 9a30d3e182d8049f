import re
from collections import Counter
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.settings import TokenSettings
from eigenterm.reports.vectors import tokens as report_tokens
from eigenterm.reports.vectors.tokens import (
    count_matrix,
    text_matrix,
    tokenise_reports,
    word_rule,
)
from eigenterm.text.tokens import WordTable, split_lines, tokenise
from eigenterm.text.word_lists import listed_words


def words_of(texts, stop_words=(), **settings):
    words, (ids, offsets) = tokenise(
        pa.array(texts, pa.string()), word_rule(TokenSettings(**settings), stop_words)
    )
    spelt = words.take(ids).to_pylist()
    return [spelt[start:stop] for start, stop in pairwise(offsets)]


@given(st.lists(st.text("abAB01 .-_\n\0λΛ—\u2009泵", max_size=60) | st.none(), max_size=8))
def test_words_are_those_of_a_regular_expression(texts):
    assert words_of(texts) == [re.findall(r"[^\W_]+", (text or "").lower()) for text in texts]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Ménière’s", "meniere s"),
        ("Me\u0301nie\u0300re", "meniere"),
        ("ﬂow\u00a0RATE", "flow rate"),
        ("Alaris™ pump", "alaris pump"),
        ("ＰＵＭＰ 38°C", "pump 38 c"),
        ("occlu\u00adsion", "occlusion"),
        ("(B)(6)¿", "b 6"),
    ],
)
def test_unicode_text_gives_the_words_of_plain_text(text, expected):
    assert words_of([text]) == [expected.split()]


def test_long_words_that_differ_anywhere_stay_apart():
    words = ["a" * length for length in (15, 16, 17, 300)] + [f"{letter}{'z' * 40}" for letter in "ab"]
    assert words_of([" ".join(words * 2)]) == [words * 2]


def test_the_table_grows_past_65535_words_and_keeps_their_ids():
    table, words = WordTable(4), [f"w{number}" for number in range(70_000)]
    assert table.add(pa.array([" ".join(words)] * 2)).ids.tolist() == list(range(70_000)) * 2
    assert table.words().to_pylist() == words
    assert table.find(pa.array(["x", "w69999 new w3"]).slice(1)).ids.tolist() == [69_999, -1, 3]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_word_list_reads_alike_however_it_was_saved(tmp_path, encoding):
    (file := tmp_path / "list.txt").write_text("# Ménière’s own\nPump valve  # and no more\n", encoding)
    assert listed_words([file], report_tokens.report_words) == {"pump", "valve"}


def test_lemmas_stop_words_and_numbers():
    found = words_of(["The pumps were alarming 12 times—v2"], ["the"], lemmas=True, numbers="drop")
    assert found[0][:2] == ["pump", "be"] and found[0][-2:] == ["time", "v2"]


@pytest.mark.parametrize("block", [b"", b"a", b"a\n", b"a\n\nb", b"\n"])
def test_split_lines(block):
    assert split_lines(block).to_pylist() == block.decode().splitlines(keepends=True)


def test_the_stage_counts_each_field(reports_stage, folder, executor, small_shards, monkeypatch):
    monkeypatch.setattr(report_tokens, "BATCH_BYTES", 50)
    descriptions = ["Pump alarm, pump stop", None, "air in line", "", "line alarm"]
    narratives = [None, "pump returned", "no fault", None, None]
    reports, out = reports_stage(descriptions, manufacturer_narrative=narratives), folder("tokens")
    facts = tokenise_reports(out, reports, TokenSettings(), executor=executor)

    words = ReportTokens(out).words().to_pydict()
    assert (facts.words, facts.tokens) == (9, 13)
    assert (words["word"][:3], words["count"][:3], words["reports"][:3]) == (
        ["pump", "alarm", "line"], [3, 2, 2], [1, 2, 2],
    )  # fmt: skip
    for field, texts in (("description", descriptions), ("narrative", narratives)):
        counts = [Counter(re.findall(r"\w+", (text or "").lower())) for text in texts]
        expected = [[count[word] for word in words["word"]] for count in counts]
        assert count_matrix(out, field).toarray().tolist() == expected
    assert text_matrix(out, ["zzz", "LINE zzz line"]).toarray()[:, 2].tolist() == [0, 2]
