import csv
import gzip
import io
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from eigenterm.core.errors import UserError
from eigenterm.files.export import write_file

LEAK, ALARM = "The pump leaked at the door.", "It alarmed all night, loudly."
EXPORT = [
    "",
    "Web Address",
    "Report Number",
    "Event Type",
    "Date Received",
    "\xa0Device Problem",
    "Event Text",
]


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def exported(key, text):
    return [
        "",
        f"Detail.CFM?mdrfoi__id={key}&pc=FRN",
        f"1-{key}",
        "Death",
        "1/2/2025 5:00",
        "\xa0Leak; Crack",
        text,
    ]


def record(key, *texts, **fields):
    kinds = ["Description of Event or Problem", "Additional Manufacturer Narrative"]
    items = [{"text_type_code": kind, "text": text} for kind, text in zip(kinds, texts, strict=False)]
    return {"mdr_report_key": key, "mdr_text": items[::-1], **fields}


def reply(*records, total=None):
    meta = {"last_updated": "2026-12-01", "results": {"total": total or len(records)}}
    return json.dumps({"meta": meta, "results": records})


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"])
def test_every_table_format_gives_the_same_reports(ingest, tmp_path, ending):
    rows = [
        {"ID": 10, "Text": LEAK, "Date Received": date(2024, 1, 2)},
        {"ID": 9, "Text": None, "Date Received": None},
    ]
    path = tmp_path / f"reports{ending}"
    if ending == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    else:
        write_file(path, list(rows[0]), rows)
    found = [
        (r["report_id"], r["description"], r["date_received"], r["origin"])
        for r in ingest([path]).reports.values()
    ]
    assert found == [("9", None, None, "table"), ("10", LEAK, date(2024, 1, 2), "table")]


@pytest.mark.parametrize(
    ("header", "row", "narrative"),
    [
        (["MDR_Key", "Event", "Narrative"], ["7", LEAK, ALARM], ALARM),
        (["id", "event", "narrative"], ["7", "Leak", LEAK], None),
        (["Complaint No.", "Patient ID", "Complaint Details"], ["7.0", "3", LEAK], None),
        (["report_number", "reasoning", "original_event_text"], ["7", ALARM, LEAK], None),
        (["id", "Manufacturer Narrative", "Event Description"], ["7", "N/A", LEAK], None),
    ],
)
def test_the_obvious_columns_are_used(ingest, header, row, narrative):
    report = ingest({"t.csv": as_csv(header, row)}).reports["7"]
    assert (report["description"], report["manufacturer_narrative"]) == (LEAK, narrative)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            as_csv(["id", "text", "summary"], [7, ALARM, LEAK]),
            "text, summary.*`text_column`",
            {"text_column": "summary"},
        ),
        (
            as_csv(["case_id", "record_id", "text"], [1, 7, LEAK]),
            "case_id, record_id.*`id_column`",
            {"id_column": "record_id"},
        ),
        (as_csv(["id", "story"], [7, LEAK]), "id, story.*`text_column`", {"text_column": "story"}),
        (
            workbook(A=[["id", "text"], [1, ALARM]], B=[["id", "text"], [7, LEAK]]),
            "A, B.*`sheet`",
            {"sheet": "B"},
        ),
    ],
    ids=["text", "id", "unknown", "sheet"],
)
def test_an_ambiguity_lists_the_choices_and_its_option_settles_it(ingest, content, message, options):
    with pytest.raises(UserError, match=message):
        ingest({"table": content})
    assert ingest({"table": content}, **options).column("description") == {"7": LEAK}


def test_day_and_month_are_never_guessed(ingest):
    def table(*days):
        return {
            "t.csv": as_csv(["id", "text", "date_received"], *([n, LEAK, day] for n, day in enumerate(days)))
        }

    def first_day(*days, **options):
        return ingest(table(*days), **options).reports["0"]["date_received"]

    assert first_day("01/02/2024", "13/02/2024") == date(2024, 2, 1)
    assert first_day("01/02/2024", "02/13/2024") == date(2024, 1, 2)
    assert first_day("01/02/2024", date_order="day-first") == date(2024, 2, 1)
    with pytest.raises(UserError, match="`date_order`"):
        first_day("01/02/2024")
    with pytest.raises(UserError, match="one order"):
        first_day("13/02/2024", "02/13/2024")


def test_each_column_of_dates_has_its_own_order(ingest):
    rows = [[1, LEAK, "16/02/2020", "01/28/2020"], [2, LEAK, "6/04/2020", "03/04/2020"]]
    result = ingest({"t.csv": as_csv(["id", "text", "date_received", "date_of_event"], *rows)})
    second = result.reports["2"]
    assert (second["date_received"], second["date_of_event"]) == (date(2020, 4, 6), date(2020, 3, 4))
    assert "date_received, were read day-first" in result.notes


def test_rows_whose_id_is_a_placeholder_are_not_joined(ingest):
    ids = ["N/A", "N/A", "unknown", "#N/A", "?", "7"]
    result = ingest({"t.csv": as_csv(["id", "text"], *([key, LEAK] for key in ids))})
    assert list(result.reports) == ["7"]
    assert "Set aside 5 in t.csv: no report id" in result.notes


@pytest.mark.parametrize("id", ["0", "000", "-1", "9999", "XXX"])
def test_a_number_that_stands_for_no_id_does_not_join_reports(ingest, id):
    result = ingest({"t.csv": as_csv(["id", "text"], [id, LEAK], [7, LEAK], [id, ALARM])})
    assert list(result.reports) == ["7"]
    assert "Set aside 2 in t.csv: a placeholder such as 0 for a report id (first at line 2)" in result.notes


def test_such_a_number_can_be_a_real_id(ingest):
    rows = [0, LEAK], [998, LEAK], [999, LEAK], [999, ALARM]
    result = ingest({"t.csv": as_csv(["id", "text"], *rows)})
    assert result.column("description") == {"0": LEAK, "998": LEAK, "999": f"{LEAK}\n{ALARM}"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["1E+11", LEAK], ["1E+11", ALARM]], "rounded"),
        ([["1.23e+07", LEAK]], "rounded"),
        ([[1, str([{"text": LEAK}])]], "openFDA's JSON"),
    ],
)
def test_a_table_that_another_program_spoiled_is_refused(ingest, rows, cause):
    with pytest.raises(UserError, match=cause):
        ingest({"t.csv": as_csv(["id", "mdr_text"], *rows)})


def test_a_header_of_two_rows(ingest):
    rows = [["Report ID", "Event", ""], ["", "Type", "Description"], [1, "Death", LEAK]]
    result = ingest({"t.xlsx": workbook(Data=rows, Summary=[["Deaths"], [1]])})
    assert (result.reports["1"]["description"], result.reports["1"]["event_type"]) == (LEAK, "Death")
    assert "Read t.xlsx [Data], columns report_id, “Event Description” as description" in result.notes
    assert "Sheets not read: Summary." in result.notes


def test_rows_that_share_an_id_are_joined_and_one_without_is_counted(ingest):
    rows = [[7, "D", LEAK, "FRN"], [7, "D", LEAK, "MEB"], [7, "N", ALARM, "FRN"], ["", "D", "Lost.", ""]]
    result = ingest(
        {"t.csv": as_csv(["MDR_REPORT_KEY", "TEXT_TYPE_CODE", "FOI_TEXT", "product_code"], *rows)}
    )
    [report] = result.reports.values()
    assert (report["description"], report["manufacturer_narrative"]) == (LEAK, ALARM)
    assert (report["product_codes"], report["origin"]) == (["FRN", "MEB"], "maude")
    assert (result.lines("set_aside"), result.facts["lines"]) == ({"no report id": 1}, 5)
    assert "Repaired 2 in t.csv" in result.notes


@pytest.mark.parametrize("save", [as_csv, lambda *rows: workbook(Sheet1=rows)], ids=["csv", "xlsx"])
def test_the_web_export(ingest, save):
    rows = [
        EXPORT,
        exported(21, "Event Description: IT LEAKED"),
        [""] * 6 + ["AT NIGHT. Manufacturer Narrative: WORN SEAL."],
        exported(22, "Event Description: SEE EVENT DESCRIPTION: NONE."),
        [],
        ["These data have limitations."],
    ]
    result = ingest({"maudeExcelReport1": save(*rows)})
    assert result.column("description") == {"21": "IT LEAKED AT NIGHT.", "22": "SEE EVENT DESCRIPTION: NONE."}
    first = result.reports["21"]
    assert (first["manufacturer_narrative"], first["problem_codes"]) == ("WORN SEAL.", ["Leak", "Crack"])
    assert (first["origin"], first["date_received"]) == ("maude", date(2025, 1, 2))
    assert (result.facts["lines"], result.facts["lines_set_aside"]) == (6, 0)
    assert "read month-first" in result.notes


@pytest.mark.parametrize("count", [499, 500])
def test_an_export_at_the_search_limit_is_flagged(ingest, count):
    result = ingest({"export.csv": as_csv(EXPORT, *(exported(key, LEAK) for key in range(count)))})
    assert ("probably cut short" in result.notes) == (count == 500)


def test_openfda_replies_and_saved_records(ingest):
    devices = [
        {"device_report_product_code": "FRN", "brand_name": "PUMP"},
        {"device_report_product_code": "FPA"},
    ]
    fields = {
        "device": devices,
        "date_received": "20240102",
        "product_problems": ["Leak", None],
        "patient": [],
    }
    records = [record("1", LEAK, ALARM, event_type="Injury", **fields), record("2", None), {"device": None}]
    result = ingest({"page.json.gz": gzip.compress(reply(*records, total=2500).encode())})
    wanted = (
        "description",
        "manufacturer_narrative",
        "product_codes",
        "problem_codes",
        "date_received",
        "brand",
    )
    assert [result.reports["1"][name] for name in wanted] == [
        LEAK,
        ALARM,
        ["FRN", "FPA"],
        ["Leak"],
        date(2024, 1, 2),
        "PUMP",
    ]
    assert (result.reports["2"]["description"], result.lines("set_aside")) == (None, {"no report key": 1})
    assert "counted 2,500 matches" in result.notes
    assert result.facts["openfda_updated"] == "2026-12-01"
    for saved in (json.dumps(records), "\n".join(map(json.dumps, records))):
        assert ingest({"saved.json": saved}).reports == result.reports


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (reply(record("1", LEAK))[:-9], "cut short"),
        ('{"error": {"code": "NOT_FOUND"}}', "error message from openFDA"),
        (reply(record("1", "A" * (17 << 20))), "limit of 16 MB"),
        ('{"results": ' + "[" * 2000, "nested deeper"),
    ],
    ids=["truncated", "error", "huge", "deep"],
)
def test_bad_json_names_the_cause(ingest, content, cause):
    with pytest.raises(UserError, match=cause):
        ingest({"reply.json": content})


def test_a_later_source_of_any_kind_revises_but_wipes_nothing(ingest):
    result = ingest(
        {
            "foitext.txt": "1|1|D|1||OLD ONE\n2|2|D|1||OLD TWO\n2|3|N|1||MAKER\n",
            "reply.json": reply(record("1", event_type="Death"), record("2", "NEW TWO")),
            "mine.csv": as_csv(["id", "text"], [1, ""], ["A-3", LEAK]),
        }
    )
    assert result.column("description") == {"1": "OLD ONE", "2": "NEW TWO", "A-3": LEAK}
    assert (result.reports["1"]["event_type"], result.reports["2"]["manufacturer_narrative"]) == (
        "Death",
        "MAKER",
    )
    assert result.column("origin") == {"1": "maude", "2": "maude", "A-3": "table"}


def test_other_files_in_a_folder_are_skipped_aloud(ingest, tmp_path):
    folder = tmp_path / "download"
    folder.mkdir()
    (folder / "labels.csv").write_text("report_id,label\n7,yes\n")
    (folder / "guide.pdf").write_bytes(b"%PDF")
    with pytest.raises(UserError, match="No file holds reports"):
        ingest([folder])
    (folder / "reports.csv").write_text(as_csv(["id", "text"], [7, LEAK]))
    result = ingest([folder])
    assert (list(result.reports), result.notes.count("Skipped a file")) == (["7"], 2)
