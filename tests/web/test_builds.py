"""Uploads, and serving while they are built."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.support.workbench import connect, follow_job, label_and_link
from eigenterm.reports.screening.opening import load_collection
from eigenterm.store.catalog import open_edition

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
    started = client.post("/collections", files={"files": ("prices.csv", "colour,price\nred,1\nblue,2\n")})
    page = follow_job(client, started)
    assert "was not built" in page
    assert "“Id column”" in page
    assert list((home / "uploads").rglob("prices.csv")) == []


def test_an_edition_is_rebuilt_from_its_recipe(client):
    before = open_edition("second").built_at
    assert "is ready" in follow_job(client, client.post("/rebuild/edition/second"))
    assert open_edition("second").built_at > before


def test_a_collections_name_cannot_be_a_path(client, home):
    response = client.post(
        "/collections", data={"collection": "../escape"}, files={"files": ("a.csv", "text\na\n")}
    )
    assert (response.status_code, "cannot name a collection" in response.text) == (400, True)
    assert not (home / "escape").exists()
