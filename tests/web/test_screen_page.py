"""The Screen page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from eigenterm.reports.screening.opening import load_collection
from tests.support import wait_for
from tests.web.browsing import csv_rows, upload
from tests.web.examples import ODD_REPORTS

pytestmark = pytest.mark.usefixtures("pumps")


def settled(page):
    expect(page.locator("#screen")).to_have_attribute("aria-busy", "false")


def press(page, key, status):
    """Answer the card that is shown, and return its id."""
    settled(page)
    report_id = page.locator(".card").get_attribute("data-report")
    page.keyboard.press(key)
    expect(page.locator(".outcome")).to_have_text(f"Saved: report {report_id} is {status}.")
    return report_id


def labels_file(page):
    with page.expect_download() as download:
        page.get_by_role("region", name="Labels").get_by_role("link", name="Download .csv").click()
    return csv_rows(download.value.path().read_bytes())


def test_screening_from_a_sentence_by_keyboard(page):
    page.goto("/screen?collection=pumps")
    page.get_by_label("Question").fill("air")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is labelled yet")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("you see air bubbles in line")  # y, u, s and n are text here
    page.keyboard.press("Enter")
    expect(page.locator(".outcome")).to_have_text("The sentence is saved.")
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
    expect(page.locator("li.undone")).to_have_count(2)
    rows = labels_file(page)
    assert {row["report_id"]: row["label"] for row in rows} == screening.labels()


def test_a_held_key_or_a_double_click_labels_one_card(page):
    page.goto("/screen?collection=pumps&question=held")
    page.keyboard.down("n")
    expect(page.locator(".outcome")).to_contain_text("Saved")
    for _ in range(3):
        page.keyboard.down("n")
    page.keyboard.up("n")
    press(page, "y", "interesting")
    page.get_by_role("button", name="Unsure").dblclick(delay=150)
    expect(page.locator(".outcome")).to_contain_text("is unsure")
    expect(page.locator("#alerts")).to_contain_text("labelled nothing")
    press(page, "y", "interesting")
    assert len(load_collection("pumps").screen("held").history()) == 4


def test_filters_and_duplicates(page):
    page.goto("/screen?collection=pumps&question=filters")
    page.get_by_label("Only reports that match").fill('concept:"low blood pressure" showed script')
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_have_attribute("data-report", "markup")

    page.get_by_label("Only reports that match").fill("zebra")
    page.keyboard.press("Enter")
    expect(page.locator(".matches")).to_contain_text("matches 2 reports, with 1 card left")
    expect(page.locator(".card")).to_contain_text(re.compile("Other words and numbers: (11111|22222)"))
    expect(page.locator(".card")).to_contain_text("Your label also goes to 1 near-duplicate")
    press(page, "y", "interesting")
    expect(page.get_by_text("Every report that matches the filter has been read.")).to_be_visible()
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
    upload(
        page,
        "A table of report_id, with label, tags or note",
        "labels.csv",
        "report_id,label\n=1+1,yes\nmarkup,no\nnobody,no\n",
    )
    page.get_by_role("button", name="Import labels").click()
    expect(page.locator("#alerts")).to_contain_text("Stored 2 new or changed labels. 1 of the ids are not")
    expect(page.locator(".decisions")).to_contain_text("An import of")
    assert [row["report_id"] for row in labels_file(page)] == ["'=1+1", "markup"]
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("li.undone")).to_have_count(1)
    assert load_collection("pumps").labels("imported") == {}


def test_no_key_or_click_is_lost_while_a_label_is_being_saved(page):
    page.goto("/screen?collection=pumps&question=quick")
    first, held = page.locator(".card").get_attribute("data-report"), []
    page.route("**/screen/label", lambda route: held.append(route), times=1)
    page.get_by_label("Only reports that match").fill("zebra")  # and no Enter
    page.get_by_role("button", name="Interesting Y", exact=True).click()
    page.keyboard.press("n")
    expect(page.locator("#alerts")).to_contain_text("before the next card was on screen")
    page.keyboard.press("u")
    wait_for(lambda: page.evaluate("0") or held, "the label's request")  # which any call lets in
    held[0].continue_()
    expect(page.locator(".outcome")).to_have_text(f"Undone: report {first} was interesting.")
    assert len(load_collection("pumps").screen("quick").history()) == 1

    page.get_by_label("Next by").focus()
    page.get_by_label("Next by").select_option("uncertainty")
    press(page, "n", "uninteresting")
    expect(page.get_by_label("Next by")).to_have_value("uncertainty")


def test_the_queue_and_undo_outlast_history_and_a_reload(page):
    page.goto("/screen?collection=pumps&question=kept&report=markup")
    assert "report=" not in page.url
    page.get_by_label("Next by").select_option("nearest")
    page.get_by_label("Only reports that match").fill("pump")
    page.keyboard.press("Enter")
    first = press(page, "y", "interesting")
    page.get_by_role("link", name="History and export").click()
    page.get_by_role("link", name="Read", exact=True).click()
    expect(page.locator(".matches")).to_be_visible()
    page.reload()
    expect(page.locator(".matches")).to_be_visible()
    expect(page.get_by_label("Next by")).to_have_value("nearest")
    page.get_by_text("How to write a query").click()
    page.keyboard.press("Escape")
    expect(page.locator(".query-help table")).to_be_hidden()
    page.keyboard.press("u")
    expect(page.locator(".card")).to_have_attribute("data-report", first)


def test_a_colleague_can_erase_no_find(page):
    colleague = load_collection("pumps").screen("shared", "A")
    in_hand = colleague.next_card()
    page.goto("/screen?collection=pumps&question=shared")
    shown = page.locator(".card").get_attribute("data-report")
    assert shown != in_hand.report_id
    colleague.label(shown, "yes", duplicates=False)
    colleague.start_from("air in line")
    page.get_by_label("Reviewer").fill("B")
    page.get_by_role("button", name="Unsure").click()
    expect(page.get_by_role("alert")).to_contain_text("It stays interesting until that is settled")
    expect(page.get_by_label("What you are looking for")).to_have_value("air in line")

    page.get_by_role("link", name="Settle").click()
    expect(page.locator(".decisions .badge")).to_have_text(["A: interesting", "B: unsure"])
    page.get_by_role("button", name="Uninteresting").click()
    expect(page.get_by_role("heading", name="differ on 0 reports")).to_be_visible()
    page.get_by_role("link", name="History and export").click()
    page.get_by_label("Given by").select_option("A")
    expect(page.locator(".decisions li")).to_have_count(1)
    expect(page.locator(".decisions li.replaced .excerpt")).not_to_be_empty()


def test_tags_notes_and_marked_words(page):
    page.goto("/screen?collection=pumps&question=sorted&report=lot-1")
    page.locator(".description").click(position={"x": 40, "y": 12})
    page.locator("#word-menu").get_by_role("button", name="For").click()
    expect(page.get_by_role("button", name="Unmark zebra")).to_be_visible()
    page.keyboard.press("o")
    page.keyboard.press("t")
    page.keyboard.type("Clamp")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Clamp")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Your note").fill("Ask for the part.")
    page.get_by_role("button", name="Interesting Y", exact=True).click(delay=200)
    expect(page.locator(".card")).to_have_attribute("data-report", "lot-2")
    page.keyboard.press("1")
    press(page, "n", "uninteresting")

    page.get_by_role("link", name="History and export").click()
    rows = [[row[name] for name in ("report_id", "label", "tags", "note")] for row in labels_file(page)]
    assert rows == [
        ["lot-1", "interesting", "Clamp", "Ask for the part."],
        ["lot-2", "uninteresting", "Clamp", ""],
    ]
    page.get_by_label("Search").fill("note:part")
    page.keyboard.press("Enter")
    expect(page.locator(".decisions li")).to_have_count(1)


def test_a_sample_ends_in_an_estimate_and_the_record_has_it(page, client):
    page.goto("/screen?collection=pumps&question=Ärger")
    page.get_by_role("button", name="Read a sample of 100").click()
    expect(page.locator(".estimate")).to_have_text("0 of the sample's 100 reports have been read.")
    screening = load_collection("pumps").screen("ärger")
    screening.import_labels(dict.fromkeys(screening.state().sample.report_ids[1:], "no"))
    press(page, "y", "interesting")
    expect(page.locator(".estimate")).to_contain_text("with 95% confidence")
    expect(page.get_by_label("Next by")).to_have_value("relevance")

    records = [
        client.get(f"/screen/record.html?collection=pumps&question={name}") for name in ("Ärger", "Örger")
    ]
    assert screening.progress().estimate.message in records[0].text
    assert len({record.headers["content-disposition"] for record in records}) == 2
