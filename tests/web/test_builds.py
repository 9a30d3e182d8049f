"""Uploads, and serving while they are built."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import numpy as np

from benchmarks.support.workbench import connect, follow_job, label_and_link
from eigenterm.core.home import home as eigenterm_home
from eigenterm.reports.screening.opening import load_collection
from eigenterm.store.catalog import open_edition
from eigenterm.web.jobs import Job, Jobs
from eigenterm.web.routes.builds import _collection_for
from tests.support import wait_for

CLIENTS = 20


def test_twenty_clients_lose_nothing_during_a_rebuild(address, pumps):
    features = load_collection("pumps").features
    ids = features.ids.take(np.unique(features.groups, return_index=True)[1]).to_pylist()
    chosen = {"collection": "pumps", "question": "crowd"}
    files = {"files": ("../../late.csv", "report_id,description\nlate,The pump fell down the stairs.\n")}
    with connect(address) as client, ThreadPoolExecutor(1) as follower:
        assert client.get("/screen?collection=pumps&report=late").status_code == 400
        rebuild = follower.submit(follow_job, client, client.post("/collections", data=chosen, files=files))
        crowd = label_and_link(
            address, chosen, [ids[n::CLIENTS] for n in range(CLIENTS)], rebuild.done, pause=2
        )
        assert "is ready" in rebuild.result()
        assert "Report late" in client.get("/screen?collection=pumps&report=late").text
    after = load_collection("pumps")
    assert crowd.errors == []
    assert len(crowd.acknowledged) >= 2 * CLIENTS
    assert crowd.acknowledged.items() <= after.labels("crowd").items()
    assert len(after) == len(features) + 1


def test_a_file_that_cannot_be_built_says_why_and_is_not_kept(client, home):
    files = {"files": ("prices.csv", "colour,price\nred,1\nblue,2\n")}
    started = client.post("/collections", data={"collection": "prices"}, files=files)
    page = follow_job(client, started)
    assert "was not built" in page
    assert "“Id column”" in page
    assert list((home / "uploads").rglob("prices.csv")) == []
    assert "upload-" not in page

    client.post(re.search(r"/jobs/\d+/dismiss", page)[0])
    assert "prices" not in client.get("/").text


def test_next_months_file_finds_its_collection_or_asks(client, pumps):
    response = client.post("/collections", files={"files": ("february.csv", "id,text\n1,a\n")})
    assert (response.status_code, "pumps to add to it" in response.text) == (400, True)
    assert _collection_for("PUMPS", "february.csv") == _collection_for("", "Pumps.csv") == "pumps"


def test_a_job_outlasts_a_restart_and_a_double_click_starts_one(tmp_path, monkeypatch):
    monkeypatch.setenv("EIGENTERM_HOME", str(tmp_path))
    stopped = Jobs()
    monkeypatch.setattr(stopped, "_run", lambda job: None)
    job = stopped.start(Job("The version", ["--version"], "/"))
    assert stopped.start(Job("The version", ["--version"], "/")) is job

    restarted = Jobs()
    restarted.resume()
    wait_for(lambda: restarted.all[job.number].is_over, "the job")
    assert [(job.state, job.lines) for job in restarted.shown()] == [("done", [version("eigenterm")])]


def test_an_edition_is_rebuilt_from_its_recipe(client):
    shutil.rmtree(eigenterm_home() / "hashes", ignore_errors=True)  # or the build might have nothing to do
    before = open_edition("second").built_at
    assert "is ready" in follow_job(client, client.post("/rebuild/edition/second"))
    assert open_edition("second").built_at > before


def test_a_collections_name_cannot_be_a_path(client, home):
    response = client.post(
        "/collections", data={"collection": "../escape"}, files={"files": ("a.csv", "text\na\n")}
    )
    assert (response.status_code, "cannot name a collection" in response.text) == (400, True)
    assert not (home / "escape").exists()
