"""The JSON API, against the command line."""

import pytest

from eigenterm.reports.screening.opening import load_collection
from tests.support import jsonl
from tests.web.examples import SQL

pytestmark = pytest.mark.usefixtures("pumps")


def call(client, verb, **body):
    return client.post(f"/api/{verb}", json=body).raise_for_status().json()


def test_link_answers_as_the_command_does(client):
    phrases = ["heart attack", "", "no pneumonia", "renal and cardiac failure", "xyzzy", SQL]
    results = call(client, "link", phrases=phrases, top=3)
    assert results == jsonl("link", *phrases, "--top", 3)
    assert results[0]["matches"][0]["concept_id"] == "C2"


def test_annotate_gives_offsets_into_each_text(client):
    text = "😀 Heart attack. No pneumonia."
    found, blank = call(client, "annotate", texts=[text, None])
    mentions = [(text[m["start"] : m["end"]], m["concept_id"], m["negated"]) for m in found["mentions"]]
    assert mentions == [("Heart attack", "C2", False), ("pneumonia", "C8", True)]
    assert blank["mentions"] == []


def test_rank_answers_as_the_command_does(client):
    assert call(client, "rank", collection="pumps", top=7) == jsonl(
        "rank", "--collection", "pumps", "--top", 7
    )


def test_given_labels_rank_alone_and_are_not_stored(client):
    before = load_collection("pumps").labels()
    ranked = call(client, "rank", collection="pumps", labels={"lot-1": True, "markup": 0}, top=1)
    assert [row["report_id"] for row in ranked] == ["lot-2"]
    assert load_collection("pumps").labels() == before


def test_next_label_and_undo(client):
    chosen = {"collection": "pumps", "question": SQL}
    card = call(client, "next", **chosen, where="zebra")["card"]
    decision = call(client, "label", **chosen, report_id=card["report_id"], label="yes", how=card["how"])
    assert (decision["label"], decision["reports"]) == ("interesting", 2)
    assert load_collection("pumps").labels(SQL) == {"lot-1": "interesting", "lot-2": "interesting"}
    after = call(client, "next", **chosen, where="zebra")
    assert (after["card"], after["progress"]["found"]) == (None, 1)
    assert call(client, "undo", **chosen, decision=decision["id"])["undone_at"]
    assert load_collection("pumps").labels(SQL) == {}


@pytest.mark.parametrize(
    ("verb", "body", "status", "cause"),
    [
        ("link", {"phrase": "cold"}, 422, "phrases"),
        ("link", {"phrases": ["a" * 4001]}, 422, "4000 characters"),
        ("link", {"phrases": ["a"] * 10_001}, 422, "10000 items"),
        ("link", {"phrases": ["a"], "contexts": []}, 400, "1 phrases but 0 contexts"),
        ("link", {"phrases": ["a"], "edition": "../first"}, 400, "cannot name an edition"),
        ("rank", {"collection": "none"}, 400, "no collection named none"),
        ("rank", {"collection": "pumps", "question": "unasked"}, 400, "no labels yet"),
        ("label", {"collection": "pumps", "report_id": "0", "label": "yes"}, 400, "no report with that id"),
        ("label", {"collection": "pumps", "report_id": "markup", "label": "blue"}, 400, "A label is"),
    ],
)
def test_a_bad_request_gets_its_cause(client, verb, body, status, cause):
    response = client.post(f"/api/{verb}", json=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


@pytest.mark.parametrize("body", [b"{", b'{"phrases": ["\\ud800"]}', b"\xff", b"[" * 100_000])
def test_broken_json_is_the_callers_fault(client, body):
    response = client.post("/api/link", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code in (400, 422)


def test_the_openapi_document_describes_what_link_returns(client):
    document = client.get("/openapi.json").json()
    assert set(document["paths"]) >= {
        f"/api/{verb}" for verb in ("link", "annotate", "rank", "next", "label", "undo")
    }
    schemas = document["components"]["schemas"]
    (result,) = call(client, "link", phrases=["heart attack"])
    for name, value in (("LinkResult", result), ("Match", result["matches"][0])):
        assert set(schemas[name]["required"]) <= set(value) <= set(schemas[name]["properties"])
