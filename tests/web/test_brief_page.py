"""The Brief page, in Chromium."""

import pytest
from playwright.sync_api import expect

import eigenterm
from eigenterm.api.demo_reports import write_demo_reports


@pytest.fixture
def rising(tmp_path, without_dagster):  # which needs the event loop that Playwright holds
    write_demo_reports(tmp_path, count=300, rising=6)
    eigenterm.build_reports(tmp_path / "reports", collection="rising", experiments=["tf"])
    yield
    eigenterm.remove_collection("rising")


def test_from_the_demos_rising_problem_to_screening(rising, page, client):
    page.goto("/brief?collection=rising")
    finding = page.locator(".finding").first
    expect(finding.get_by_role("heading")).to_contain_text("overheat", ignore_case=True)
    finding.get_by_role("button", name="Dismiss").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Dismissed:")).to_have_count(0)
    page.locator("select[name=device]").select_option("brand")
    page.get_by_role("button", name="Show the table").click()
    expect(page.locator("#ratios")).to_contain_text("Overheating of Device")
    finding.get_by_role("button", name="Make it a question").click()
    expect(page.locator(".description")).to_contain_text("OVERHEATED")

    answer = client.post("/api/brief", json={"collection": "rising"}).json()
    assert answer["findings"][0]["observed"] == 6
    assert "<svg" in client.get("/brief/file?collection=rising").text
