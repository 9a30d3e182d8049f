"""Adding reports gives the old and the new, or a refusal that changes nothing."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
import xlsxwriter

import eigenterm
from eigenterm.api.building import put_back, take_back
from eigenterm.api.demo_reports import FIRST_KEY, write_demo_reports
from eigenterm.builds.cleaning import remove_collection, rename_collection
from eigenterm.builds.deliveries import deliveries
from eigenterm.builds.drafting import draft_reports
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.catalog import folder_of, open_collection
from eigenterm.store.outputs import stages_root

pytestmark = pytest.mark.usefixtures("without_dagster")

JANUARY = ["the battery ran flat in transport", "air was seen in the line", "the rear case cracked"]
FEBRUARY = ["a key stuck during the night", "too much insulin was given", "the screen froze at start"]


@pytest.fixture
def table(tmp_path):
    def write(texts, first_id=1, header="id,text", extra="", name=None):
        rows = "".join(
            f"{id},It was reported that {text}{extra}\n" for id, text in enumerate(texts, first_id)
        )
        (path := tmp_path / (name or f"from-{first_id}.csv")).write_text(f"{header}\n{rows}")
        return path

    return write


def build(sources=(), **options):
    return eigenterm.build_reports(sources, collection="c", experiments="tf", **options)


def column(name="report_id"):
    return [str(value) for value in eigenterm.sql(f"SELECT {name} FROM reports")[0].to_pylist()]


def test_each_delivery_keeps_its_own_file_and_options(table):
    dated = {"header": "id,text,date_received,product_code", "extra": ",01/02/2024,FRN", "name": "export.csv"}
    build(table(JANUARY[:1], **dated), date_order="month-first", product_codes="FRN")
    build(table(FEBRUARY[:1], 2, **dated), add=True, date_order="day-first")
    table(JANUARY, **dated).unlink()
    build(table(JANUARY[1:2], 3, "Case,Story"), add=True, id_column="Case", text_column="Story")
    build(table(FEBRUARY[1:2], 4), add=True)
    assert column("date_received") == ["2024-01-02", "2024-02-01", "None", "None"]

    with pytest.raises(UserError, match="No report passes"):
        build(table(FEBRUARY[2:], 5, "id,text,product_code", ",MEB"), add=True)


def test_whatever_would_lose_reports_is_refused(table, tmp_path):
    (labels := tmp_path / "labels.csv").write_text("report_id,label\n1,yes\n2,no\n")
    build(table(JANUARY, header="id,text,event_type", extra=",Injury"), labels=labels)
    recipe = (folder_of("collection", "c") / "recipe.json").read_text()
    row_numbers = table(FEBRUARY, name="february.csv")
    for sources, options, why in [
        (table(FEBRUARY, 11), {}, "would drop 3 .*`add`.*`replace`"),
        ((), {"event_types": "Death"}, "would drop 3"),
        (row_numbers, {"add": True}, "unrelated reports.*`add`.*`replace`"),
        (row_numbers, {}, "unrelated reports"),
        ((), {"text_column": "other"}, "give the file again"),
    ]:
        with pytest.raises(UserError, match=why):
            build(sources, **options)
    assert (folder_of("collection", "c") / "recipe.json").read_text() == recipe
    assert [entry.state for entry in eigenterm.status()] == ["built"]

    draft_reports(
        "c", [table([f"{text}. No harm followed." for text in JANUARY], name="more.csv")], mode="add"
    )
    draft_reports("c", [row_numbers], mode="revise")
    build(row_numbers, replace=True)
    assert "key stuck" in column("description")[0]
    assert eigenterm.load_collection("c").labels() == {}


def test_another_sheet_or_code_of_the_same_file_is_added(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "year.xlsx") as book:
        for name, texts, first_id in (("Jan", JANUARY, 1), ("Feb", FEBRUARY, 4), ("Rows", FEBRUARY, 1)):
            rows = zip(range(first_id, first_id + 3), texts, ("FRN", "MEB", "LZG"), strict=True)
            sheet = book.add_worksheet(name)
            for line, row in enumerate([("id", "text", "product_code"), *rows]):
                sheet.write_row(line, 0, row)
    build(path, sheet="Jan", product_codes="FRN")
    build(path, add=True, sheet="Jan", product_codes="MEB")
    build(path, add=True, sheet="Feb", product_codes="MEB")
    assert column() == ["1", "2", "5"]
    with pytest.raises(UserError, match="unrelated reports"):
        build(path, add=True, sheet="Rows")


def test_ids_that_a_spreadsheet_or_a_line_break_spoilt_make_no_reports(tmp_path, table):
    padded = tmp_path / "padded.csv"
    padded.write_text(f"id,text,brand\n001,It was reported that {JANUARY[0]},X\n002,He fell\nand died,Y\n")
    build(padded)
    assert column() == ["001", "002"]
    assert eigenterm.sql("SELECT first_line FROM accounting WHERE outcome = 'set_aside'")[0].to_pylist() == [
        4
    ]
    with pytest.raises(UserError, match=r"from-1\.csv lack the leading zeros"):
        build(table(JANUARY), add=True)
    padded.write_text(table(JANUARY).read_text() + table(FEBRUARY).read_text())
    with pytest.raises(UserError, match="start again at 1 on line 6"):
        build(padded, add=True)


def test_overlapping_adds_all_arrive_and_each_can_be_taken_back(table):
    files = [table([text], id) for id, text in enumerate(JANUARY, 1)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda file: build(file, add=True), [*files, files[0]]))
    assert column() == ["1", "2", "3"]

    (second,) = (delivery for delivery in deliveries("c") if delivery.files == ["from-2.csv"])
    files[1].unlink()
    take_back("c", second.number)
    eigenterm.clean()
    assert column() == ["1", "3"]
    put_back("c", second.number)
    assert column() == ["1", "2", "3"]


def test_labels_follow_a_rename_even_one_cut_short_and_outlive_a_removal(table):
    build(table(JANUARY))
    eigenterm.load_collection("c").screen().label("2", "yes")
    rename_collection("c", "d")
    folder_of("collection", "d").rename(folder_of("collection", "e"))  # all that a killed rename does
    assert eigenterm.load_collection("e").labels() == {"2": "interesting"}

    remove_collection("e")
    build(table(FEBRUARY))
    assert eigenterm.load_collection("c").labels() == {}
    with pytest.raises(UserError, match="labels of a removed collection"):
        rename_collection("c", "e")


def test_a_small_delivery_gives_the_stages_that_a_whole_build_does(tmp_path, table, monkeypatch):
    def contents():
        outputs = [
            it for it in open_collection("c").outputs() if it.stage in ("report_tokens", "report_groups")
        ]
        return [pq.read_table(output.table(name)) for output in outputs for name in output.rows]

    write_demo_reports(tmp_path, count=60)
    build(tmp_path / "reports")
    read, take = [], ReportTable.take
    monkeypatch.setattr(
        ReportTable, "take", lambda self, rows, *names: read.append(len(rows)) or take(self, rows, *names)
    )
    build(table(["naïve zebras don't alarm", "a quagga fled"], FIRST_KEY - 1), revise=True)
    assert read[:2] == [2, 2]
    renewed = contents()
    shutil.rmtree(stages_root())
    assert renewed == contents()
    assert len(renewed) == 3


def test_a_python_program_stores_reports_and_labels_for_the_owner_alone(table):
    umask = os.umask(0o022)
    try:
        build(table(JANUARY))
        eigenterm.load_collection("c").screen().import_labels({"1": "yes"})
    finally:
        os.umask(umask)
    stored = [path for path in home().rglob("*") if path.suffix in (".parquet", ".npy", ".json", ".sqlite")]
    assert {path.suffix for path in stored} >= {".parquet", ".json", ".sqlite"}
    assert [path for path in (home(), *stored) if path.stat().st_mode & 0o077] == []
