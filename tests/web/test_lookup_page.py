"""The Look up page, in Chromium."""

from playwright.sync_api import expect

from eigenterm.store import curation
from eigenterm.terms.curation import load_curator
from eigenterm.terms.linking.linker import load_linker
from tests.web.browsing import csv_rows, downloaded, type_and_wait
from tests.web.examples import SCRIPT


def test_looking_up_as_you_type(page):
    page.goto("/lookup")
    expect(page.get_by_label("Phrase")).to_be_focused()
    type_and_wait(page, "heart attack")
    expect(page.locator(".verdict .badge")).to_have_text("matched")
    concept = page.get_by_role("region", name="Concept")
    expect(concept.get_by_role("heading")).to_have_text("myocardial infarction")
    concept.get_by_role("button", name="heart disease").click()
    expect(concept.get_by_role("button")).to_have_text(["myocardial infarction", "heart failure"])

    page.get_by_label("Phrase").fill("cold")
    expect(page.locator(".verdict .badge")).to_have_text("ambiguous")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(concept.get_by_role("heading")).to_have_text(load_linker().link("cold")[0].matches[1].name)

    page.get_by_label("Phrase").fill(f"markup syndrome {SCRIPT}")
    expect(concept.get_by_role("heading")).to_have_text(f"markup syndrome {SCRIPT}")
    page.get_by_label("Phrase").fill("a" * 4001)
    expect(page.get_by_role("alert")).to_contain_text("4000 characters")
    expect(concept).to_have_count(0)


def test_accepting_a_negated_phrase_keeps_it_negated(page):
    page.goto("/lookup")
    page.get_by_label("Phrase").fill("no evidence of pnumonia")
    expect(page.locator(".verdict .negated")).to_be_visible()
    page.get_by_role("button", name="Accept").first.click()
    expect(page.get_by_text("by a curator's decision")).to_be_visible()
    (result,) = load_linker().link("no evidence of pnumonia")
    assert (result.best.concept_id, result.best.source, result.negated) == ("C8", "curator", True)
    page.get_by_role("status").get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("by a curator's decision")).to_have_count(0)


def test_annotating_pasted_text(page):
    text = f"😀 {SCRIPT}\nRenal failure, but no pneumonia."
    page.goto("/lookup?tab=text")
    page.get_by_label("Text", exact=True).fill(text)
    expect(page.locator(".narrative .mention")).to_have_text(["Renal failure", "pneumonia"])
    expect(page.locator(".narrative .negated")).to_have_text("pneumonia")
    assert page.locator(".narrative").text_content() == text
    page.locator(".mention").first.click()
    expect(page.get_by_role("region", name="Concept").get_by_role("heading")).to_have_text("kidney failure")


def test_withdrawing_a_mistake_brings_back_the_correction(page):
    page.goto("/lookup")
    page.get_by_label("Phrase").fill("zorblimab")
    for search, name in (("c10", "skin abscess"), ("kidney failure", "kidney failure")):
        page.get_by_role("button", name="Correct it").click()
        type_and_wait(page, search)
        page.get_by_role("dialog").get_by_role("button", name=name).click()
        expect(page.locator("#phrase-results .name").first).to_have_text(name)
    expect(page.get_by_role("status")).to_contain_text("replaces the decision")
    page.get_by_role("status").get_by_role("button", name="Withdraw").dblclick(delay=100)
    expect(page.locator("#phrase-results .name").first).to_have_text("skin abscess")
    assert load_curator().withdraw("zorblimab") == 1


def test_decisions_are_paged_searched_and_withdrawn_one_at_a_time(page, tmp_path):
    (file := tmp_path / "many.csv").write_text(
        "phrase,concept_id\n" + "".join(f"ward {n},C8\n" for n in range(250))
    )
    load_curator().import_table(file)
    page.goto("/lookup?tab=decisions")
    for first in (149, 49):
        page.get_by_role("button", name="Older").click()
        expect(page.get_by_role("row").nth(1)).to_contain_text(f"ward {first}")
    page.get_by_label("Find decisions").fill("ward 249")
    expect(page.get_by_role("row")).to_have_count(2)
    page.get_by_label("Find decisions").fill("ward")
    expect(page.get_by_role("heading", name="250 decisions")).to_be_visible()
    page.get_by_role("button", name="Withdraw").first.dblclick(delay=150)
    expect(page.get_by_role("heading", name="249 decisions")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("heading", name="250 decisions")).to_be_visible()
    assert len(csv_rows(downloaded(page, "Download .csv"))) == 250
    for n in range(250):
        curation.withdraw("clinic", f"ward {n}")


def test_a_pasted_note_can_be_corrected_and_outlasts_going_back(page):
    page.set_viewport_size({"width": 360, "height": 640})
    note = "Has pneumonia and hypotension. " + "Nothing else. " * 40
    page.goto("/lookup?tab=text")
    page.get_by_label("Text", exact=True).fill(note)
    page.locator(".mention").first.click()
    expect(page.get_by_role("region", name="Concept")).to_be_in_viewport()
    assert page.evaluate("scrollY") == 0
    page.get_by_role("region", name="Concept").get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Veto").first.click()
    expect(page.locator(".mention")).to_have_text(["hypotension"])
    page.get_by_role("link", name="Overview").click()
    page.go_back()
    expect(page.locator(".mention")).to_have_text(["hypotension"])
    expect(page.get_by_label("Text", exact=True)).to_have_value(note)
    assert load_curator().withdraw("pneumonia") == 1


def test_a_missing_field_is_named_in_plain_words(client):
    assert "“Concept id” is empty" in client.post("/lookup/decide", data={"action": "alias"}).text
