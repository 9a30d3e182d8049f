import json
import math

import pytest
from typer.testing import CliRunner

import eigenterm
from eigenterm.cli.main import app
from eigenterm.reports.brief.deaths import death_in
from tests.reports.brief.conftest import made_up_reports


def run(*arguments):
    return CliRunner().invoke(app, [*arguments, "--collection", "pumps"], catch_exceptions=False).stdout


def ids(prefix, count):
    return {f"{prefix}{number}" for number in range(count)}


def test_a_month_of_news_and_a_quiet_one(pumps, tmp_path):
    surge, harm = map(json.loads, run("brief", "--format", "jsonl").splitlines())
    assert (surge["kind"], surge["terms"], surge["maker"]) == ("surge", ["gasket"], "Gammatek")
    assert set(surge["report_ids"]) == ids("surge", 20)
    # Two words for one harm count together. What is denied, cited or copied is no finding.
    assert set(harm["report_ids"]) == ids("bleed", 5) | ids("hemorrhage", 5)
    assert (harm["observed"], harm["expected"], list(harm["by_month"].values())) == (10, 0, [0, 0, 0, 0, 10])

    may = eigenterm.brief("pumps")
    assert [set(each.report_ids) for each in may.boilerplate] == [ids("formula", 15)]
    assert [each.report_id for each in may.deaths] == ["died0"]
    arrived = {each.event_type: each.reports for each in may.arrivals}
    assert arrived == {"Death": 1, "Injury": 20, "Malfunction": 120, "All": 141}
    assert "not risks" in may.notes[0]
    assert not any("partial" in note or "short" in note for note in may.notes)
    assert eigenterm.brief("pumps", "2024-4").findings == []
    assert "history is too short" in eigenterm.brief("pumps", "2024-01").notes[1]
    for month, message in [("May", "a year and a month"), ("2025-01", "run from 2024-01 to 2024-05")]:
        with pytest.raises(eigenterm.UserError, match=message):
            eigenterm.brief("pumps", month)

    briefs = eigenterm.load_briefs("pumps")
    run("brief", "--dismiss", surge["id"])
    assert [[each.id for each in part] for part in (briefs.of().findings, briefs.of().dismissed)] == [
        [harm["id"]],
        [surge["id"]],
    ]
    briefs.dismiss(surge["id"], restore=True)
    assert briefs.ask(surge["id"]) == "gasket"
    assert {each.report_id for each in briefs.of().questions["gasket"]} <= ids("surge", 20)

    eigenterm.load_collection("pumps").screen("fires").start_from("fire parts")
    run("brief", "--output", str(tmp_path / "brief.html"))
    page = (tmp_path / "brief.html").read_text()
    assert "gasket" in page and "<svg" in page and "&lt;b&gt;nine" in page
    assert not any(each in page for each in ("<script", "href=", "src="))


def test_a_surge_in_some_of_a_makers_devices_names_them(build):
    counts = {("01", "OLD"): 40, ("02", "OLD"): 5, ("02", "AAA"): 26, ("02", "BBB"): 25}
    build(
        [f"{code}{month}{number}", f"2024-{month}-02", "Injury", code, "Alphamed", "The seal leaked."]
        for (month, code), count in counts.items()
        for number in range(count)
    )
    (surge,) = eigenterm.brief("pumps").findings
    assert (surge.maker, surge.device, surge.by_month) == ("Alphamed", "AAA, BBB", [0, 51])


def test_a_later_delivery_revises_and_may_be_partial(build):
    build([["1", "2024-01-02", "Injury", "", "", "The pump leaked."], ["2", "2024-01-30", "", "", "", ""]])
    later = [
        ["1", "2024-01-02", "Death", "", "", "The pump leaked."],
        ["3", "2024-02-09", "Injury", "", "", "Pain."],
    ]
    build(later, add=True)
    february = eigenterm.brief("pumps")
    counts = [(each.event_type, each.reports, each.revised_reports) for each in february.arrivals]
    assert counts == [("Death", 0, 1), ("Injury", 1, 0), ("All", 1, 1)]
    assert "partial" in february.notes[1] and "short" in february.notes[2]
    assert eigenterm.brief("pumps", "2024-01").arrivals[-1].revised_reports == 0


def test_reports_without_dates_have_no_brief(build):
    build([["1", "The pump leaked."]], ["report_id", "description"])
    with pytest.raises(eigenterm.UserError, match="date received"):
        eigenterm.brief("pumps")


def test_months_with_no_words_or_only_articles_do_not_stop_a_build(build):
    texts = {"01": "An article.", "02": "", "03": "A journal article.", "04": "?"}
    build(
        [
            [f"{month}{day}", f"2024-{month}-0{day}", "", "", "", texts[month]]
            for month in texts
            for day in "123"
        ]
    )
    assert [eigenterm.brief("pumps", f"2024-{month}").findings for month in texts] == [[]] * 4


def test_ratios_are_those_of_the_formulas(build):
    cells = {
        ("AAA", "Leak"): 12,
        ("AAA", "Crack"): 8,
        ("BBB", "Leak"): 5,
        ("BBB", "Crack"): 75,
        ("AAA", ""): 4,
    }
    rows = [
        [f"{code}{problem}{n}", code, problem, "text"]
        for (code, problem), count in cells.items()
        for n in range(count)
    ]
    build(rows, ["report_id", "product_code", "problem_codes", "description"])
    first = json.loads(run("ratios", "--format", "jsonl").splitlines()[0])
    prr_spread = math.exp(1.959964 * math.sqrt(1 / 12 - 1 / 20 + 1 / 5 - 1 / 80))
    ror_spread = math.exp(1.959964 * math.sqrt(1 / 12 + 1 / 8 + 1 / 5 + 1 / 75))
    expected = {"prr": 9.6, "prr_low": 9.6 / prr_spread, "ror": 22.5, "ror_high": 22.5 * ror_spread}
    assert (first["device"], first["problem"], first["neither"]) == ("AAA", "Leak", 75)
    assert {name: first[name] for name in expected} == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("text", "died"),
    [
        ("THE PT EXPIRED ON (B)(6).", True),
        ("She was taken off the pump and died.", True),
        ("The patient was pronounced dead.", True),
        ("My father passed away while he used the device.", True),
        ("The cause of death was not reported.", True),
        ("It is unknown if the lead caused the patient's death.", True),
        ("The bleeding resulted in death.", True),
        ("No death was reported.", False),
        ("There was no report of death or serious injury.", False),
        ("The patient said that the battery died.", False),
        ("The patient had a dead battery.", False),
        ("The patient's pump died overnight.", False),
        ("The patient used expired strips.", False),
        ("The patient almost died.", False),
        ("The patient could have died.", False),
        ("The patient did not die. A leak could cause death.", False),
        ("The patient's mother died of a stroke.", False),
        ("Family history of sudden death.", False),
        ("She nearly passed out and died.", False),
        ("I had the mesh implanted. Then my aunt got sick and passed away.", False),
        ("My doctor says that my wife passed away because her pump failed.", True),
    ],
)
def test_whether_a_text_tells_of_the_patients_death(text, died):
    assert bool(death_in(text)) == died


def test_a_new_verb_in_many_reports_is_a_finding(build):
    ordinary = [row for row in made_up_reports() if row[0][0] in "AB" and row[0][1].isdigit()]
    in_may = [row for row in ordinary if row[1] >= "2024-05"][::4]
    for row in in_may:
        row[-1] = row[-1].replace("  ", " ignited ")
    build(ordinary)
    (finding,) = eigenterm.brief("pumps").findings
    assert "ignited" in finding.terms and set(finding.report_ids) == {row[0] for row in in_may}
