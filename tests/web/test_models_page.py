"""The Language models page, in Chromium."""

import pytest
from playwright.sync_api import expect

from eigenterm.ngrams.settings import LmSettings
from eigenterm.reports.language_models.explorer import load_report_models
from tests.web.browsing import answered

pytestmark = pytest.mark.usefixtures("pumps")


def test_language_models(page):
    models = load_report_models("pumps")
    page.goto("/models?collection=pumps")
    listed = page.locator(".ngrams").first.get_by_role("button")
    expect(listed).to_have_text(
        models.contrast("label:interesting", "label:uninteresting")["ngram"].to_pylist()
    )

    subset = page.get_by_role("group", name="Subset A")
    subset.get_by_label("Reports that match").fill("zebra")
    page.get_by_label("Most frequent").check()
    page.get_by_label("Order").select_option("2")
    answered(page)
    page.get_by_role("button", name="blue cassette", exact=True).click()
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_text(["Report lot-1", "Report lot-2"])
    expect(page.get_by_role("dialog").locator("mark")).to_have_text(["blue cassette"] * 2)
    page.get_by_role("link", name="Report lot-1").click()
    expect(page.locator(".card")).to_be_visible()
    page.go_back()
    expect(subset.get_by_label("Reports that match")).to_have_value("zebra")
    expect(page.get_by_role("button", name="blue cassette", exact=True)).to_be_visible()

    page.get_by_label("Perplexity").check()
    expect(page.get_by_role("alert")).to_contain_text("Subset A has only one distinct description")
    subset.get_by_label("Reports that match").fill("label:interesting")
    page.get_by_label("Order").select_option("3")
    page.get_by_label("Smoothing").select_option("witten-bell")
    page.get_by_label("Held-out reports").select_option("subset")
    page.get_by_label("Hold out the").fill("label:unlabelled")
    page.keyboard.press("Enter")
    settings = LmSettings(smoothing="witten-bell", mix_unlabelled=False)
    expected = models.compare(None, "label:unlabelled", settings).perplexities["perplexity"].to_pylist()
    expect(page.locator("#model-results .score")).to_have_text([f"{value:,.1f}" for value in expected])
