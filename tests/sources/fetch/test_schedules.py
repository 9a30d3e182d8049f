"""Each schedule's job, from its tick to a drop in the inbox."""

import dagster as dg

from eigenterm.builds.inbox import inbox_folder
from eigenterm.pipelines.schedules import follow_maude, follow_umls
from tests.sources.fetch.stand_ins import KEY, RELEASE, keys, record, serve_reports, serve_uts


def follow(home, what):
    (home / "conf").mkdir(parents=True)
    (home / "conf" / "settings.yaml").write_text(f"follow: {what}")


def tick(schedule):
    assert isinstance(schedule(), dg.RunRequest)
    return schedule.job.execute_in_process(raise_on_error=False)


def test_a_new_umls_release_reaches_the_inbox_once_and_its_key_no_log(home, services, monkeypatch, capfd):
    follow(home, "{umls: true}")
    serve_uts(services)
    monkeypatch.setenv("UMLS_API_KEY", "wrong-key-456")
    refused = tick(follow_umls)
    assert not refused.success and "refused the key" in str(refused.all_events)

    monkeypatch.setenv("UMLS_API_KEY", KEY)
    assert tick(follow_umls).success and tick(follow_umls).success
    (archive,) = (inbox_folder("edition") / "umls").iterdir()
    assert archive.read_bytes() == RELEASE
    assert [request.path for request in services.requests].count("/stored/2026AB") == 1
    logged = str(refused.all_events) + str(capfd.readouterr())
    assert KEY not in logged and "wrong-key-456" not in logged


def test_a_collection_that_cannot_be_fetched_is_named_and_holds_back_no_other(home, services):
    follow(home, "{maude: {broken: [TOOLONG], pumps: [FRN]}}")
    serve_reports(services, [record(1), record(2)])
    result = tick(follow_maude)
    assert not result.success
    (failure,) = result.get_step_failure_events()
    assert "broken: 'TOOLONG' is not a product code" in failure.event_specific_data.error.message
    assert [keys(file) for file in (inbox_folder("collection") / "pumps").iterdir()] == [[1, 2]]
