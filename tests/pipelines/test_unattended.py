import signal
import subprocess
import time

import dagster as dg
import httpx
import psutil
import pytest

import eigenterm
from eigenterm.builds.inbox import Drop, inbox_folder
from eigenterm.builds.outcomes import problems
from eigenterm.pipelines.definitions import definitions
from eigenterm.pipelines.instance import open_instance
from eigenterm.pipelines.schedules import follow_maude, follow_umls
from eigenterm.pipelines.sensors import inbox, newer_concepts
from eigenterm.store.catalog import open_edition
from tests.support import CONCEPTS, command, free_port, wait_for, write_vocabulary


def write_settings(home, text):
    (home / "conf").mkdir(exist_ok=True)
    (home / "conf" / "settings.yaml").write_text(text)


def test_the_daemon_promotes_a_second_edition_and_refuses_a_damaged_third(home, tmp_path):
    write_settings(home, "inbox_quiet_seconds: 1")
    eigenterm.build_terms(write_vocabulary(tmp_path / "one"), family="organs", experiments="lsi")
    drops = inbox_folder("edition") / "organs"
    ports = free_port(), free_port()

    with subprocess.Popen(command("ui", "--dagster-port", ports[0], "--mlflow-port", ports[1])) as ui:
        try:
            write_vocabulary(drops / "two", {**CONCEPTS, "C99": "bone injury"})
            wait_for(lambda: open_edition().name == "two" or problems("edition", "two"), "the second edition")
            assert open_edition().name == "two"
            changes = eigenterm.sql("SELECT change FROM edition_diff WHERE edition = 'two'")
            assert changes[0].to_pylist() == ["added"]

            (drops / "three").mkdir()
            (drops / "three" / "concepts.tsv.gz").write_bytes(b"\x1f\x8b\x08\x00 cut short")
            (why,) = wait_for(lambda: problems("edition", "three"), "the third edition").values()
            assert "concepts.tsv.gz" in why
            assert open_edition().name == "two"

            for port in ports:
                assert httpx.get(f"http://127.0.0.1:{port}", timeout=60, trust_env=False).status_code == 200
            started = psutil.Process(ui.pid).children(recursive=True)
        finally:
            ui.send_signal(signal.SIGINT)
            time.sleep(0.2)
            ui.send_signal(signal.SIGTERM)
    assert ui.returncode == 0
    assert not [process for process in started if process.is_running() and process.status() != "zombie"]


@pytest.fixture
def tick(monkeypatch):
    """Evaluates the sensor a minute later each time, and gives the partitions that it asks for."""
    state = {"cursor": None, "clock": time.time()}
    monkeypatch.setattr(
        "eigenterm.pipelines.sensors.time", type("Clock", (), {"time": lambda: state["clock"]})
    )

    def evaluate():
        state["clock"] += 61
        with open_instance() as instance:
            result = inbox(dg.build_sensor_context(instance, state["cursor"], definitions=definitions()))
        state["cursor"] = result.cursor
        return [str(request.partition_key) for request in result.run_requests]

    return evaluate


def test_a_drop_is_built_once_and_only_when_it_has_stopped_changing(tick):
    folder = inbox_folder("collection") / "pumps"
    folder.mkdir()
    (folder / "january.csv.part").write_text("id,text\n1,pump")
    assert tick() == tick() == []

    (folder / "january.csv.part").rename(folder / "january.csv")
    assert tick() == []
    (folder / "january.csv").write_text("id,text\n1,pump alarmed\n")
    assert tick() == []
    assert tick() == ["pumps|default"]
    assert tick() == []


def test_the_schedules_do_nothing_until_the_user_follows_something(home):
    assert all(isinstance(schedule(), dg.SkipReason) for schedule in (follow_umls, follow_maude))
    write_settings(home, "follow: {umls: true, maude: {pumps: [FRN]}}")
    assert all(isinstance(schedule(), dg.RunRequest) for schedule in (follow_umls, follow_maude))


def test_a_collection_is_rebuilt_when_its_edition_is_curated(tmp_path):
    eigenterm.build_terms(write_vocabulary(tmp_path / "organs"))
    (tmp_path / "reports.csv").write_text("id,text\n1,weak ticker after implant\n2,keypad stuck\n")
    eigenterm.build_reports(tmp_path / "reports.csv", collection="c", edition="organs", experiments="tf")
    assert newer_concepts() == []

    eigenterm.load_curator("organs").decide("alias", "weak ticker", "C1")
    assert [str(request.partition_key) for request in newer_concepts()] == ["c|tf"]
    assert "curated" in eigenterm.status()[-1].stale


def test_an_edition_overwritten_in_the_inbox_does_not_replace_the_one_that_serves():
    drop = write_vocabulary(inbox_folder("edition") / "local")
    eigenterm.build_terms(drop, experiments="lsi")
    assert Drop("edition", drop).recipe().name == "local"

    write_vocabulary(drop, {"C1": "heart failure"})
    recipe = Drop("edition", drop).recipe()
    assert recipe.name.startswith("local-") and (recipe.family, recipe.experiments) == ("local", ("lsi",))
