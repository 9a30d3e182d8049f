"""The frozen home of the last release opens whole, with its sources gone."""

import json
import os
import re
import shutil
import sqlite3
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from fastapi.testclient import TestClient

import eigenterm
from benchmarks.support.workbench import SIGNED_IN, TOKEN
from eigenterm.builds.recipes import TermsRecipe
from eigenterm.pipelines.instance import open_instance
from eigenterm.resources.tracker import open_client
from eigenterm.sources.phrases import read_examples
from eigenterm.web.access import Access
from eigenterm.web.app import create_app

FROZEN = Path(__file__).with_name("home_915f70e")
ANSWERS = json.loads((FROZEN / "answers.json").read_text())


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def old_home(home):
    with tarfile.open(FROZEN / "home.tar.xz") as archive:
        archive.extractall(home.parent, filter="data")


def listed():
    return [[it.kind, it.name, it.experiment, it.size, it.current] for it in eigenterm.status()]


def assert_like(rows, old_rows):
    """Later releases may add columns."""
    rows = json.loads(json.dumps(rows, default=str))
    assert [{key: row[key] for key in old} for row, old in zip(rows, old_rows, strict=True)] == old_rows


def assert_reports_and_labels_are_whole():
    assert_like(eigenterm.sql("FROM reports").to_pylist(), ANSWERS["reports"])
    pumps = eigenterm.load_collection("pumps")
    assert pumps.questions() == list(ANSWERS["labels"])
    for question, labels in ANSWERS["labels"].items():
        screening = pumps.screen(question)
        by_id = {row["report_id"]: row for row in screening.export()}
        assert_like([by_id.pop(old["report_id"]) for old in labels], labels)
        assert not by_id and not screening.changed()
        history = ANSWERS["history"][question]
        assert [list(decision)[: len(history[0])] for decision in screening.history()] == history
    assert pumps.screen("air").sentence == "air in the line"


def test_everything_opens_and_takes_more(home, tmp_path, without_dagster):
    assert listed() == ANSWERS["status"]
    client = TestClient(create_app(Access(TOKEN)), "http://127.0.0.1", headers=SIGNED_IN)
    assert "19 reports" in client.get("/").text and "local.csv" in client.get("/collections/pumps").text
    eigenterm.clean()
    assert not list(home.glob("stages/*/*"))

    assert_reports_and_labels_are_whole()
    for build in ("clinic-2026 default", "clinic-2025 lsi"):
        linker = eigenterm.load_linker(*build.split())
        for phrase, (status, concept_id) in ANSWERS["links"][build].items():
            if status == "matched":
                assert linker.link([phrase])[0].best.concept_id == concept_id
    assert len(eigenterm.load_curator().rows()) == 3
    assert eigenterm.sql("SELECT DISTINCT change FROM edition_diff ORDER BY 1")[0].to_pylist() == [
        "added",
        "removed",
    ]

    (tmp_path / "more.csv").write_text("Case,Story\nL99,The door hinge broke.\n")
    eigenterm.build_reports(tmp_path / "more.csv", collection="pumps", add=True)
    assert len(eigenterm.load_collection("pumps")) == len(ANSWERS["reports"]) + 1
    assert not eigenterm.load_collection("pumps").changed()


def test_examples_and_gold_are_written_again_from_the_stages_that_read_them():
    def pairs(file):
        return sorted((it.phrase, "|".join(sorted(it.concept_ids))) for it in read_examples(file))

    recipe = TermsRecipe.find("clinic-2026")
    assert pairs(recipe.examples) == [
        ("Bright's trouble", "C9"),
        ("CA of lung and liver", "C16|C8"),
        *[("boil", "C18")] * 2,
        ("boil", "C19"),
        ("weak ticker", "C1"),
    ]
    assert ("lung and skin abscess", "C18|C6") in pairs(recipe.gold) and len(pairs(recipe.gold)) == 4


def test_the_counts_of_a_background_that_is_gone_are_kept(home, tmp_path, without_dagster):
    # The frozen collection counted its own reports. Here its stage is made to say that it counted a corpus.
    pumps = home / "collections" / "pumps"
    pointer = json.loads((pumps / "builds" / "default.json").read_text())
    stage = home / "stages" / "cooccurrence" / pointer["stages"]["cooccurrence"]
    for file, old, new in [
        (pumps / "recipe.json", r'"background": \[\]', '"background": ["/gone/corpus.txt"]'),
        (stage / "manifest.json", '"corpus": "reports"', '"corpus": "background"'),
    ]:
        file.write_text(re.sub(old, new, file.read_text()))
    (settings := home / "conf" / "experiments" / "reports").mkdir(parents=True)
    (settings / "default.yaml").write_text("cooccurrence: {corpus: background}")

    def pairs(folder):
        words = pq.read_table(folder / "cooccurrence_words.parquet")["word"].to_pylist()
        rows = pq.read_table(folder / "cooccurrence.parquet").to_pylist()
        return {frozenset((words[it["word_id"]], words[it["other_id"]])): it["count"] for it in rows}

    counted = pairs(stage)
    eigenterm.clean()
    (tmp_path / "more.csv").write_text(
        "Case,Story\nL99," + "Nurse battery hinge home. " * 30
    )  # renumbers words
    (build,) = eigenterm.build_reports(tmp_path / "more.csv", collection="pumps", add=True)
    assert pairs(build.folders()["cooccurrence"]) == counted and len(counted) > 100
    with pytest.raises(eigenterm.UserError, match="corpus is gone"):
        eigenterm.build_reports(collection="pumps", experiments=["glsa"])


def test_run_history_follows_the_home_to_its_new_place(home):
    with open_instance() as instance:
        assert len(instance.get_runs()) == 6
    client = open_client()
    runs = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    assert len(runs) == 6 and all(client.list_artifacts(run.info.run_id) for run in runs)
    with sqlite3.connect(home / "mlflow" / "mlflow.sqlite") as database:
        places = database.execute(
            "SELECT artifact_location FROM experiments WHERE experiment_id > 0"
        ).fetchall()
    assert all(place.startswith(home.as_uri()) for (place,) in places)


def test_a_migration_killed_at_any_write_is_finished_by_the_next_command(home, tmp_path, monkeypatch):
    def kept():
        files = (file for file in home.glob("*s/*/*/*/**/*") if file.suffix in (".parquet", ".csv"))
        return {file.relative_to(home): file.read_bytes() for file in files if ".draft" not in str(file)}

    def restore_names():
        for names in ("editions", "collections"):
            shutil.rmtree(home / names)
            shutil.copytree(tmp_path / "pristine" / names, home / names)

    shutil.copytree(home, tmp_path / "pristine", ignore=shutil.ignore_patterns("stages", "dagster", "mlflow"))
    fsync, writes = os.fsync, []
    monkeypatch.setattr(os, "fsync", lambda file: writes.append(file))
    listed()
    expected = kept()
    assert len(writes) > 20

    for fatal in range(len(writes)):
        restore_names()
        countdown = iter(range(fatal, -1, -1))

        def write_or_die(file, countdown=countdown):
            if next(countdown, None) == 0:
                raise Killed

        monkeypatch.setattr(os, "fsync", write_or_die)
        with pytest.raises(Killed):
            listed()
        assert [entry[:3] for entry in listed()] == [entry[:3] for entry in ANSWERS["status"]]
        assert kept() == expected
    monkeypatch.setattr(os, "fsync", fsync)
