"""Every reader keeps the whole record."""

import json

import numpy as np
import pytest

from eigenterm.sources.reports import report_table
from eigenterm.sources.reports.report_table import ReportTable

DETAILS = {
    "model_number": "M7",
    "lot_number": "0042",
    "generic_name": "PUMP",
    "report_source": "Voluntary report",
    "patient_age": "61 YR",
    "patient_sex": "Female",
    "premarket_number": "K123456",
    "number_of_events": 1200,
}
TEXT = "MDR_REPORT_KEY|MDR_TEXT_KEY|TEXT_TYPE_CODE|PATIENT_SEQUENCE_NUMBER|DATE_REPORT|FOI_TEXT\n"
TEXT += "7|1|D|1||LEAK.\n"
DEVICE = (
    "MDR_REPORT_KEY|DEVICE_SEQUENCE_NO|BRAND_NAME|MANUFACTURER_D_NAME|DEVICE_REPORT_PRODUCT_CODE|LOT_NUMBER\n"
)
PATIENT = "MDR_REPORT_KEY|PATIENT_SEQUENCE_NUMBER|SEQUENCE_NUMBER_OUTCOME|PATIENT_AGE|PATIENT_SEX\n"


def openfda(**fields):
    return json.dumps([{"mdr_report_key": "7", "mdr_text": [{"text": "LEAK."}], **fields}])


@pytest.mark.parametrize(
    "files",
    [
        {
            "foitext.txt": TEXT,
            "device.txt": "MDR_REPORT_KEY|GENERIC_NAME|MODEL_NUMBER|LOT_NUMBER|DEVICE_REPORT_PRODUCT_CODE\n"
            "7|PUMP|M7|0042|FRN\n",
            "mdrfoi.txt": "MDR_REPORT_KEY|REPORT_SOURCE_CODE|EVENT_TYPE|PMA_PMN_NUM|NOE_SUMMARIZED\n"
            "7|P|M|K123456|1200\n",
            "patient.txt": PATIENT + "7|1|H|61 YR|Female\n",
        },
        {
            "reply.json": openfda(
                device=[{"generic_name": "PUMP", "model_number": "M7", "lot_number": "0042"}],
                patient=[{"patient_age": "NA"}, {"patient_age": "61 YR", "patient_sex": "Female"}],
                report_source_code="Voluntary report",
                pma_pmn_number="K123456",
                noe_summarized="1200",
            )
        },
        {
            "own.csv": "id,text,Model,Lot No.,Generic name,Source,Age,Sex,PMA/PMN Number,Number of Events\n"
            '7,LEAK.,M7,0042,PUMP,P,61 YR,f,K123456,"1,200"\n'
        },
    ],
)
def test_each_reader_gives_the_same_details(ingest, files):
    report = ingest(files).reports["7"]
    assert {name: report[name] for name in DETAILS} == DETAILS


def test_an_unknown_lot_is_no_lot(ingest):
    lots = ["UNK", "Unknown", "N/A", "NI", "*", "not provided", "NA12"]
    table = "id,text,lot\n" + "".join(f"{id},LEAK.,{lot}\n" for id, lot in enumerate(lots))
    assert list(ingest({"a.csv": table}).column("lot_number").values()) == [None] * 6 + ["NA12"]


def test_own_columns_are_kept_and_revised_cell_by_cell(ingest):
    files = {
        "a.csv": ",id,text,Ward,Owner,line\n0,1,LEAK.,ICU,A,x\n1,2,FIRE.,,,\n",
        "b.csv": "id,text,Ward,Owner\n1,LEAK.,007,\n",
    }
    own = {id: dict(cells or ()) for id, cells in ingest(files).column("own_columns").items()}
    assert own == {"1": {"Ward": "007", "Owner": "A", "line": "x"}, "2": {}}


def test_a_change_file_replaces_all_devices_whatever_their_numbers(ingest):
    files = {
        "foitext.txt": TEXT,
        "devicechange.txt": DEVICE + "7|34|NEW|NEWCO|LZG|\n",
        "deviceadd.txt": DEVICE + "7|31|OLD|OLDCO|FRN|L1\n7|32|OLDER|OLDCO|MEB|L2\n",
    }
    report = ingest(files).reports["7"]
    fields = ("brand", "manufacturer", "product_codes", "lot_number", "devices")
    assert [report[name] for name in fields] == ["NEW", "NEWCO", ["LZG"], None, None]


@pytest.mark.parametrize(
    "files",
    [
        {"foitext.txt": TEXT, "device.txt": DEVICE + "7|1|SET|SETCO|FPA|L1\n7|2|PUMP|PUMPCO|FRN|\n"},
        {
            "a.csv": "id,text,brand,manufacturer,product_code,lot\n"
            "7,A,SET,SETCO,FPA,L1\n7,A,PUMP,PUMPCO,FRN,\n"
        },
        {
            "reply.json": openfda(
                manufacturer_name="PUMPCO",
                device=[
                    {
                        "brand_name": "SET",
                        "manufacturer_d_name": "SETCO",
                        "device_report_product_code": "FPA",
                        "lot_number": "L1",
                    },
                    {"brand_name": "PUMP", "device_report_product_code": "FRN"},
                ],
            )
        },
    ],
)
def test_a_report_is_shown_under_the_device_that_was_asked_for(ingest, files):
    fields = ("product_code", "brand", "manufacturer", "lot_number")
    for codes, expected in {
        "": ["FPA", "SET", "SETCO", "L1"],
        "FRN": ["FRN", "PUMP", "PUMPCO", None],
    }.items():
        report = ingest(files, product_codes=codes).reports["7"]
        assert [report[name] for name in fields] == expected
        assert [device["brand"] for device in report["devices"]] == ["SET", "PUMP"]


def test_every_outcome_is_spelled_out(ingest):
    report = ingest({"foitext.txt": TEXT, "patient.txt": PATIENT + "7|1|U; I; A||\n"}).reports["7"]
    assert report["patient_outcomes"] == ["Unknown", "No Information", "Not Applicable"]


def test_lost_punctuation_is_mended_where_it_can_be_told(ingest):
    texts = {
        "DIDN¿T SEE PUMP¿S ¿AIR¿ ALARM FOR 2¿3 DAYS": "DIDN'T SEE PUMP'S \"AIR\" ALARM FOR 2-3 DAYS",
        "HE SAID ¿IT¿S HOT.¿": 'HE SAID "IT\'S HOT."',
        "¿Qué pasó? ¿Cuándo?": "¿Qué pasó? ¿Cuándo?",
    }
    table = "id,text\n" + "".join(f"{id},{text}\n" for id, text in enumerate(texts))
    assert list(ingest({"a.csv": table}).column("description").values()) == list(texts.values())


def test_rows_are_taken_in_the_order_asked(ingest, tmp_path, monkeypatch):
    monkeypatch.setattr(report_table, "ROW_GROUP_REPORTS", 3)
    ingest({"a.csv": "id,text\n" + "".join(f"{id},LEAK.\n" for id in range(10))})
    table = ReportTable(tmp_path / "run-0" / "out")
    for rows in [9, 0, 4, 1, 9, 3], []:
        assert table.take(np.array(rows, int), "report_id")[0].to_pylist() == list(map(str, rows))
