from datetime import date

import pytest

from eigenterm.core.errors import UserError
from eigenterm.reports.search.subsets import Subset, select_rows
from tests.reports.published import publish_reports

LABELS = {"R0": "interesting", "R1": "uninteresting", "R2": "unsure", "gone": "interesting"}


@pytest.fixture
def stages():
    build = publish_reports(
        ["AIR IN\nLINE at 50%", "Sent for repair (B)(4)", None, "air-in-line; Ménière"],
        manufacturer_narrative=[None, "Alarm tested", "air found", None],
        product_code=["FRN", "MEB", None, "LZG"],
        product_codes=[["FRN"], ["MEB", "FRN"], None, None],
        event_type=["Death", "Injury", None, "Injury"],
        date_received=[date(2020, 1, 1), date(2021, 6, 1), None, date(2022, 1, 1)],
    )
    return build.stages


@pytest.mark.parametrize(
    "written, rows",
    [
        ("", [0, 1, 2, 3]),
        ("label:interesting", [0]),
        ("label:Unlabeled label:unsure", [2, 3]),
        ("code:frn", [0, 1]),
        ("code=LZG,MEB event:injury", [1, 3]),
        ("since:2021-06-01", [1, 3]),
        ("since:2020-01-01 until:2021-06-01", [0, 1]),
        ("air", [0, 2, 3]),
        ('"air in line"', [0, 3]),
        ("“in line” MÉNIÈRE", [3]),
        ("repair alarm", [1]),
        ("(b)(4)", [1]),
        ("50%", [0]),
        (".* \\", []),
        ('"', [0, 1, 2, 3]),
    ],
)
def test_rows(stages, written, rows):
    assert select_rows(stages, Subset.parse(written), LABELS).tolist() == rows


def test_a_quoted_value_keeps_its_spaces_and_commas():
    subset = Subset.parse('concept:"Failure, heart" concept:MONDO:0005252 "note: air"')
    assert (subset.concepts, subset.search) == (("Failure, heart", "MONDO:0005252"), '"note: air"')


@pytest.mark.parametrize(
    "written, cause",
    [
        ("lable:interesting", "label:VALUE"),
        ("label: interesting", "no space"),
        ("label:maybe", "labels"),
        ("event:fire", "event_types"),
        ("since:yesterday", "since"),
        ("since:2021-01-01 until:2020-01-01", "later than"),
        ("a" * 2000, "search"),
    ],
)
def test_a_wrong_condition_is_named(written, cause):
    with pytest.raises(UserError, match=cause):
        Subset.parse(written)
