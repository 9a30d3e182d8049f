import signal
import subprocess
import time
from itertools import count
from types import SimpleNamespace

import dagster as dg
import psutil
import pytest
from fastapi.testclient import TestClient

import eigenterm
from benchmarks.support.workbench import SIGNED_IN, TOKEN, follow_job
from eigenterm.builds.cleaning import forget, rename_collection
from eigenterm.builds.inbox import dismiss_drop, inbox_folder
from eigenterm.builds.status import unattended_status
from eigenterm.pipelines.definitions import definitions
from eigenterm.pipelines.drops import build_due_drops
from eigenterm.pipelines.graphs import BUILD_TAG
from eigenterm.pipelines.instance import open_instance
from eigenterm.pipelines.schedules import follow_maude, follow_umls
from eigenterm.pipelines.sensors import inbox, leftovers
from eigenterm.reports.concepts.folder import HarmVocabulary
from eigenterm.store.catalog import open_edition
from eigenterm.store.locks import using_store
from eigenterm.web.access import Access
from eigenterm.web.app import create_app
from tests.quick_builds import building_in
from tests.support import CONCEPTS, command, free_port, wait_for, wait_until_served, write_vocabulary


def write_settings(home, text):
    (home / "conf").mkdir(exist_ok=True)
    (home / "conf" / "settings.yaml").write_text(text)


def problem_of(name):
    return next((entry.problem for entry in eigenterm.status() if entry.name == name), None)


def report_ids(collection):
    return set(
        eigenterm.sql(f"SELECT report_id FROM reports WHERE collection = '{collection}'")[0].to_pylist()
    )


def write_report(path, report_id):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"id,text\n{report_id},pump {report_id} alarmed\n")
    return path


def test_the_daemon_builds_many_drops_at_once_and_an_upload_that_comes_while_they_queue(home, tmp_path):
    write_settings(home, "inbox_quiet_seconds: 1")
    with building_in(home):
        eigenterm.build_terms(write_vocabulary(tmp_path / "one"), family="organs", experiments="lsi")
    terms, reports = inbox_folder("edition"), inbox_folder("collection")
    (terms / "README.txt").write_text("Drop new editions here.")
    write_vocabulary(terms / "organs" / "two", {**CONCEPTS, "C99": "bone injury"})
    (terms / "organs" / "three").mkdir()
    (terms / "organs" / "three" / "concepts.tsv.gz").write_bytes(b"\x1f\x8b\x08\x00 cut short")
    write_report(reports / "pumps" / "january.csv", "dropped")
    write_report(reports / "valves.csv", "valve")
    ports = free_port(), free_port()

    with (
        open_instance() as instance,
        subprocess.Popen(command("ui", "--dagster-port", ports[0], "--mlflow-port", ports[1])) as ui,
    ):
        try:
            # A build that seems to be under way keeps the inbox's run in the queue.
            with using_store():
                ahead = instance.add_run(
                    dg.DagsterRun("ahead", tags=BUILD_TAG, status=dg.DagsterRunStatus.STARTED)
                )
                wait_for(
                    lambda: instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED])), "a queue"
                )
                assert {entry.activity for entry in eigenterm.status() if entry.drop} == {"waiting"}
                with TestClient(create_app(Access(TOKEN)), "http://127.0.0.1", headers=SIGNED_IN) as client:
                    files = {"files": ("late.csv", "id,text\nuploaded,the door broke\n")}
                    started = client.post("/collections", data={"collection": "pumps"}, files=files)
                    assert "is ready" in follow_job(client, started)
                instance.report_run_failed(ahead)
            wait_for(lambda: not any(entry.activity for entry in unattended_status()), "the drops")

            assert open_edition().name == "two"
            assert (report_ids("pumps"), report_ids("valves")) == ({"uploaded", "dropped"}, {"valve"})
            assert "concepts.tsv.gz" in problem_of("three") and "README.txt" in problem_of("README")
            for port in ports:
                wait_until_served(f"http://127.0.0.1:{port}", ui)
            started = psutil.Process(ui.pid).children(recursive=True)
        finally:
            ui.send_signal(signal.SIGINT)
            time.sleep(0.2)
            ui.send_signal(signal.SIGTERM)
    assert ui.returncode == 0
    assert not [process for process in started if process.is_running() and process.status() != "zombie"]


@pytest.fixture
def tick(monkeypatch, without_dagster):
    """Lets a minute pass, and builds what the sensor asks for. Gives whether it asked."""
    minutes = count()
    clock = {}
    monkeypatch.setattr("eigenterm.builds.inbox.time", SimpleNamespace(time=lambda: clock["now"]))

    def evaluate():
        clock["now"] = 61 * next(minutes)
        with open_instance() as instance:
            if requests := inbox(dg.build_sensor_context(instance)):
                build_due_drops()
        return bool(requests)

    return evaluate


def test_a_drop_is_built_once_and_only_when_it_has_stopped_changing(tick):
    folder = inbox_folder("collection") / "pumps"
    write_report(folder / "january.csv.part", "half")
    assert [tick(), tick()] == [False, False]

    (folder / "january.csv.part").rename(folder / "january.csv")
    assert not tick()
    write_report(folder / "january.csv", "january")
    (folder / "notes.txt").write_text("Ask about February.")
    assert [tick(), tick(), tick()] == [False, True, False]
    assert report_ids("pumps") == {"january"}
    assert [entry.drop for entry in unattended_status()] == ["inbox/reports/pumps/notes.txt"]

    dismiss_drop("inbox/reports/pumps/notes.txt")
    rename_collection("pumps", "infusion")
    assert [tick(), tick(), unattended_status()] == [False, False, []]
    write_report(folder.with_name("infusion") / "january.csv", "overwritten")
    assert [tick(), tick()] == [False, True]
    assert report_ids("infusion") == {"january", "overwritten"}


def test_an_edition_overwritten_in_the_inbox_does_not_replace_the_one_that_serves(tick):
    drop = write_vocabulary(inbox_folder("edition") / "local")
    eigenterm.build_terms(drop, experiments="lsi")
    write_vocabulary(drop, {"C1": "heart failure"})
    assert [tick(), tick()] == [False, True]
    old, new = eigenterm.status()
    assert (old.name, old.current, new.family, new.experiment) == ("local", True, "local", "lsi")
    assert "1 concepts, against 20" in new.problem


def test_a_failing_sensor_shows_in_status_until_it_works_again(tick, home):
    write_settings(home, "inbox_quiet_seconds: soon")
    with pytest.raises(dg.Failure):
        tick()
    assert "inbox_quiet_seconds" in problem_of("inbox")
    write_settings(home, "")
    assert not tick() and not eigenterm.status()


def test_the_schedules_do_nothing_until_the_user_follows_something(home):
    assert all(isinstance(schedule(), dg.SkipReason) for schedule in (follow_umls, follow_maude))
    write_settings(home, "follow: {umls: true, maude: {pumps: [FRN]}}")
    assert all(isinstance(schedule(), dg.RunRequest) for schedule in (follow_umls, follow_maude))


@pytest.mark.filterwarnings("ignore:Parameter `include_sources`")  # which Dagster itself passes
def test_a_collection_is_rebuilt_when_its_edition_is_curated(tmp_path, without_dagster, monkeypatch):
    (tmp_path / "default.yaml").write_text("hybrid: {background: {vocabularies: [], word_lists: false}}")
    eigenterm.build_terms(write_vocabulary(tmp_path / "organs"), experiments=tmp_path / "default.yaml")
    (tmp_path / "reports.csv").write_text("id,text\n1,weak ticker after implant\n2,keypad stuck\n")
    eigenterm.build_reports(tmp_path / "reports.csv", collection="c", edition="organs", experiments="tf")
    with open_instance() as instance:
        leftovers(dg.build_sensor_context(instance))
        before = dg.evaluate_automation_conditions(definitions(), instance)
        assert before.total_requested == 0
        eigenterm.load_curator("organs").decide("alias", "weak ticker", "C1")
        after = dg.evaluate_automation_conditions(definitions(), instance, cursor=before.cursor)
        for asset in ("report_concepts", "report_evaluation", "published_collection"):
            assert after.get_requested_partitions(dg.AssetKey(asset)) == {"c|tf"}
        assert "curated" in eigenterm.status()[-1].stale

        rename_collection("c", "d")
        leftovers(dg.build_sensor_context(instance))
        assert instance.get_dynamic_partitions("collections") == ["d"]

    monkeypatch.setenv("EIGENTERM_ANNOTATE_UP_TO", "10")
    forget("edition", "organs")
    (rebuilt,) = eigenterm.build_reports(collection="d")
    assert rebuilt.has(HarmVocabulary) and not eigenterm.status()[-1].stale
