import csv
import random

import pytest

import eigenterm

COLUMNS = ["report_id", "date_received", "event_type", "product_code", "manufacturer", "description"]
MONTHS = ["2024-01", "2024-02", "2024-03", "2024-04", "2024-05"]


def made_up_reports():
    """Sixty ordinary reports a month. May also has the stories that the tests look for."""
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfgklmnprtvz", k=6)) for _ in range(300)]
    rows = []

    def add(prefix, count, text, month="2024-05", kind="Malfunction", code="AAA", maker="Alphamed Inc"):
        for number in range(count):
            before, after = (" ".join(chance.sample(words, 6)) for _ in range(2))
            day = f"{month}-{1 + number * 29 // max(count - 1, 1) % 29:02}"
            rows.append([f"{prefix}{number}", day, kind, code, maker, f"{before} {text} {after}"])

    for month in MONTHS:
        add(f"A{month}-", 30, "", month)
        add(f"B{month}-", 30, "", month, code="BBB", maker="Betacor Ltd")
    add("bleed", 5, "bleeding", kind="Injury")
    add("hemorrhage", 5, "haemorrhage", kind="Injury")
    add("denied", 12, "and no seizure")
    add("formula", 15, "for more please see the quibble", code="BBB", maker="Betacor Ltd")
    add("surge", 20, "gasket", code="CCC", maker="Gammatek")
    add("article", 12, "in a journal article on pneumonia")
    add("died", 1, ". The patient died at home.", kind="Injury")
    add("battery", 1, ". The battery died. No death was reported.")
    add("filed", 1, ". The patient died.", kind="Death")
    rows += [
        [f"copy{number}", "2024-05-31", "Injury", "AAA", "Alphamed Inc", "One fire, <b>nine</b> parts."]
        for number in range(9)
    ]
    return rows


@pytest.fixture
def build(tmp_path, without_dagster):
    def build(rows, columns=COLUMNS, **options):
        file = tmp_path / f"reports{len(list(tmp_path.iterdir()))}.csv"
        with file.open("w", newline="") as stream:
            csv.writer(stream).writerows([columns, *rows])
        eigenterm.build_reports(file, collection="pumps", experiments=["tf"], **options)

    return build


@pytest.fixture
def pumps(build):
    build(made_up_reports())
