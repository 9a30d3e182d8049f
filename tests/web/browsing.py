"""What a user does on any page."""

import csv
import io
from urllib.parse import unquote_plus

from playwright.sync_api import expect


def upload(page, label, name, text):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def answered(page):
    """Wait until no request can replace what is about to be clicked."""
    expect(page.locator(".htmx-request")).to_have_count(0)


def type_and_wait(page, text):
    """Type into a field that answers as you type, and wait for the answer to the whole text."""
    with page.expect_request(lambda request: text in unquote_plus(request.post_data or "")):
        page.keyboard.type(text)
    answered(page)


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return download.value.path().read_bytes()


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
