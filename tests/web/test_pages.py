"""Each page, driven in Chromium."""

import csv
import io
import re
import zipfile

import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from benchmarks.support.workbench import running_workbench
from eigenterm.ngrams.settings import LmSettings
from eigenterm.reports.collection import load_collection
from eigenterm.reports.language_models.explorer import load_report_models
from eigenterm.store.families import find_family
from eigenterm.terms.linking.linker import load_linker
from tests.web.examples import ODD_REPORTS, SCRIPT


def upload(page, label, name, text):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return download.value.path().read_bytes()


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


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
    page.get_by_label("Mentions the concept").fill("low blood pressure")
    page.get_by_label("Holds the words").fill("showed script")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_have_attribute("data-report", "markup")

    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Mentions the concept").fill("")
    page.get_by_label("Holds the words").fill("zebra")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_contain_text("Your label also goes to 1 near-duplicate")
    press(page, "y", "interesting")
    expect(page.get_by_text("No unread report passes the filters.")).to_be_visible()
    assert load_collection("pumps").labels("filters") == {"lot-1": "interesting", "lot-2": "interesting"}

    page.get_by_role("link", name="Language models").click()  # which follows the question
    page.locator("[name=a_labels]").select_option("interesting")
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


def test_language_models(page):
    models = load_report_models("pumps")
    page.goto("/models?collection=pumps")
    listed = page.locator(".ngrams").first.get_by_role("button")
    expect(listed).to_have_text(
        models.contrast("label:interesting", "label:uninteresting")["ngram"].to_pylist()
    )

    subset = page.get_by_role("group", name="Subset A")
    subset.get_by_label("Label").select_option("")
    subset.get_by_label("Holds the words").fill("zebra")
    page.get_by_label("Most frequent").check()
    page.get_by_label("Order").select_option("2")
    page.get_by_role("button", name="blue cassette", exact=True).click()
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_text(["Report lot-1", "Report lot-2"])
    expect(page.get_by_role("dialog").locator("mark")).to_have_text(["blue cassette"] * 2)
    page.keyboard.press("Escape")

    page.get_by_label("Perplexity").check()
    expect(page.get_by_role("alert")).to_contain_text("only one distinct description")
    subset.get_by_label("Holds the words").fill("")
    subset.get_by_label("Label").select_option("interesting")
    page.get_by_label("Order").select_option("3")
    page.get_by_label("Smoothing").select_option("witten-bell")
    page.get_by_label("Held-out reports").select_option("subset")
    page.locator("[name=held_labels]").select_option("unlabelled")
    settings = LmSettings(smoothing="witten-bell", mix_unlabelled=False)
    expected = models.compare(None, "label:unlabelled", settings).perplexities["perplexity"].to_pylist()
    expect(page.locator("#model-results .score")).to_have_text([f"{value:,.1f}" for value in expected])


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


def test_an_empty_home_leads_to_a_first_collection(page, tmp_path):
    with running_workbench(tmp_path / "empty", tmp_path / "log") as address:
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


@pytest.mark.parametrize("width", [360, 1280])
def test_no_page_scrolls_sideways(page, width):
    page.set_viewport_size({"width": width, "height": 740})
    pages = [
        "/",
        "/results/edition/second/default",
        "/screen?report=markup",
        "/screen/history?collection=pumps",
    ]
    for path in [*pages, "/models", "/lookup?tab=sheet"]:
        page.goto(path)
        expect(page.locator(".htmx-request")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
