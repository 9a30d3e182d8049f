import json

import numpy as np
import pyarrow.parquet as pq
import pytest

from eigenterm.core.errors import UserError
from eigenterm.reports.rankers.evaluation import evaluate_ranking, one_per_group, splits
from eigenterm.reports.settings import EvaluationSettings

EXPERIMENTS = ["default", "glsa", "tf", "ngram"]
LABELS = {
    f"{topic}-0{n}": topic == "air" for topic in ("air", "battery", "screen", "occlusion") for n in range(5)
}


def ids(ranked):
    return ranked["report_id"].to_pylist()


def evaluate(collection, labels, out):
    settings = collection.settings.model_copy(update={"evaluation": EvaluationSettings(splits=3)})
    return evaluate_ranking(out, collection.build.folders(), collection.read_labels(labels), settings)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_the_labelled_topic_comes_first_and_reports_without_text_last(build, topics, experiment):
    unigrams = {"language_model": {"order": 1}}  # the words of these reports are in no order
    collection = build(topics() | {"a-blank": "", "b-stop-words": "it was the"}, experiment, **unigrams)
    ranked = collection.rank(LABELS | {"screen-29": "unsure"})
    assert len(ranked) == 122 - 21 and not set(ids(ranked)) & {*LABELS, "screen-29"}
    assert sum(id.startswith("air") for id in ids(ranked)[:25]) >= 21
    *scores, last = ranked["score"].to_pylist()
    assert (ids(ranked)[-1], last) == ("a-blank", None)
    assert scores == sorted(scores, reverse=True) and np.isfinite(scores).all()
    assert collection.labels() == {}


@pytest.mark.parametrize("experiment", EXPERIMENTS)
@pytest.mark.parametrize(
    "texts", [("air in line", "battery died", "air bubble"), ("a", "it", "the"), ("x", "x", "x")]
)
def test_three_reports_build_and_rank(build, experiment, texts):
    collection = build(dict(zip("123", texts, strict=True)), experiment)
    for labels in ({"1": "yes"}, {"1": "no"}, {"1": "yes", "2": "no"}):
        scores = collection.rank(labels)["score"].to_pylist()
        assert len(scores) == 3 - len(labels) and np.isfinite(scores).all()
    assert len(collection.rank({"1": 1, "2": 0, "3": 0})) == 0


@pytest.mark.parametrize("experiment", ["default", "glsa", "tf"])
def test_labels_of_one_kind_are_enough(build, experiment):
    collection = build(experiment=experiment)
    assert ids(collection.rank({"air-00": 1, "air-01": 1}))[0].startswith("air")
    assert ids(collection.rank({"air-00": 0, "air-01": 0}))[-1].startswith("air")


def test_the_order_of_rows_and_labels_changes_nothing_and_ties_go_by_id(build, topics):
    reports = topics() | {"twin-b": "air bubble in tubing", "twin-a": "air bubble in tubing"}
    first = build(reports).rank(LABELS)
    second = build(dict(reversed(reports.items()))).rank(dict(reversed(LABELS.items())))
    assert first.equals(second)
    assert ids(first).index("twin-a") + 1 == ids(first).index("twin-b")


def test_fifty_labelled_copies_weigh_as_one(build, topics):
    collection = build(topics() | {f"copy-{n:02}": f"battery smoke from lot {n}" for n in range(50)})
    once = collection.rank(LABELS | {"copy-00": 1}, subset="pump")
    assert once.equals(collection.rank(LABELS | {f"copy-{n:02}": 1 for n in range(50)}, subset="pump"))


def test_narratives_count_when_they_tell_the_labels_apart(build, topics):
    texts, order = topics(), np.random.default_rng(0).permutation(120)
    others = np.array(list(texts.values()))[order]
    told = build({id: (other, "", text) for (id, text), other in zip(texts.items(), others, strict=True)})
    assert sum(id.startswith("air") for id in ids(told.rank(LABELS))[:25]) >= 20
    noise = build({id: (text, "", other) for (id, text), other in zip(texts.items(), others, strict=True)})
    assert sum(id.startswith("air") for id in ids(noise.rank(LABELS))[:25]) >= 24


def test_stored_labels_lie_over_the_recipes_and_a_given_file_stands_alone(build):
    collection = build(labels={"air-00": "yes", "battery-00": "no"})
    collection.screen().label("air-00", "uninteresting")
    collection.screen().label("screen-00", "interesting")
    assert collection.labels() == {
        "air-00": "uninteresting",
        "battery-00": "uninteresting",
        "screen-00": "interesting",
    }
    assert ids(collection.rank())[0].startswith("screen")
    assert "screen-00" in ids(collection.rank({"battery-01": 1}))
    assert collection.labels("another question") == {}


def test_ids_that_a_spreadsheet_stripped_of_zeros_still_match(build):
    collection = build({"007": "air in line", "008": "battery died", "009": "air bubble"})
    assert collection.read_labels({7: 1, "008": 0}) == {"007": "interesting", "008": "uninteresting"}


@pytest.mark.parametrize(
    "labels, cause",
    [
        (None, "no labels yet"),
        ({"nobody": 1}, "None of the 1"),
        ({"air-00": "unsure"}, "No report"),
        ({"air-00": "2"}, "A label is"),
    ],
)
def test_labels_that_cannot_rank_name_the_cause(build, labels, cause):
    with pytest.raises(UserError, match=cause):
        build(experiment="tf").rank(labels)


def test_evaluation_sets_the_ranker_beside_glsa_and_tf(build, topics, tmp_path):
    facts = evaluate(build(), {id: id.startswith("air") for id in topics(12)}, tmp_path)
    rows = pq.read_table(tmp_path / "report_evaluation.parquet").to_pylist()
    assert {(row["method"], row["k"]) for row in rows} == {
        ("linear", None),
        ("glsa", 1),
        ("glsa", 3),
        ("tf", 1),
        ("tf", 3),
    }
    assert {row["labels"] for row in rows} == {4, 10, 20}
    own = [row["auc"] for row in rows if row["method"] == "linear"]
    assert facts.metrics["auc"] == pytest.approx(np.mean(own), abs=1e-4) and np.mean(own) > 0.9
    assert (tmp_path / "accuracy.png").exists() and json.dumps(vars(facts))


@pytest.mark.parametrize("labels", [{}, {"air-00": 1, "screen-00": 0}])
def test_evaluation_with_too_few_labels_says_so(build, tmp_path, labels):
    facts = evaluate(build(experiment="tf"), labels, tmp_path)
    assert "not evaluated" in facts.notes[0] and not facts.metrics


def test_no_split_parts_a_group(build, topics):
    copies = {f"copy-{n}": f"battery smoke from lot {n}" for n in range(50)}
    features = (collection := build(topics() | copies, "tf")).features
    examples = one_per_group(
        features, features.examples(collection.read_labels(LABELS | dict.fromkeys(copies, 1)))
    )
    for train, test in splits(examples, 10, EvaluationSettings()):
        assert len(train.rows) == 10 and 0 < train.interesting.sum() < 10 and 0 < test.interesting.mean() < 1
        assert not set(features.groups[train.rows]) & set(features.groups[test.rows])


@pytest.mark.parametrize("air_is_interesting", [True, False])
def test_zero_parts_the_classes_whichever_is_the_commoner(build, air_is_interesting):
    ranked = build().rank({id: is_air == air_is_interesting for id, is_air in LABELS.items()})
    leans_interesting = np.array(ranked["score"].to_pylist()) > 0
    is_interesting = np.array([id.startswith("air") == air_is_interesting for id in ids(ranked)])
    assert leans_interesting[is_interesting].mean() > 0.8 > 0.2 > leans_interesting[~is_interesting].mean()


def test_scores_are_standardised_against_the_collection(build):
    collection = build()
    ranker = collection.trainer.fit(collection.features.examples(collection.read_labels(LABELS)))
    scores = ranker.description(collection.features.descriptions.reference)
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=1e-3)
