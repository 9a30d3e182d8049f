"""The Screen page, in Chromium."""

import pytest
from playwright.sync_api import expect

from eigenterm.reports.screening.opening import load_collection
from tests.web.browsing import csv_rows, downloaded, upload
from tests.web.examples import ODD_REPORTS

pytestmark = pytest.mark.usefixtures("pumps")


def press(page, key, status):
    """Answer the card that is shown, and return its id."""
    expect(page.locator(".htmx-request")).to_have_count(0)
    report_id = page.locator(".card").get_attribute("data-report")
    page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text(f"Saved: report {report_id} is {status}.")
    return report_id


def test_screening_from_a_sentence_by_keyboard(page):
    page.goto("/screen?collection=pumps")
    page.get_by_label("Question").fill("air")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is labelled yet")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("you see air bubbles in line")  # y, u, s and n are text here
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("The sentence is saved.")
    expect(page.locator(".description mark.for").first).to_be_visible()
    expect(page.locator(".description")).to_contain_text("AIR")

    first = press(page, "y", "interesting")
    second = press(page, "n", "uninteresting")
    third = press(page, "s", "unsure")
    screening = load_collection("pumps").screen("air")
    assert [screening.labels()[id] for id in (first, second, third)] == [
        "interesting",
        "uninteresting",
        "unsure",
    ]
    expect(page.get_by_role("img", name="1 interesting in 3 read")).to_be_visible()
    expect(page.locator(".stopping")).to_have_text(screening.progress().stopping.message)

    screening.label("markup", "interesting")  # a colleague's, which this tab's undo must leave alone
    for report_id in (third, second):
        page.keyboard.press("u")
        expect(page.locator(".card")).to_have_attribute("data-report", report_id)
    assert {made.report_id for made in screening.history() if not made.undone_at} == {first, "markup"}

    page.get_by_role("link", name="History and export").click()
    expect(page.locator("tr.undone")).to_have_count(2)
    rows = csv_rows(downloaded(page, "Download .csv"))
    assert {row["report_id"]: row["label"] for row in rows} == screening.labels()


def test_a_held_key_or_a_double_click_labels_one_card(page):
    page.goto("/screen?collection=pumps&question=held")
    page.keyboard.down("n")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    for _ in range(3):
        page.keyboard.down("n")
    page.keyboard.up("n")
    press(page, "y", "interesting")
    page.get_by_role("button", name="Unsure").dblclick(delay=150)
    expect(page.get_by_role("status")).to_contain_text("is unsure")
    press(page, "y", "interesting")
    assert len(load_collection("pumps").screen("held").history()) == 4


def test_filters_and_duplicates(page):
    page.goto("/screen?collection=pumps&question=filters")
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Only reports that match").fill('concept:"low blood pressure" showed script')
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_have_attribute("data-report", "markup")

    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Only reports that match").fill("zebra")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_contain_text("Your label also goes to 1 near-duplicate")
    press(page, "y", "interesting")
    expect(page.get_by_text("No unread report passes the filters.")).to_be_visible()
    assert load_collection("pumps").labels("filters") == {"lot-1": "interesting", "lot-2": "interesting"}

    page.get_by_role("link", name="Language models").click()  # which follows the question
    page.locator("[name=a]").fill("label:interesting")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="a zebra clamp", exact=True)).to_be_visible()


def test_a_narrative_stays_text_with_its_concepts_marked(page):
    page.goto("/screen?collection=pumps&report=markup")
    assert page.locator(".description").text_content() == ODD_REPORTS["markup"]
    expect(page.locator(".description .mention")).to_have_text(["hypotension", "pneumonia"])
    expect(page.locator(".description .mention.negated")).to_have_text("pneumonia")


def test_labels_are_imported_and_taken_back(page, tmp_path):
    page.goto("/screen/history?collection=pumps&question=imported")
    (tmp_path / "large.csv").write_bytes(bytes(16_000_001))
    page.locator("[type=file]").set_input_files(tmp_path / "large.csv")
    assert "16 MB" in page.locator("[type=file]").evaluate("field => field.validationMessage")
    upload(page, "A table of report_id and label", "labels.csv", "report_id,label\n=1+1,yes\nmarkup,no\n")
    page.get_by_role("button", name="Import labels").click()
    expect(page.get_by_text("An import of 2 labels")).to_be_visible()
    assert [row["report_id"] for row in csv_rows(downloaded(page, "Download .csv"))] == ["'=1+1", "markup"]
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("tr.undone")).to_have_count(1)
    assert load_collection("pumps").labels("imported") == {}
