"""The Reports page, in Chromium."""

import pytest
from playwright.sync_api import expect

import eigenterm
from tests.web.browsing import answered, csv_rows
from tests.web.examples import ODD_REPORTS

pytestmark = pytest.mark.usefixtures("pumps")


def test_search_narrow_read_and_export(page):
    box = page.get_by_label("Query", exact=True)

    def search(query):
        box.fill(query)
        box.press("Enter")
        answered(page)

    def expect_count(query):
        count = len(eigenterm.search("pumps", query))
        assert count > 1
        answered(page)
        expect(page.locator("#report-results h2").first).to_contain_text(f"{count} reports")

    page.goto("/reports?collection=pumps")
    expect_count("")
    search("air OR zebra")
    expect_count("air OR zebra")
    expect(page.locator(".matches mark").first).to_have_text("AIR", ignore_case=True)
    page.get_by_role("region", name="Event type").get_by_role("button", name="Malfunction").click()
    expect_count("(air OR zebra) event:Malfunction")
    page.reload()
    expect_count("(air OR zebra) event:Malfunction")
    page.go_back()
    expect(box).to_have_value("air OR zebra")
    expect_count("air OR zebra")
    assert page.url.endswith("/reports?collection=pumps")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download .csv").click()
    rows = csv_rows(download.value.path().read_bytes())
    assert [row["description"] for row in rows] == [
        row["description"] for row in eigenterm.search("pumps", "air OR zebra")
    ]

    search("id:markup")
    page.get_by_role("button", name="Report markup").click()
    expect(page.get_by_role("dialog").locator(".prose")).to_have_text(ODD_REPORTS["markup"])
    page.keyboard.press("Escape")
    expect(page.locator("#chosen [name=report]")).to_have_value("")

    search("id:lot-1 (")
    expect(page.get_by_role("alert")).to_contain_text("at character 11")
    search("id:lot-1")
    page.get_by_role("button", name="More like this").click()
    expect(page.locator(".matches article").first).to_contain_text("Report lot-2")

    page.get_by_role("button", name="Search all reports").click()
    search("zebra")
    expect_count("zebra")
    page.get_by_role("link", name="Contrast their phrases").click()
    expect(page.locator("[name=a]")).to_have_value("zebra")
    page.go_back()
    page.get_by_role("link", name="Screen these").click()
    expect(page.locator(".card")).to_contain_text("zebra")


def test_themes_and_one_event(page):
    page.goto("/reports?collection=pumps")
    page.get_by_label("Themes").check()
    expect(page.locator(".theme")).to_have_count(len(eigenterm.find_themes(eigenterm.search("pumps"))))
    page.get_by_label("Query", exact=True).fill("zebra")
    page.get_by_label("Same event").check()
    answered(page)
    counts = page.locator("#report-results h2").first
    page.locator(".event-link").get_by_role("button", name="One event").click()
    expect(counts).to_have_text("2 reports, 1 event")
    page.get_by_role("button", name="Withdraw").click()
    expect(counts).to_have_text("2 reports, 2 events")


def test_the_counts_of_the_page_and_the_api_agree(client):
    asked = {"collection": "pumps", "query": "air"}
    answer = client.post("/api/search", json=asked | {"by": ["event"]}).json()
    assert sum(row["reports"] for row in answer["rows"]) == answer["reports"] > 0
    file = client.post("/reports/download.csv", data=asked | {"view": "counts", "by": "event"})
    assert [int(row["events"]) for row in csv_rows(file.content)] == [row["events"] for row in answer["rows"]]
    first = client.post("/api/search", json=asked | {"top": 1}).json()["rows"]
    assert [row["report_id"] for row in first] == [next(iter(eigenterm.search("pumps", "air")))["report_id"]]
