import csv
import io
import json

import pytest
from typer.testing import CliRunner

import eigenterm
from eigenterm.cli.main import app
from eigenterm.resources.tracker import open_client

pytestmark = pytest.mark.slow


def run(command, *options, typed=None):
    arguments = [command, "--collection", "pumps", *map(str, options)]
    return CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False).stdout


def test_rank_prints_all_as_csv_or_jsonl_and_a_few_as_a_table(build, topics, table):
    build(topics() | {"blank": ""})
    labels = table("labels.csv", ["report_id", "label"], [("air-00", "yes"), ("screen-00", "no")])
    lines = [json.loads(line) for line in run("rank", "--labels", labels, "--format", "jsonl").splitlines()]
    rows = list(csv.DictReader(io.StringIO(run("rank", "--labels", labels, "--format", "csv"))))
    assert len(lines) == 119 and [row["report_id"] for row in rows] == [line["report_id"] for line in lines]
    assert [float(row["score"]) for row in rows[:-1]] == [line["score"] for line in lines[:-1]]
    assert (lines[-1]["score"], rows[-1]["score"]) == (None, "")
    assert (rows[0]["nearest"], rows[0]["nearest_labels"]) == (
        "air-00|screen-00",
        "interesting|uninteresting",
    )
    assert len(run("rank", "--labels", labels).splitlines()) == 22
    assert len(run("rank", "--labels", labels, "--top", 3, "--format", "jsonl").splitlines()) == 3


def test_the_terminal_loop_labels_undoes_and_keeps_text_inert(build, topics, tmp_path):
    collection = build(topics() | {"odd": "[red]gizmo[/red] \x1b[2J :smile: gizmo"})
    shown = run("label", "--start", "gizmo", typed="y\nwhat\nn\nu\nunsure\n")
    assert "[red]gizmo[/red]" in shown and ":smile:" in shown and "\x1b" not in shown
    assert list(collection.labels().values()) == ["interesting", "unsure"] and "odd" in collection.labels()

    run("label", "--export", tmp_path / "labels.csv")
    run("label", "--question", "copy", "--import", tmp_path / "labels.csv")
    status = json.loads(run("label", "--question", "copy", "--status", "--format", "jsonl"))
    assert (status["interesting"], status["unsure"], status["can_stop"]) == (1, 1, False)
    run("label", "--question", "copy", "--undo")
    assert collection.labels("copy") == {}


def test_a_forgotten_question_is_pointed_out(build, topics):
    build(topics()).screen("air").label("air-00", "yes")
    for command in (["label", "--status"], ["rank"], ["label", "--question", "ari", "--history"]):
        said = CliRunner().invoke(app, [*command, "--collection", "pumps"]).stderr
        assert "has no labels. Try --question with: air." in said


def jsonl(*arguments):
    return [json.loads(line) for line in run(*arguments, "--format", "jsonl").splitlines()]


def test_two_reviewers_work_in_the_terminal(build, tmp_path):
    collection = build()
    run("label", "--reviewer", "A", "--for", "bubble", typed="t\nair, line\nc\nSeen.\n-\nkeypad\ny\ny\nq\n")
    assert collection.screen().marked_words() == {"bubble": 1, "keypad": -1}
    run("label", "--reviewer", "B", "--double", typed="n\ny\nq\n")
    (conflict,) = jsonl("label", "--conflicts")
    assert conflict["votes"] == {"A": "interesting", "B": "uninteresting"}
    assert jsonl("label", "--status")[0]["agreement"][0]["agreed"] == 1

    run("label", "--reviewer", "C", "--settle", typed="n\n")
    run("label", "--export", tmp_path / "out.jsonl", "--record", tmp_path / "record.html")
    row = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert [row[name] for name in ("label", "reviewer", "tags", "note")] == [
        "uninteresting",
        "C",
        ["air", "line"],
        "Seen.",
    ]
    assert (
        "bubble" in row["description"] and "A and B agree on 1 of" in (tmp_path / "record.html").read_text()
    )
    assert [made["replaced"] for made in jsonl("label", "--history")] == [False, False, True, False, True]


def test_a_colleagues_file_keeps_their_name(build, table, monkeypatch):
    build(experiment="tf").screen(reviewer="A").label("air-00", "yes")
    monkeypatch.setenv("EIGENTERM_REVIEWER", "A")
    run("label", "--import", table("b.csv", ["report_id", "label", "reviewer"], [("air-00", "no", "B")]))
    assert [row["votes"] for row in jsonl("label", "--conflicts")] == [
        {"A": "interesting", "B": "uninteresting"}
    ]
    run("label", "--undo")
    assert jsonl("label", "--conflicts") == []


def test_an_estimate_is_read_and_replayed(build, topics, table):
    build()
    assert "About 0 reports" in run("label", "--sample", 30, typed="n\n" * 30)
    labels = table("labels.csv", ["report_id", "label"], [(id, id.startswith("air")) for id in topics()])
    runs = jsonl("simulate", "--labels", labels, "--estimate", 30, "--after", 10, "--runs", 3)
    assert [one["low"] <= 30 <= one["high"] and one["reads"] == 40 for one in runs] == [True] * 3


@pytest.mark.usefixtures("without_dagster")
def test_a_named_question_is_evaluated_and_sql_has_its_labels(topics, table):
    labels = table("labels.csv", ["report_id", "label"], [("air-00", "yes"), ("air-01", "yes")])
    eigenterm.build_reports(
        table("reports.csv", ["id", "text"], topics().items()), collection="pumps", labels=labels
    )
    collection = eigenterm.load_collection("pumps")
    collection.screen().label("air-00", "no")
    collection.screen("air").import_labels({id: id.startswith("air") for id in topics(5)})
    eigenterm.build_reports(collection="pumps")
    assert eigenterm.sql("SELECT max(labels) FROM report_evaluation")[0][0].as_py() == 10
    standing = eigenterm.sql("SELECT label FROM labels WHERE question = 'default' ORDER BY report_id")
    assert standing[0].to_pylist() == ["uninteresting", "interesting"]


def test_a_long_narrative_is_cut_until_asked_for(build, topics):
    build(topics() | {"odd": ("The gizmo broke.", "", "Records were reviewed. " * 50 + "Conclusion.")})
    assert "Conclusion" not in run("label", "--start", "gizmo", typed="q\n")
    assert "Conclusion" in run("label", typed="m\nq\n")


def test_a_real_build_is_evaluated_and_its_simulation_logged(topics, table):
    reports = table("reports.csv", ["id", "text"], topics().items())
    labels = table("labels.csv", ["report_id", "label"], [(id, id.startswith("air")) for id in topics()])
    eigenterm.build_reports(reports, collection="pumps", labels=labels)
    assert eigenterm.sql("SELECT avg(auc) FROM report_evaluation WHERE labels = 80")[0][0].as_py() > 0.9

    runs = [json.loads(line) for line in run("simulate", "--runs", 2, "--format", "jsonl").splitlines()]
    assert len(runs) == 2 and all(29 <= one["reads_to_target"] < 45 for one in runs)
    client = open_client()
    (logged,) = client.search_runs([client.get_experiment_by_name("simulations").experiment_id])
    curve = client.get_metric_history(logged.info.run_id, "recall_seed_0")
    assert max(point.value for point in curve) == pytest.approx(1)
