import random
import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenterm.core.errors import UserError
from eigenterm.reports.collection import Collection
from eigenterm.reports.query import index
from eigenterm.reports.query.names import Marks
from eigenterm.reports.query.phrases import places_of, sought_phrases
from eigenterm.reports.query.syntax import all_of, any_value, parse
from tests.reports.published import publish_reports

MARKS = Marks(
    labels={"R0": "interesting", "R1": "uninteresting", "R2": "unsure", "gone": "interesting"},
    tags={"R0": ("Needs review", "fire"), "R3": ("review",)},
    notes={"R1": "Called the ward."},
)


@pytest.fixture
def matcher():
    build = publish_reports(
        ["AIR IN\nLINE at 50%", "Sent for repair (B)(4) at 500", None, "airway, air-in-line; Ménière"],
        manufacturer_narrative=[None, "Alarm tested: patient¿s fine", "air found; patient said", None],
        report_number=["12-3", "12", None, None],
        product_codes=[["FRN"], ["MEB", "FRN"], None, ["LZG"]],
        event_type=["Death", "Injury", None, "Injury"],
        date_received=[date(2020, 1, 1), date(2021, 6, 1), None, date(2022, 1, 1)],
        manufacturer=["ACMEX, INC.", "Acmex Puerto Rico Co", "UNK", "ZORVA GMBH"],
        brand=['5" TUBE', "PUMP 2", "Pump", None],
        devices=[None, [{"brand": "PUMP 2"}, {"brand": "SET"}], None, None],
        problem_codes=[["Fluid/Blood Leak"], ["Leak/Splash", "Fire"], [], []],
        patient_age=["61 YR", "18 MO", "70", None],
        patient_sex=["Male", "Female", None, None],
        number_of_events=[99, None, 1, None],
        own_columns=[{"Assigned to": "A", "Label": "red"}, {"Cost": "1,200.5"}, {"Lot": "x"}, None],
    )
    return Collection(build).matcher


MATCHES = {
    "": "0123",
    "label:interesting": "0",
    "label:Unlabeled label:unsure": "23",
    "code:frn": "01",
    "code=LZG,MEB event:injury": "13",
    "code:FRN code:LZG": "013",
    "code:FRN AND code:MEB": "1",
    "since:2021-06-01": "13",
    "since:2020-01-01 until:2021-06-01": "01",
    "until:2021 since:2020-02": "1",
    "month:2021-06 OR year:2022": "13",
    "air": "023",
    "airw": "3",
    '"airw"': "",
    '"air in line"': "03",
    '"ai* in li*"': "03",
    "“in line” MENIERE": "3",
    "repair alarm": "1",
    '"500 alarm"': "",
    "(b)(4)": "1",
    "50%": "0",
    "patient's": "1",
    "NOT air": "1",
    "air -line": "2",
    "repair OR air event:Death": "01",
    "(repair | air) & !event:Death": "123",
    "description:air": "03",
    "narrative:(air OR alarm) -description:*": "2",
    "maker:acmex": "01",
    "maker=acmex": "01",
    'maker:"puerto rico"': "1",
    "-maker:*": "2",
    "brand:pump": "12",
    "brand=pump": "2",
    "brand:set": "1",
    'brand="5"" tube"': "0",
    "problem:leak -problem:fire": "0",
    "id:r3,12": "13",
    "id:12*": "01",
    "sex:male": "0",
    "age:>60 age<70": "0",
    "age:1": "1",
    "age:2..": "02",
    "events:>1": "0",
    "tag:review": "3",
    'tag:"needs review"': "0",
    "note:ward": "1",
    'assigned_to:a "Assigned to":A own.label:red': "0",
    "cost:>1000": "1",
    "lot:x": "2",
}


def test_each_kind_of_term(matcher):
    found = {query: "".join(map(str, matcher.mask(query, MARKS).nonzero()[0])) for query in MATCHES}
    assert found == MATCHES


def test_what_cannot_be_read_is_refused_with_its_place(matcher):
    causes = {
        "fire lable:x": "character 6: there is no such field",
        "label: interesting": "character 7: .*no space",
        "label:maybe": "character 1: label: takes",
        "event:fire": "event: takes",
        "since:yesterday": "takes a date",
        "since:01/02/2024": "takes a date",
        "age:>old": "takes numbers",
        "(fire OR burn": "character 14: .*closing parenthesis",
        "fire)": "character 5: this parenthesis",
        "fire OR": "character 8: .*a term",
        "AND fire": "character 1: a word",
        "fire OR OR burn": "character 9",
        'fire "air in': "character 6: this quotation mark",
        "fire b*rn": r"character 7: \* can only end",
        "fire - burn": "character 6: a term needs",
        '"air line"~3': "character 11",
        "(" * 5000: "at most 300 terms",
        "description:" + "a," * 5000 + "a": "at most 1,000 words",
        "NOT " * 5000 + "a": "at most 300 terms",
    }
    for query, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            matcher.mask(query)


def test_a_query_that_may_mislead_gets_a_note(matcher):
    assert matcher.notes('fire or burn "not" event_date:2020 code:FRN') == [
        "“or” is searched for as a word. The operator is OR.",
        "No report of this collection has a value for event date.",
    ]


def test_written_queries_mean_their_parts(matcher):
    query = all_of("air OR repair", None, any_value("brand", ['5" TUBE', "pump 2"]), any_value("code", []))
    assert matcher.mask(query).tolist() == [True, True, False, False]


def test_only_what_is_sought_is_marked():
    text = "Air-in-line, then BURNS; no fire."
    places = places_of(sought_phrases(parse('"air in line" burn -fire code:no')), text)
    assert [text[start:end] for start, end in places] == ["Air-in-line", "BURNS"]


WORDS = ["air", "airway", "in", "line", "lines", "fire", "fired", "é"]
CHANCE = random.Random(0)
TEXTS = [
    "".join(CHANCE.choice(WORDS) + CHANCE.choice([" ", ", ", "-", "\n"]) for _ in range(CHANCE.randrange(9)))
    for _ in range(300)
]
CODES = [CHANCE.sample(["AAA", "BBB", "CCC"], CHANCE.randrange(3)) for _ in range(150)]


def scanned(pattern):
    return {at % 150 for at, text in enumerate(TEXTS) if re.search(rf"\b{pattern}", text)}


def quoted(words):
    return f'"{" ".join(words).upper()}"', scanned(r"\W+".join(words).replace("*", r"\w*") + r"\b")


def joined(one, how, other):
    return f"({one[0]}{how}{other[0]})", one[1] | other[1] if "OR" in how else one[1] & other[1]


QUERIES = st.recursive(
    st.sampled_from(WORDS).map(lambda word: (word, scanned(word)))
    | st.lists(st.sampled_from([*WORDS, "ai*", "fir*"]), min_size=1, max_size=3).map(quoted)
    | st.just(("code:AAA", {row for row, codes in enumerate(CODES) if "AAA" in codes})),
    lambda parts: (
        st.builds(joined, parts, st.sampled_from([" ", " AND ", " OR "]), parts)
        | st.builds(
            lambda how, part: (f"({how}{part[0]})", set(range(150)) - part[1]),
            st.sampled_from(["NOT ", "-"]),
            parts,
        )
    ),
    max_leaves=5,
)


@pytest.fixture
def sharded(monkeypatch):
    monkeypatch.setattr(index, "SHARD_REPORTS", 64)
    build = publish_reports(TEXTS[:150], manufacturer_narrative=TEXTS[150:], product_codes=CODES)
    return Collection(build).matcher


@settings(max_examples=200)
@given(QUERIES)
def test_generated_queries_find_what_a_scan_finds(sharded, case):
    query, expected = case
    assert set(sharded.mask(query).nonzero()[0]) == expected
