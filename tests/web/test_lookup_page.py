"""The Look up page, in Chromium."""

import io
import re
import zipfile

from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from eigenterm.terms.linking.linker import load_linker
from tests.web.browsing import csv_rows, downloaded, upload
from tests.web.examples import SCRIPT


def test_looking_up_as_you_type(page):
    page.goto("/lookup")
    expect(page.get_by_label("Phrase")).to_be_focused()
    page.keyboard.type("heart attack")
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


def test_reviewing_a_spreadsheet(page):
    page.goto("/lookup?tab=sheet")
    sheet = f'visit,finding\n=1+1,Cold\n"{SCRIPT}",heart attack\n3,Cold\n4,\n5,zorblimab\n'
    upload(page, "File", 'ward "7" é.csv', sheet)
    page.get_by_role("button", name="Upload and link").click()
    expect(page.get_by_role("alert")).to_contain_text("“Column”")
    page.get_by_label("Column", exact=True).fill("finding")
    page.get_by_role("button", name="Upload and link").click()

    row = page.get_by_role("article")
    expect(row).to_contain_text("2 rows")
    row.get_by_role("listitem").filter(has_text="cold sensation").get_by_role("button").first.press("v")
    expect(page.get_by_text("Nothing is left to review.")).to_be_visible()
    page.get_by_role("link", name="No match").click()
    page.wait_for_url(re.compile("no_match"))
    page.get_by_label("Another wording or a concept id").fill("C10")
    page.get_by_role("button", name="Use this").click()
    expect(page.get_by_role("link", name="Matched")).to_contain_text("4")

    rows = csv_rows(downloaded(page, "Download .csv"))
    assert [row["concept_id"] for row in rows] == ["C5", "C2", "C5", "", "C10"]
    assert [row["visit"] for row in rows[:2]] == ["'=1+1", SCRIPT]
    book = downloaded(page, "Download .xlsx")
    cells = (
        CalamineWorkbook.from_filelike(io.BytesIO(book))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert [row[0] for row in cells[1:3]] == ["=1+1", SCRIPT]
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(book)).read("xl/worksheets/sheet1.xml")

    page.goto("/lookup?tab=decisions")
    assert {row["action"] for row in csv_rows(downloaded(page, "Download .csv"))} >= {"alias", "veto"}
    for phrase in ("zorblimab", "Cold"):
        decision = page.get_by_role("row").filter(has_text=phrase)
        decision.get_by_role("button", name="Withdraw").click()
        expect(decision).to_have_count(0)
    assert [result.status for result in load_linker().link(["cold", "zorblimab"])] == [
        "ambiguous",
        "no_match",
    ]
