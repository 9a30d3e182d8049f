"""The Mapping page, in Chromium."""

import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import eigenterm
from benchmarks.support.workbench import SIGNED_IN
from tests.terms.linking.editions import NO_BACKGROUND, write_umls
from tests.terms.mapping.lists import listed
from tests.web.browsing import csv_rows, upload
from tests.web.examples import SCRIPT

LIST = f"""code,diagnosis,count,ward
a,pneumonia,900,=1+1
b,no asthma,800,"{SCRIPT}"
c,blorpy zwunk,700,
d,n/a,600,
e,very blorpy zwunk,500,
f,herpes zoster,400,
g,asthma,300,
"""
MONDO = {"MONDO:0005249": "pneumonia", "MONDO:0004979": "asthma", "MONDO:0005609": "herpes zoster"}
MONDO |= {"MONDO:0005098": "stroke disorder"}


def write_mondo(folder):
    terms = "".join(f"\n[Term]\nid: {id}\nname: {name}\n" for id, name in MONDO.items())
    (folder / "mondo.obo").write_text(f"format-version: 1.2\nontology: mondo\n{terms}")
    return folder / "mondo.obo"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#project")).to_have_attribute("aria-busy", "false")


def open_as(page, address, reviewer):
    page.goto(address)
    page.get_by_label("Reviewer").fill(reviewer)
    press(page, "Enter")


@contextmanager
def another_tab(browser):
    with browser.new_context(extra_http_headers=SIGNED_IN) as context:
        yield context.new_page()


def export(page, format):
    page.get_by_role("button", name="Export").click()
    page.get_by_label("Format").select_option(format)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return download.value.path().read_bytes()


@pytest.mark.parametrize(
    ("write", "ids", "system"),
    [
        (write_umls, ["C20", "C12", "C16", "C17"], "http://www.nlm.nih.gov/research/umls"),
        (
            write_mondo,
            [f"MONDO:000{n}" for n in (5249, 4979, 5098, 5609)],
            "http://purl.obolibrary.org/obo/mondo.owl",
        ),
    ],
    ids=["umls", "mondo"],
)
def test_two_reviewers_take_a_list_from_upload_to_export(
    page, browser, own_workbench, tmp_path, monkeypatch, without_dagster, write, ids, system
):
    pneumonia, asthma, stroke, zoster = ids
    monkeypatch.setenv("EIGENTERM_HOME", str(home := tmp_path / "home"))
    (quick := tmp_path / "quick.yaml").write_text(json.dumps({"extends": "default", "hybrid": NO_BACKGROUND}))
    (source := tmp_path / "source").mkdir()
    eigenterm.build_terms(write(source), experiments=[quick])

    with own_workbench(home) as address:
        page.goto(f"{address}/mapping")
        upload(page, "File", "ward.csv", LIST)
        page.get_by_role("button", name="Upload and start").click()
        page.wait_for_url("**/mapping/ward")
        open_as(page, page.url, "A")
        page.keyboard.type("aasstroke")  # the letters of a search are never keys, however fast they come
        press(page, "Enter", "r", "a")
        expect(page.get_by_role("row").filter(has_text="very blorpy")).to_contain_text(stroke)
        press(page, "n")
        expect(page.locator("#progress")).to_contain_text("4 of 7 rows")
        expect(page.locator("#progress")).to_contain_text("71% by frequency")

    with own_workbench(home) as address, another_tab(browser) as other:
        open_as(page, f"{address}/mapping/ward", "A")
        open_as(other, page.url, "B")
        other.keyboard.type("fask A")
        press(other, "Enter")
        expect(other.get_by_label("Comment")).to_have_value("")
        press(page, "n")
        expect(page.get_by_role("alert")).to_contain_text("flagged by B")
        expect(page.get_by_label("Comment")).to_have_value("ask A")
        press(page, "a")
        press(page, "Shift+X", "Shift+A")
        expect(page.locator("#progress")).to_contain_text("7 of 7 rows")
        press(page, "u")
        press(other, "a")
        rows = csv_rows(export(page, "csv"))
        concept_map = json.loads(export(page, "conceptmap"))

    assert [(row["concept_id"], row["state"], row["reviewer"]) for row in rows] == [
        (pneumonia, "approved", "A"),
        (asthma, "approved", "A"),
        (stroke, "approved", "A"),
        ("", "no_concept", "A"),
        (stroke, "approved", "A"),
        (zoster, "approved", "B"),
        ("", "unreviewed", ""),
    ]
    assert (rows[0]["ward"], rows[1]["ward"], rows[1]["negated"], rows[2]["relation"]) == (
        "'=1+1",
        SCRIPT,
        "true",
        "broader",
    )
    assert concept_map["group"][0]["target"] == system


def test_candidates_relatives_and_filters_by_keyboard(page, tmp_path):
    (file := tmp_path / "keys.txt").write_text(
        "heart attack\n" * 2 + "".join(f"cold {n}\n" for n in range(60))
    )
    project = eigenterm.new_project("keys", file)
    open_as(page, "/mapping/keys", "A")
    expect(page.get_by_role("region", name="Concept", exact=True)).to_contain_text("heart disease")
    press(page, "[", "1", "]", "Shift+2", "h", "p", "a")
    first, second = listed(project)[:2]
    assert first["targets"] == second["targets"]
    assert [(each["concept_id"], each["assertions"]) for each in first["targets"]] == [
        ("C1", []),
        ("C3", ["historical"]),
    ]

    page.keyboard.down("n")
    for _ in range(3):
        page.keyboard.down("n")
    page.keyboard.up("n")
    press(page, "PageDown")
    expect(page.locator("#pager")).to_contain_text("48–59 of 59")
    page.keyboard.type("/cold 62")
    expect(page.locator("#rows .phrase")).to_have_text(["cold 59"])

    page.set_viewport_size({"width": 360, "height": 740})
    page.locator("#rows .phrase").click()
    expect(page.get_by_role("button", name="No concept")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_api_takes_a_list_to_a_file(client):
    def call(verb, **body):
        return client.post(f"/api/map/{verb}", json={"project": "api", **body})

    rows = [
        {"code": 7, "phrase": "cold", "frequency": 2},
        {"code": "x", "phrase": "pneumonia", "frequency": 9},
    ]
    assert call("new", rows=rows).json()["unreviewed"] == 2
    first = call("list", limit=1).json()
    assert (first["rows"], first["total"]) == (listed(eigenterm.load_project("api"))[1:], 2)
    step = call("decide", code=7, concept_ids=["C6"], revision=0, reviewer="A").json()["step"]
    assert call("decide", code=7, none=True, revision=0, reviewer="B").status_code == 409
    assert call("approve").json()["rows"] == 1
    assert call("undo", step=step).json()["rows"] == 1
    assert call("update", content="code,phrase\ny,heart attack\n").json()["added"] == 1
    assert [row["concept_id"] for row in csv_rows(call("export").content)] == ["", "", "C8"]
    assert [line["action"] for line in call("history", code=7).json()] == ["decide", "undo"]


def test_the_overview_shows_what_another_edition_flagged(page, tmp_path):
    (file := tmp_path / "moved.txt").write_text("lung cancer\npneumonia\n")
    project = eigenterm.new_project("moved", file, "second")
    project.approve_matched()
    project.update("first")
    page.goto("/")
    panel = (
        page.get_by_role("region", name="Mapping projects").get_by_role("article").filter(has_text="moved")
    )
    expect(panel).to_contain_text("1 kept, 0 carried to a merged concept, 1 flagged")
    panel.get_by_role("link", name="1 flagged").click()
    expect(page.get_by_label("Comment")).to_have_value("C9 lung cancer is not in first.")
    project.remove()
