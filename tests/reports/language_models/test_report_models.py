import json
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.stats import chi2_contingency
from typer.testing import CliRunner

from eigenterm.cli.lm import app
from eigenterm.core.errors import UserError
from eigenterm.ngrams.api import train_model
from eigenterm.ngrams.settings import LmSettings, ModelSettings
from eigenterm.ngrams.vocabulary import TokenForm
from eigenterm.reports.collection import Collection
from eigenterm.reports.language_models.evaluation import evaluate_language_models
from eigenterm.reports.language_models.explorer import ReportModels
from eigenterm.reports.language_models.folders import LabelModels
from eigenterm.reports.language_models.occurrences import places_in
from eigenterm.reports.language_models.ratio import LikelihoodRatio
from eigenterm.reports.language_models.stages import (
    count_report_ngrams,
    estimate_report_models,
    open_report_model,
)
from tests.reports.published import publish_reports

PHRASES = (
    ["AIR IN LINE", "patient felt faint", "the pump stopped", "dose of 12 mg", "was reported"],
    ["cracked outer case", "found during service", "the pump stopped", "lot 345", "was reported"],
)
draw = random.Random(0)
TEXTS = [" ".join([*draw.choices(PHRASES[row % 2], k=4), f"u{row}"]) for row in range(90)]
LABELS = {f"R{row}": ("interesting", "uninteresting")[row % 2] for row in range(40)}


@pytest.fixture
def build():
    return publish_reports([*TEXTS, None], product_codes=[["FRN"]] * 10 + [["MEB"]] * 81)


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp


@pytest.fixture
def models(build):
    return ReportModels(Collection(build), LABELS)


def ngrams(texts, n):
    sentences = [["<s>", *text.lower().split(), "</s>"] for text in texts]
    return Counter(" ".join(words[i : i + n]) for words in sentences for i in range(len(words) - n + 1))


def test_frequent_ngrams(models):
    expected = sorted(ngrams(TEXTS[:10:2], 3).items(), key=lambda item: (-item[1], item[0]))[:7]
    listed = models.frequent("label:interesting code:FRN", n=3, top=7).to_pydict()
    assert list(zip(listed["ngram"], listed["count"], strict=True)) == expected


def test_contrast_is_dunning_s_statistic(models):
    own, other = ngrams(TEXTS[:40:2], 2), ngrams(TEXTS[1:40:2] + TEXTS[40:], 2)
    listed = models.contrast("label:interesting", n=2, top=12).to_pylist()
    assert len(listed) == 12 and "outer case" not in [row["ngram"] for row in listed]
    for row in listed:
        cells = [[counts[row["ngram"]], counts.total() - counts[row["ngram"]]] for counts in (own, other)]
        assert [row["count"], row["other_count"]] == [cells[0][0], cells[1][0]]
        assert row["g2"] == pytest.approx(chi2_contingency(cells, False, "log-likelihood").statistic)


@pytest.mark.parametrize(
    "ngram, form, text",
    [("Air in", "words", "AIR IN"), ("lot <number>", "classes", "lot 345"), ("no such", "words", "zz")],
)
def test_the_reports_that_hold_an_ngram(models, ngram, form, text):
    found = models.holding(ngram, settings=ModelSettings(form=form)).to_pydict()
    expected = {f"R{row}": report.count(text) for row, report in enumerate(TEXTS) if text in report}
    assert dict(zip(found["report_id"], found["count"], strict=True)) == expected


def test_an_ngram_is_found_whatever_the_punctuation():
    texts = ["IT CAUGHT FIRE.", "(caught fire) and caught-fire", "caught fireworks"]
    found = ReportModels(Collection(publish_reports(texts))).holding("caught fire")
    assert (found["report_id"].to_pylist(), found["count"].to_pylist()) == (["R1", "R0"], [2, 1])


@pytest.mark.parametrize(
    "ngram, form, marked",
    [
        ("pumps failed", "words", ["Pumps failed", "PUMPS, FAILED"]),
        ("<s> pump fail", "lemmas", ["Pumps failed"]),
        ("<number> <redacted>", "classes", ["1/2/2020 (B) (6)"]),
        ("failed </s>", "words", ["FAILED"]),
    ],
)
def test_each_form_is_marked_where_it_stands(ngram, form, marked):
    text = "Pumps failed on 1/2/2020 (B) (6) PUMPS, FAILED."
    assert [text[start:end] for start, end in places_in(ngram, text, TokenForm(form))] == marked


def test_a_form_letter_counts_once_in_a_contrast():
    texts = ["dear sir"] * 20 + ["it burned", "it burned badly", "no harm"]
    models = ReportModels(Collection(publish_reports(texts)))
    listed = models.contrast("dear OR burned", n=2).to_pydict()
    counts = dict(zip(listed["ngram"], listed["count"], strict=True))
    assert (counts["it burned"], counts["dear sir"]) == (2, 1)


@pytest.mark.parametrize("mix", [False, True])
def test_each_class_is_predicted_best_by_its_own_model(models, mix):
    comparison = models.compare(settings=LmSettings(mix_unlabelled=mix))
    rows = {(row["held_out"][0], row["model"][0]): row for row in comparison.perplexities.to_pylist()}
    assert rows["i", "i"]["perplexity"] < rows["i", "u"]["perplexity"]
    assert rows["u", "u"]["perplexity"] < rows["u", "i"]["perplexity"]
    assert {(row["trained_on"], row["reports"], row["weight"] < 1) for row in rows.values()} == {(15, 5, mix)}
    assert len({id(model.vocabulary) for model in comparison.models.values()}) == 1


def test_held_out_reports_and_their_twins_are_not_trained_on():
    build = publish_reports(["a b", "a b", "c d", "e f"], product_codes=[["X"], ["Y"], ["Y"], ["Y"]])
    models = ReportModels(Collection(build), {})
    assert models.compare({"Y": "code:Y"}, held_out="code:X").perplexities["trained_on"].to_pylist() == [2]
    with pytest.raises(UserError, match="All of subset X is held out"):
        models.compare({"X": "code:X"}, held_out="code:Y")


def test_a_class_that_cannot_be_compared_is_named():
    models = ReportModels(Collection(publish_reports(["a b", "c d"])), {})
    with pytest.raises(UserError, match="The interesting class"):
        models.compare()


def test_an_empty_subset_is_named_without_its_text(models):
    with pytest.raises(UserError, match="The subset holds no report") as raised:
        models.model("patientname")
    assert "patientname" not in str(raised.value)


@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "absolute", "good-turing"])
@pytest.mark.parametrize("mix", [False, True])
def test_the_class_with_the_smaller_vocabulary_does_not_win_unseen_text(smoothing, mix):
    texts = [
        "a b c d e",
        " ".join(f"w{number}" for number in range(500)),
        "quite new words",
        "a b",
        "w7 w8",
        None,
    ]
    scorer = LikelihoodRatio(pa.array(texts), LmSettings(smoothing=smoothing, mix_unlabelled=mix))
    unseen, small, large, empty = scorer.score([0, 1], [True, False], [2, 3, 4, 5])
    assert unseen == empty == 0 and small > 0 > large


def test_the_ratio_is_the_difference_of_two_models():
    texts = ["a b c", "c b a a", "b a c", "c a b c"]
    one, other = (train_model(text).surprise(texts[2:])["bits"].to_numpy() for text in texts[:2])
    ratios = (other - one) * np.log10(2)
    expected = [ratios[:3].mean(), ratios[4:8].mean()]
    assert LikelihoodRatio(pa.array(texts), LmSettings()).score([0, 1], [True, False])[2:] == pytest.approx(
        expected, abs=1e-6
    )


def test_the_stages_store_counts_and_models(build, folder):
    count_report_ngrams(counts := folder("counts"), build.folders(), LABELS, TokenForm(), 2, 30, 0)
    facts = estimate_report_models(out := folder("models"), counts, "witten-bell", True)
    rows = pq.read_table(
        counts / "ngram_counts.parquet", filters=[("label", "=", "interesting"), ("n", "=", 2)]
    )
    assert dict(zip(rows["ngram"].to_pylist(), rows["count"].to_pylist(), strict=True)) == ngrams(
        TEXTS[:40:2], 2
    )
    unigrams = pq.read_table(out / "language_models.parquet", filters=[("n", "=", 1)])
    assert (10 ** unigrams["log10_probability"].to_numpy()).sum() == pytest.approx(3)
    (stored := LabelModels(out)).facts = facts
    own, other = (open_report_model(stored, label) for label in ("interesting", "uninteresting"))
    assert own.perplexity("air in line") < other.perplexity("air in line")
    assert own.weight == facts.interesting_weight < 1


def test_the_evaluation_covers_every_form_with_and_without_mixing(build, folder):
    facts = evaluate_language_models(out := folder("out"), build.folders(), LABELS, LmSettings(splits=2))
    rows = pq.read_table(out / "lm_evaluation.parquet").to_pylist()
    assert len(rows) == 12 and all(row["matching"] < row["mismatched"] for row in rows)
    assert facts.metrics["words.alone.interesting.matching"] == rows[0]["matching"]

    count_report_ngrams(
        counts := folder("counts"), build.folders(), LABELS, TokenForm.of(LmSettings()), 3, 99, 0
    )
    estimate_report_models(models := folder("models"), counts, LmSettings().smoothing, False)
    reusing = evaluate_language_models(folder("out"), build.folders(), LABELS, LmSettings(splits=2), models)
    assert reusing.metrics == facts.metrics


@pytest.mark.parametrize("labels", [{}, {"R0": "interesting", "R1": "uninteresting"}])
def test_too_few_labels_give_a_note_and_no_failure(build, folder, labels):
    facts = evaluate_language_models(folder("out"), build.folders(), labels, LmSettings())
    assert facts.metrics == {} and "needs two" in facts.notes[0]
    count_report_ngrams(counts := folder("counts"), build.folders(), labels, TokenForm(), 3, 30, 0)
    assert estimate_report_models(folder("models"), counts, "kneser-ney", True).models[-1] == "unlabelled"


def lm(*arguments, printed=True):
    command = [*map(str, arguments), *["--format", "jsonl"] * printed]
    return [
        json.loads(line)
        for line in CliRunner().invoke(app, command, catch_exceptions=False).stdout.splitlines()
    ]


@pytest.mark.slow
def test_the_commands_on_a_collection(build, tmp_path):
    (labels := tmp_path / "labels.csv").write_text(
        "report_id,label\n" + "\n".join(map(",".join, LABELS.items()))
    )
    reports = ["--collection", "pumps", "--labels", labels]
    lm(
        "train",
        *reports,
        "--subset",
        "label:interesting",
        "-o",
        model := tmp_path / "model.arpa",
        printed=False,
    )
    scores = lm("score", model, *reports, "--subset", "code:FRN")
    assert [row["report_id"] for row in scores] == [f"R{row}" for row in range(10)]
    assert scores[1]["perplexity"] == pytest.approx(train_model(TEXTS[:40:2]).perplexity(TEXTS[1]))
    contrast = lm("ngrams", *reports, "--subset", "label:interesting", "--against", "label:uninteresting")
    assert contrast[0]["other_count"] == 0
    assert len(lm("compare", *reports)) == 4
    assert [row["report_id"] for row in lm("find", "U7 </s>", *reports)] == ["R7"]


@pytest.mark.slow
def test_the_commands_on_a_corpus(tmp_path):
    (corpus := tmp_path / "corpus.txt").write_bytes("Air in line\r\n\r\nair in café\r\n".encode("utf-16"))
    lm("train", corpus, "-o", model := tmp_path / "model", printed=False)
    lm("convert", model, "-o", arpa := tmp_path / "model.arpa.gz", printed=False)
    assert lm("ngrams", "--model", model, "--top", 1)[0]["ngram"] == "<s> air in"
    assert [(row["text"], row["words"]) for row in lm("score", arpa, "--file", corpus)] == [
        (1, 4),
        (2, 0),
        (3, 4),
    ]
    assert lm("score", arpa, "--file", corpus, "--summary") == lm(
        "score", model, "air in line", "AIR in café", "--summary"
    )
    assert [(row["word"], row["known"]) for row in lm("score", model, "air out", "--words")] == [
        ("air", True), ("out", False), ("</s>", True),
    ]  # fmt: skip
    with pytest.raises(UserError, match="--collection"):
        lm("train", corpus, "--subset", "code:FRN", "-o", model, printed=False)
