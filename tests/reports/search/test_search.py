import csv
import json
from collections import Counter
from datetime import date

import pytest
from typer.testing import CliRunner

import eigenterm
from eigenterm.cli.main import app
from eigenterm.core.errors import UserError
from eigenterm.reports.collection import Collection
from eigenterm.reports.query.makers import Corrections, gather_makers
from eigenterm.reports.query.phrases import sought_phrases
from eigenterm.reports.query.syntax import parse
from eigenterm.reports.search.excerpts import excerpt_of
from eigenterm.reports.search.related import named_in_fields, with_alternative
from tests.reports.published import publish_reports

CODES = [["FRN"], ["FRN", "MEB"], ["MEB"], [], ["LZG"]]
EVENTS = [1, None, 2, 1, 99]
MAKERS = ["ZORVA, INC.", "Zorva Puerto Rico Operations Co", "QUELL GMBH", None, "zorva, inc."]
MONTHS = [3, 1, 2, 1, 1]


@pytest.fixture
def pumps():
    return Collection(
        publish_reports(
            ["=FIRE.", "SMOKE", "A STAPLER FIRED", None, "LEAK"],
            report_id=["1", "2", "3", "4", "5"],
            origin=["maude"] * 4 + ["table"],
            product_codes=CODES,
            number_of_events=EVENTS,
            manufacturer=MAKERS,
            date_received=[date(2025, month, 1) for month in MONTHS],
            own_columns=[{"Ward": "ICU", "label": "red"}, {"Ward": "icu"}, None, None, None],
        )
    )


def command(*arguments):
    done = CliRunner().invoke(app, [*arguments, "--collection", "pumps"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def printed(*arguments):
    return list(map(json.loads, command(*arguments, "--format", "jsonl").stdout.splitlines()))


def test_counts_by_two_fields_are_those_of_a_loop(pumps):
    reports, events = Counter(), Counter()
    for codes, count, month in zip(CODES, EVENTS, MONTHS, strict=True):
        for code in codes or [None]:
            reports[code, f"2025-0{month}"] += 1
            events[code, f"2025-0{month}"] += count or 1
    rows = printed("search", "--by", "code", "--by", "month")
    assert {(row["code"], row["month"]): (row["reports"], row["events"]) for row in rows} == {
        key: (reports[key], events[key]) for key in reports
    }
    assert rows[0]["code"] == "LZG"
    assert printed("search", "--by", "ward", "-leak") == [
        {"ward": None, "reports": 2, "events": 3},
        {"ward": "ICU", "reports": 2, "events": 2},
    ]
    assert eigenterm.search(pumps, "zzz").count_by("code", "maker").num_rows == 0
    with pytest.raises(UserError, match="no such field"):
        eigenterm.search(pumps).count_by("colour")


def test_an_export_has_text_fields_labels_and_the_link(pumps, tmp_path):
    command("search", "fire OR smoke OR leak", "--output", str(tmp_path / "found.csv"))
    with (tmp_path / "found.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["report_id"] for row in rows] == ["1", "3", "5", "2"]
    wanted = {"description": "'=FIRE.", "maker": "ZORVA", "manufacturer": "ZORVA, INC.", "Ward": "ICU"}
    assert rows[0].items() >= (wanted | {"label": "", "own.label": "red"}).items()
    assert rows[0]["fda_link"].endswith("mdrfoi__id=1") and not rows[2]["fda_link"]


def test_spellings_are_gathered_and_different_makers_are_not():
    families = {
        "MEDTRONIC": ["MEDTRONIC, INC.", "Medtronic MiniMed", "MEDTRONIC PUERTO RICO OPERATIONS CO."],
        "BOSTON SCIENTIFIC": ["BOSTON SCIENTIFIC CORP.", "BOSTON SCIENTIFIC NEUROMODULATION"],
        "BOSTON MEDICAL PRODUCTS": ["BOSTON MEDICAL PRODUCTS"],
        "CR BARD": ["C.R. BARD, INC. (BASD) -3006260740", "CR BARD INC"],
        "ADVANCED MEDICAL OPTICS": ["ADVANCED MEDICAL OPTICS"],
        "ADVANCED MEDICAL SOLUTIONS": ["ADVANCED MEDICAL SOLUTIONS S.A."],
        "SUZHOU ZORVA": ["SUZHOU ZORVA CO., LTD."],
        "SUZHOU QUELLIX": ["SUZHOU QUELLIX CO., LTD."],
        "PHILIPS": ["PHILIPS NORTH AMERICA LLC", "PHILIPS MEDICAL SYSTEMS"],
    }
    expected = {spelling: name for name, spellings in families.items() for spelling in spellings}
    names = gather_makers([*expected, "UNK", "Unknown Manufacturer"], Corrections())
    assert names == {spelling.lower(): name for spelling, name in expected.items()}


def test_a_correction_shows_at_once_and_can_be_taken_back(pumps):
    def counted():
        rows = eigenterm.search(pumps, "maker:*").count_by("maker").to_pylist()
        return {row["maker"]: row["reports"] for row in rows}

    assert counted() == {"ZORVA": 3, "QUELL": 1}
    command("makers", "--rename", "quell", "ZORVA")
    assert counted() == {"ZORVA": 4}
    assert len(eigenterm.search(pumps, "maker:quell")) == 1
    command("makers", "--rename", MAKERS[1], "Zorva PR")
    assert counted() == {"ZORVA": 3, "Zorva PR": 1}
    assert [row["spelling"] for row in printed("makers")] == ["ZORVA, INC.", "QUELL GMBH", MAKERS[1]]
    for name in ("Zorva PR", "ZORVA"):
        command("makers", "--rename", name, "")
    assert counted() == {"ZORVA": 3, "QUELL": 1}
    with pytest.raises(UserError, match="No report has a maker"):
        eigenterm.rename_maker(pumps, "nobody", "ZORVA")


def test_a_makers_name_that_the_text_lacks_is_pointed_out(pumps):
    assert named_in_fields(pumps, "zorva fire") == {"zorva": ["maker:zorva"]}


@pytest.mark.parametrize(
    "query, widened",
    [
        ("died", 'died OR "expired"'),
        ("pump died -died", 'pump (died OR "expired") -died'),
        ('pump ("died" OR fell)', 'pump ("died" OR "expired" OR fell)'),
        ("fell OR died pump", 'fell OR (died OR "expired") pump'),
    ],
)
def test_an_offered_word_widens_only_its_own_term(query, widened):
    assert with_alternative(query, "died", '"expired"') == widened


def test_an_excerpt_shows_the_match_wherever_it_is():
    filler = "WORD " * 50
    report = {"description": "NOTHING.", "manufacturer_narrative": f"{filler}CAUGHT\nFIRE. {filler}"}
    field, text, ((start, end),) = excerpt_of(report, sought_phrases(parse('"caught fire"')), 60)
    assert (field, text[start:end]) == ("manufacturer_narrative", "CAUGHT FIRE")
    assert (text[:5], text[-5:]) == ("…WORD", "WORD…")
