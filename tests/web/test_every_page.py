"""What holds for every page, in Chromium."""

import pytest

from tests.web.browsing import answered

pytestmark = pytest.mark.usefixtures("pumps")


def test_no_page_scrolls_sideways(page):
    pages = [
        "/",
        "/results/edition/second/default",
        "/screen?report=markup",
        "/screen/history?collection=pumps",
    ]
    for path in [*pages, "/reports", "/models", "/mapping"]:
        page.goto(path)
        answered(page)
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 740})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
