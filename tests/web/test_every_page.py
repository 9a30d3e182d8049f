"""What holds for every page, in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.usefixtures("pumps")


@pytest.mark.parametrize("width", [360, 1280])
def test_no_page_scrolls_sideways(page, width):
    page.set_viewport_size({"width": width, "height": 740})
    pages = [
        "/",
        "/results/edition/second/default",
        "/screen?report=markup",
        "/screen/history?collection=pumps",
    ]
    for path in [*pages, "/reports", "/models", "/mapping"]:
        page.goto(path)
        expect(page.locator(".htmx-request")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
