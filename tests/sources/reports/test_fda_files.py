import io
import zipfile
from datetime import date

import pytest

from eigenterm.api.demo_reports import NOTICE, write_demo_reports
from eigenterm.core.errors import UserError
from eigenterm.sources.labels import read_labels
from eigenterm.sources.reports import chunks


def lines(*rows):
    return "".join(f"{row}\r\n" for row in rows)


def text(*rows):
    return lines(
        "MDR_REPORT_KEY|MDR_TEXT_KEY|TEXT_TYPE_CODE|PATIENT_SEQUENCE_NUMBER|DATE_REPORT|FOI_TEXT", *rows
    )


def master(*rows):
    return lines(
        "MDR_REPORT_KEY|REPORT_NUMBER|DATE_RECEIVED|DATE_OF_EVENT|EVENT_TYPE|MANUFACTURER_NAME", *rows
    )


def device(*rows):
    return lines(
        "MDR_REPORT_KEY|DEVICE_SEQUENCE_NO|BRAND_NAME|MANUFACTURER_D_NAME|DEVICE_REPORT_PRODUCT_CODE", *rows
    )


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


THREE = {
    "foitext.txt": text("1|11|D|1||ONE", "2|12|D|1||TWO", "3|13|D|1||THREE"),
    "device.txt": device("1|1|A|X|FRN", "2|1|B|X|JAA", "2|2|C|X|MEB", "3|1|D|X|JAA"),
    "mdrfoi.txt": master("1||01/31/2024||M|", "2||02/01/2024||IN|", "3||03/01/2024||D|"),
}


def test_every_kind_of_file_joins_into_one_record(ingest):
    patient = "MDR_REPORT_KEY|PATIENT_SEQUENCE_NUMBER|DATE_RECEIVED|SEQUENCE_NUMBER_OUTCOME"
    result = ingest(
        {
            "foitext2024.zip": zipped(
                "foitext2024.txt", text("7|72|N|1||REPLACED.", "7|71|D|1||IT LEAKED.", "7|73|E|1||WORN.")
            ),
            "mdrfoi.txt": master("7|123-2024-1|03/04/2024|2024/02/01 00:00:00.000|IL|OTHER MAKER"),
            "DEVICE2024.txt": device("7|2|SET|MAKER B|FPA", " 7.0|1|PUMP|MAKER A|FRN", "8|1|LONE|X|FRN"),
            "patient.txt": lines(patient, "7|1|09-MAR-24|1. L; 2. R"),
            "foidevproblem.txt": lines("7|1354", "7|9999|"),
            "deviceproblemcodes.csv": lines("CODE,TERM", '1354,"Leak, Splash"'),
            "patientproblemcode.txt": lines(
                "MDR_REPORT_KEY|PATIENT_SEQUENCE_NO|PROBLEM_CODE|DATE_ADDED|DATE_CHANGED", "7|1.0|1914||"
            ),
        }
    )
    assert len(result.reports["7"].pop("devices")) == 2
    assert list(result.reports.values()) == [
        dict.fromkeys(result.reports["7"])
        | {
            "report_id": "7",
            "description": "IT LEAKED.",
            "manufacturer_narrative": "REPLACED.\nWORN.",
            "form_answers": None,
            "report_number": "123-2024-1",
            "date_received": date(2024, 3, 4),
            "date_of_event": date(2024, 2, 1),
            "event_type": "Injury",
            "product_code": "FRN",
            "product_codes": ["FRN", "FPA"],
            "brand": "PUMP",
            "manufacturer": "MAKER A",
            "problem_codes": ["Leak, Splash", "9999"],
            "patient_problem_codes": ["1914"],
            "patient_outcomes": ["Life Threatening", "Required Intervention"],
            "origin": "maude",
        }
    ]
    assert (result.facts["lines"], result.facts["data_date"]) == (18, "2024-03-04")


def test_quotes_pipes_and_continuations_lose_no_row(ingest):
    content = text(
        '140582|1|D|1||"5 IN TUBE, ZIP', "07960", "", "17|2|D|1||A|B", "9|3|D|1||DIDN\x92T\x85 38\xb0"
    )
    result = ingest({"foitext.txt": content.encode("latin-1")})
    assert list(result.column("description").items()) == [
        ("9", "DIDN’T… 38°"),
        ("17", "A|B"),
        ("140582", '"5 IN TUBE, ZIP 07960'),
    ]
    assert result.lines("repaired") == {"line break inside a field": 2, "pipe inside the text": 1}


def test_a_broken_line_is_never_taken_for_another_reports_text(ingest):
    result = ingest({"foitext.txt": text("1|1|D|1||ONE", "x2|2|D|1||TWO", "3|3|D")})
    assert result.column("description") == {"1": "ONE"}
    assert result.lines("set_aside") == {"no report key": 1, "wrong number of fields": 1}


@pytest.mark.parametrize("last", ["Total|||||3", "TOTAL RECORDS: 3", "(3 rows affected)", "|||||"])
def test_totals_and_bare_pipes_join_no_narrative(ingest, last):
    rows = "1|1|D|1||ONE", "|||||", "2|2|D|1||DOSE", "TOTAL 500", "3|3|D|1||THREE", last, ""
    result = ingest({"foitext.txt": text(*rows)})
    assert result.column("description") == {"1": "ONE", "2": "DOSE TOTAL 500", "3": "THREE"}
    assert result.lines("filtered_out")["row of totals or bare pipes"] == 2


def test_fixed_width_rows_are_joined_or_set_aside_but_never_shifted(ingest):
    result = ingest(
        THREE | {"device.txt": device("1|1|BIG", "07960 PUMP|X|FRN", "2|1|A|B|X|JAA", "3|1|D|X|JAA")}
    )
    assert result.column("brand") == {"1": "BIG 07960 PUMP", "2": None, "3": "D"}
    assert [
        (row["first_line"], row["lines"]) for row in result.accounting if row["outcome"] == "set_aside"
    ] == [(4, 1)]


def test_old_files_have_no_header_and_two_widths(ingest):
    def old(key, width):
        return "|".join(
            {0: key, 4: "1", 5: "12/24/1997", 6: "B", 25: "FRN"}.get(at, "") for at in range(width)
        )

    files = {
        "a.txt": lines("1|1|D|1||ONE", "2|2|D|1||TWO"),
        "foidevthru1997.txt": lines(old("1", 45), old("2", 28)),
    }
    assert ingest(files, product_codes="FRN").column("date_received") == dict.fromkeys(
        "12", date(1997, 12, 24)
    )


def test_change_beats_add_beats_base_and_wipes_no_text(ingest):
    result = ingest(
        {
            "foitextChange.txt": text("1|11|D|1||CHANGED", "3|13|D|1||"),
            "foitextAdd.txt": text("1|11|D|1||ADDED", "2|14|N|1||FOLLOW-UP"),
            "mdrfoiChange.txt": master("2||||D|"),
        }
        | THREE
    )
    assert result.column("description") == {"1": "CHANGED", "2": "TWO", "3": "THREE"}
    revised = result.reports["2"]
    assert (revised["manufacturer_narrative"], revised["event_type"]) == ("FOLLOW-UP", "Death")
    assert revised["date_received"] == date(2024, 2, 1)
    assert result.revisions == [
        ("1", "description", "foitext.txt", 2),
        ("1", "description", "foitextAdd.txt", 2),
        ("2", "event_type", "mdrfoi.txt", 3),
    ]
    assert "changed 2 of them" in result.notes


def test_files_loaded_twice_give_the_same_reports(ingest):
    twice = ingest(THREE | {f"copy-{name}": content for name, content in THREE.items()})
    assert twice.reports == ingest(THREE).reports
    assert (twice.lines("kept"), twice.revisions) == ({"": 10}, [])


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"product_codes": ["frn", "MEB"]}, "12"),
        ({"event_types": ["death"]}, "3"),
        ({"since": "2024-02-01", "until": "2024-02-29"}, "2"),
        ({"product_codes": "JAA", "event_types": "Injury,Malfunction"}, "2"),
    ],
)
def test_filters(ingest, options, kept):
    result = ingest(THREE, **options)
    assert ("".join(result.reports), result.facts["lines"]) == (kept, 13)


def test_a_filter_sees_the_revised_value(ingest):
    files = THREE | {"mdrfoichange.txt": master("1||||D|", "3||||M|")}
    assert list(ingest(files, event_types="Death").reports) == ["1"]


def test_form_answers_are_split_off(ingest):
    form = "DEVICE NOT LABELED FOR SINGLE USE.  PATIENT MEDICAL STATUS PRIOR TO EVENT:  UNKNOWN."
    prose = "DEVICE LABELED FOR SINGLE USE. IT WAS REUSED."
    result = ingest({"foitext.txt": text(f"1|1|D|1||AT 38° IT BROKE{form}", f"2|2|D|1||{prose}")})
    assert result.column("description") == {"1": "AT 38° IT BROKE", "2": prose}
    assert result.column("form_answers") == {"1": form, "2": None}


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        (THREE, {"product_codes": "ZZZ"}, "No report passes the filter `product_code` ZZZ"),
        ({"foitext.txt": THREE["foitext.txt"]}, {"product_codes": "FRN"}, "Add FDA's device files"),
        ({"foitext.txt": THREE["foitext.txt"]}, {"since": "2020-01-01"}, "Add FDA's master"),
        ({"device.txt": THREE["device.txt"]}, {}, "device files, with no narratives"),
        (
            {"foitext.txt": text(), "mdrfoi.txt": THREE["mdrfoi.txt"]},
            {},
            "None of the 3 reports has any text",
        ),
        ({"foitext.txt": text()}, {}, "no reports in foitext.txt"),
        (THREE | {"mdrfoi.txt": "1||01/31/2024||M|\n"}, {}, "lacks its header"),
        ({"foitext.zip": zipped("foitext.txt", THREE["foitext.txt"])[:-30]}, {}, "cut short"),
        ({"foitext.txt": text("1|1|D|1||" + "A" * (17 << 20))}, {}, "limit of 16 MB"),
        ({"foitext.txt": text("1|1|D|1||", *["A" * (1 << 20)] * 21)}, {}, "limit of 16 MB"),
    ],
)
def test_errors_name_the_cause(ingest, files, options, cause):
    with pytest.raises(UserError, match=cause):
        ingest(files, **options)


def test_one_id_on_too_many_rows_is_refused(ingest, monkeypatch):
    monkeypatch.setattr(chunks, "MAX_ENTRIES_IN_REPORT", 3)
    with pytest.raises(UserError, match="4 rows share one report id"):
        ingest(THREE)


def test_demo_reports_say_that_they_are_generated(ingest, tmp_path, monkeypatch):
    write_demo_reports(tmp_path / "demo", count=200)
    result = ingest([tmp_path / "demo" / "reports"])
    assert set(result.column("origin").values()) == {"generated"}
    assert all(report.startswith(NOTICE) for report in result.column("description").values())
    harmed = {key: result.reports[key]["event_type"] != "Malfunction" for key in result.reports}
    labels = read_labels(tmp_path / "demo" / "labels.csv")
    assert {(label, harmed[key]) for key, label in labels.items()} == {
        ("interesting", True),
        ("uninteresting", False),
    }

    monkeypatch.setattr(chunks, "CHUNK_BYTES", 50_000)
    in_chunks = ingest([tmp_path / "demo" / "reports"])
    assert (list(in_chunks.reports.items()), in_chunks.facts) == (list(result.reports.items()), result.facts)


def test_spaces_and_quotes_that_another_program_added_change_nothing(ingest):
    rows = '1|1|D|1||"A 2"" CRACK"', "2 | 2 | D | 1 | | IT\xa0LEAKED", '3|3|D|1||"IT BROKE"'
    result = ingest({"foitext.txt": text(*rows).replace("KEY|", "KEY | ")})
    assert result.column("description") == {"1": 'A 2" CRACK', "2": "IT LEAKED", "3": '"IT BROKE"'}
    assert not result.lines("set_aside")


def test_a_broken_line_under_the_header_is_not_counted_as_part_of_it(ingest):
    result = ingest({"foitext.txt": text("THE REST OF A NARRATIVE", "1|1|D|1||IT LEAKED")})
    assert result.lines("set_aside") == {"wrong number of fields": 1}


def test_a_first_accent_that_passes_for_utf_8_loses_no_later_apostrophe(ingest):
    result = ingest({"foitext.txt": text("1|1|D|1||AT 38Â°", "2|2|D|1||IT DIDN¿T ALARM").encode("cp1252")})
    assert result.column("description") == {"1": "AT 38°", "2": "IT DIDN'T ALARM"}
