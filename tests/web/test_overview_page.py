"""The Overview, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from eigenterm.store.families import find_family
from tests.web.browsing import upload

pytestmark = pytest.mark.usefixtures("pumps")


def test_overview(page):
    page.goto("/")
    expect(page.get_by_role("link", name="Dagster")).to_have_attribute("href", "http://127.0.0.1:3000")
    editions = {
        name: page.get_by_role("article").filter(has=page.get_by_role("heading", name=name))
        for name in ("first", "second")
    }
    page.on("dialog", lambda dialog: dialog.accept())
    for name in editions:
        editions[name].get_by_role("button", name="Make current").click()
        expect(editions[name].locator(".badge")).to_have_text("current")
        assert find_family("clinic").current == name
    expect(editions["second"]).to_contain_text("1 added")

    page.get_by_role("link", name="Changes since first").click()
    expect(page.get_by_role("row").last).to_contain_text("lung cancer")
    expect(page.locator("table")).to_have_css("border-collapse", "collapse")
    page.goto("/results/collection/pumps/default")
    expect(page.get_by_role("rowheader", name="auc", exact=True)).to_be_visible()
    assert page.locator(".plot").first.evaluate("plot => plot.naturalWidth") > 0


def test_an_empty_home_leads_to_a_first_collection(page, own_workbench, tmp_path):
    with own_workbench(tmp_path / "empty") as address:
        for path in ("/screen", "/models", "/lookup"):
            page.goto(address + path)
            expect(page.get_by_role("heading")).to_have_text(re.compile("no (reports|vocabulary) yet"))
        page.get_by_role("link", name="Go to the overview").click()
        expect(page.get_by_role("button", name="Build the demo")).to_be_visible()
        export = "".join(
            f"{n},The pump's {part} failed.\n" for n, part in enumerate(["door", "keypad", "motor"])
        )
        upload(page, "Files", "My export.csv", f"report_id,description\n{export}")
        page.get_by_role("button", name="Upload and build").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.locator(".job h3")).to_have_text("The collection My-export is ready")
        expect(page.locator(".log")).to_contain_text("report_vectors")
        expect(page.get_by_role("article")).to_contain_text("3 reports")
        page.get_by_role("link", name="Open it").click()
        expect(page.locator(".description")).to_contain_text("failed")

        page.goto(address)
        upload(page, "Files", "later.csv", "report_id,description\n9,The battery swelled.\n")
        page.get_by_label("Collection", exact=True).fill("my-EXPORT")
        page.get_by_role("button", name="Upload and build").click()
        expect(page.get_by_role("article")).to_contain_text("4 reports")
        page.get_by_role("link", name="Deliveries").click()
        page.get_by_role("listitem").filter(has_text="later.csv").get_by_role("button").click()
        expect(page.get_by_role("button", name="Put back")).to_be_visible()
        page.get_by_label("New name").fill("pumps")
        page.get_by_role("button", name="Rename").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("pumps")

        page.goto(address)
        expect(page.get_by_role("article")).to_contain_text("3 reports")
        (tmp_path / "empty" / "inbox" / "reports").mkdir(parents=True)
        (tmp_path / "empty" / "inbox" / "reports" / "valves.csv").write_text("id,text\n1,It leaked.\n")
        expect(page.locator("#unattended")).to_contain_text("inbox/reports/valves.csv")
        page.get_by_role("link", name="Deliveries").click()
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Remove pumps").click()
        expect(page.get_by_text("No collection yet")).to_be_visible()
