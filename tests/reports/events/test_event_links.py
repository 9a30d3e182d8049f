import pytest
from typer.testing import CliRunner

import eigenterm
from eigenterm.cli.main import app
from eigenterm.reports.events.suggestions import CITED, SAME_LOT, SAME_TEXT
from eigenterm.reports.search.results import search

JAW = "The jaw of the shears broke off during a colectomy and the surgeon retrieved it with a grasper"
PAD = "The tissue pad peeled away from the blade while the device was being cleaned on the back table"
REPORTS = [
    # id, report number, event date, lot, number of events, product code, description
    ("A", "1234567-2024-00012", "2024-03-05", "43k", 1, "GEI", JAW),
    ("B", "", "2024-03-05", "43K", 3, "GEI", "Blade fractured"),
    ("C", "", "2024-03-05", "", 1, "LFL", JAW),
    ("D", "", "", "", 1, "GEI", "This duplicates report 0001234567-2024-12, not 1234567-2023-00012."),
    ("E", "", "2024-03-06", "43K", 1, "GEI", JAW),
    ("F", "", "2024-01-01", "UNK", 1, "GEI", PAD),
    ("G", "", "2024-01-01", "UNK", 1, "GEI", PAD),
    *((f"recall{n}", "", "2024-05-01", "77", 1, "FRN", f"Unit {n} returned") for n in range(21)),
]


@pytest.fixture(autouse=True)
def shears(tmp_path, without_dagster):
    header = [
        "id",
        "report_number",
        "date_of_event",
        "lot_number",
        "number_of_events",
        "product_code",
        "description",
    ]
    path = tmp_path / "shears.tsv"
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [header, *REPORTS]))
    eigenterm.build_reports(path, collection="shears", experiments="tf")


def links(query=""):
    found = eigenterm.event_links(search("shears", query))
    return {link.report_id + link.other_id: (link.state, link.reasons) for link in found}


def test_each_rule_gives_its_reason_and_placeholders_and_batches_give_none():
    assert links() == {
        "AB": ("suggested", [SAME_LOT]),
        "AC": ("suggested", [SAME_TEXT]),
        "AD": ("suggested", [CITED]),
    }
    assert list(links("id:D")) == ["AD"]


def test_only_confirmed_links_count_once_and_within_each_group():
    def events():
        matches = search("shears", "-code:FRN")
        by_code = {row["code"]: row["events"] for row in matches.count_by("code").to_pylist()}
        return len(matches), matches.events, by_code

    assert events() == (7, 9, {"GEI": 8, "LFL": 1})
    for other, state in ("B", "confirmed"), ("C", "confirmed"), ("D", "rejected"):
        eigenterm.judge_link("shears", other, "A", state)
    assert events() == (7, 7, {"GEI": 7, "LFL": 1})
    assert search("shears", "id:A OR id:C").events == 1

    with pytest.raises(eigenterm.UserError, match="both two events"):
        eigenterm.judge_link("shears", "B", "C", "rejected")
    eigenterm.judge_link("shears", "A", "B", "suggested")
    assert events() == (7, 8, {"GEI": 8, "LFL": 1})


def test_the_command_keeps_a_verdict_on_any_pair_through_a_rename():
    def run(*options):
        return (
            CliRunner().invoke(app, ["same-event", "--collection", *options], catch_exceptions=False).stdout
        )

    run("shears", "--confirm", "G", "F", "--reviewer", "A")
    eigenterm.rename_collection("shears", "cutters")
    assert run("cutters", "--where", "id:F", "--format", "csv").splitlines()[1:] == ["F,G,confirmed,,A"]
