"""However files are dealt into deliveries, they give the reports that they give together."""

import itertools
from dataclasses import asdict

import pyarrow.parquet as pq
import pytest

from eigenterm.files.json_files import write_json
from eigenterm.files.stage_folder import MANIFEST
from eigenterm.sources.reports import splicing
from eigenterm.sources.reports.admission import find_clash
from eigenterm.sources.reports.delivery import Delivered, read_delivery
from eigenterm.sources.reports.ingest import merge_deliveries
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.sources.reports.settings import ReportOptions

TEXT = "MDR_REPORT_KEY|MDR_TEXT_KEY|TEXT_TYPE_CODE|PATIENT_SEQUENCE_NUMBER|DATE_REPORT|FOI_TEXT\n"
DEVICE = "MDR_REPORT_KEY|DEVICE_SEQUENCE_NO|BRAND_NAME|MANUFACTURER_D_NAME|DEVICE_REPORT_PRODUCT_CODE\n"
FILES = {
    "foitext.txt": TEXT + "8|1|D|1||EIGHT\n9|2|D|1||NINE\n11|3|D|1||ELEVEN\n12|4|D|1||TWELVE\n",
    "device.txt": DEVICE + "8|1|A|M|FRN\n9|1|A|M|MEB\n11|1|A|M|FRN\n12|1|A|M|FRN\n",
    "foitextchange.txt": TEXT + "8|1|D|1||EIGHT, CORRECTED\n10|5|D|1||TEN, CORRECTED\n",
    "foitextadd.txt": TEXT + "10|5|D|1||TEN\n8|6|N|1||A SUPPLEMENT\n",
    "devicechange.txt": DEVICE + "9|2|B|M|FRN\n11|2|B|M|MEB\n",
    "deviceadd.txt": DEVICE + "10|1|A|M|FRN\n",
    "foidevproblem.txt": "8|1069\n",
    "deviceproblemcodes.csv": "1069,Break\n",
}


@pytest.fixture
def sealed(tmp_path):
    """Runs a function that fills a folder, and keeps its facts there."""
    serial = itertools.count()

    def run(function, *arguments, **keywords):
        (out := tmp_path / f"folder-{next(serial)}").mkdir()
        write_json(out / MANIFEST, {"facts": asdict(function(out, *arguments, **keywords))})
        return out

    return run


@pytest.fixture
def deliver(sealed, tmp_path):
    def read(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_text(content)
        options = ReportOptions(**options)
        return Delivered(sealed(read_delivery, [tmp_path / name for name in files], options), options)

    return read


def tables(folder):
    stage = ReportTable(folder)
    lines = pq.read_table(stage.accounting).drop_columns("first_line")
    return stage.read().to_pylist(), pq.read_table(stage.report_revisions).to_pylist(), lines.to_pylist()


@pytest.mark.parametrize(
    ("codes", "ids"), [((), ["8", "9", "10", "11", "12"]), ("FRN", ["8", "9", "10", "12"])]
)
def test_fdas_files_give_the_same_reports_one_at_a_time(sealed, deliver, monkeypatch, codes, ids):
    monkeypatch.setattr(splicing, "BATCH_ROWS", 2)
    together = tables(sealed(merge_deliveries, [deliver(FILES, product_codes=codes)]))
    assert [report["report_id"] for report in together[0]] == ids
    eight, nine, ten = together[0][:3]
    assert (eight["description"], eight["manufacturer_narrative"]) == ("EIGHT, CORRECTED", "A SUPPLEMENT")
    assert (eight["problem_codes"], nine["brand"], ten["description"]) == (["Break"], "B", "TEN, CORRECTED")

    files = list(FILES.items())
    deliveries = [deliver(dict(files[:2]), product_codes=codes)]
    earlier = sealed(merge_deliveries, deliveries)
    for name, content in [files[-1], *files[2:-1]]:
        deliveries.append(deliver({name: content}, product_codes=codes))
        earlier = sealed(merge_deliveries, deliveries, earlier=earlier)
    assert tables(earlier) == together


def test_row_numbers_clash_even_among_reports_from_one_template(deliver):
    def month(name, faults, ending=""):
        boilerplate = "It was reported to the maker that during use of the device there was a fault of the"
        rows = "".join(f"{id},{boilerplate} {fault}{ending}\n" for id, fault in enumerate(faults.split()))
        return deliver({name: f"id,text\n{rows}"})

    january = month("january.csv", "door key screen battery", " today")
    assert find_clash([january, month("february.csv", "hinge motor clamp sensor", " today")])
    assert not find_clash([january, month("revised.csv", "door key screen battery", " on Monday")])


def test_one_id_with_an_unrelated_text_is_found_among_many_repeats(deliver, monkeypatch):
    monkeypatch.setattr("eigenterm.sources.reports.admission.MOST_IDS_COMPARED", 2)
    known = "id,text\n" + "".join(f"{id},fault number {id}\n" for id in range(1, 40))
    january = deliver({"january.csv": f"{known}40,the door cracked\n"})
    assert find_clash([january, deliver({"b.csv": f"{known}40,a patient fell\n"})]) == (
        "b.csv",
        "january.csv",
        41,
    )
    assert not find_clash([january, deliver({"c.csv": f"{known}40,the door cracked in use\n"})])
