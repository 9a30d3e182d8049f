import csv
import json
import math
import random
import shutil

import dagster as dg
import pytest
from typer.testing import CliRunner

import eigenterm
from eigenterm.builds.cleaning import forget
from eigenterm.builds.status import status
from eigenterm.cli.main import app
from eigenterm.pipelines.definitions import definitions
from eigenterm.reports.collection import Collection
from eigenterm.reports.concepts.folder import ReportConcepts
from eigenterm.reports.concepts.mentions import edition_changed
from eigenterm.reports.search.enrichment import _compared
from eigenterm.store.catalog import open_collection
from eigenterm.terms.curation import load_curator
from tests.quick_builds import building_in

pytestmark = pytest.mark.usefixtures("without_dagster")

FINDINGS = {
    "FRN": ["SUBARACHNOID HEMORRHAGE"] * 3 + ["BLEEDING"] * 3 + ["NO BLEEDING", "PAIN", "PAIN", "NOTHING"],
    "MEB": ["CEREBRAL HEMORRHAGE"] * 2
    + ["PAIN"] * 8
    + ["NO EVIDENCE OF HEMORRHAGE"] * 8
    + ["HIS MOTHER HAD A HEMORRHAGE", "RETURN IF THERE IS BLEEDING"],
}


@pytest.fixture(scope="module")
def collection_home(built_home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("concepts")
    shutil.copytree(built_home, folder / "home")
    chance = random.Random(0)
    with (folder / "reports.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["report_id", "product_code", "description", "manufacturer_narrative"])
        for code, findings in FINDINGS.items():
            for number, finding in enumerate(findings):
                filler = " ".join("".join(chance.choices("BCDFGKLMNPQRTV", k=7)) for _ in range(12))
                writer.writerow(
                    [f"{code}{number:02}", code, f"{filler}. {finding}.", "THE LABEL LISTS BLEEDING."]
                )
    with building_in(folder / "home"):
        eigenterm.build_reports(
            folder / "reports.csv", collection="pumps", experiments=["tf"], edition="mine"
        )
    return folder / "home"


@pytest.fixture
def pumps(collection_home, home):
    shutil.copytree(collection_home, home)
    return open_collection("pumps")


def test_the_table_holds_offsets_into_the_reports(pumps):
    counts = eigenterm.sql(
        """SELECT count(*) AS mentions, count(*) FILTER (negated) AS negated, min(edition) AS edition
        FROM report_concepts JOIN reports USING (collection, report_id)
        WHERE field = 'description' AND description[start + 1 : "end"] = text"""
    )
    assert counts.to_pylist() == [{"mentions": 29, "negated": 9, "edition": "small"}]


def test_lineage_runs_from_both_sources():
    graph = definitions().resolve_asset_graph()
    upstream = dg.AssetSelection.assets("report_concepts").upstream().resolve(graph)
    assert {dg.AssetKey("reports"), dg.AssetKey("thesaurus")} <= upstream


@pytest.mark.parametrize(
    ("written", "rows"),
    [
        ("concept:hemorrhage", [0, 1, 2, 3, 4, 5, 10, 11]),
        ("concept:BRAIN-BLEED", [0, 1, 2, 10, 11]),
        ('concept:"cerebral haemorrhage" code:MEB', [10, 11]),
        ("concept:SAH concept:pain code:FRN", [0, 1, 2, 7, 8]),
        ("concept:asthma", []),
    ],
)
def test_the_filter_takes_descendants_and_leaves_denials(pumps, written, rows):
    assert Collection(pumps).matching(written).nonzero()[0].tolist() == rows


@pytest.mark.parametrize(
    ("typed", "message"),
    [("hemorrhagic shock", "no concept"), ("MS", "several"), ("no pain", "without “no”")],
)
def test_the_filter_never_guesses(pumps, typed, message):
    with pytest.raises(eigenterm.UserError, match=message):
        Collection(pumps).matching(f'concept:"{typed}"')


def test_counts_and_intervals_are_those_of_the_formula(pumps):
    arguments = ["concepts", "--collection", "pumps", "--product-code", "frn", "--format", "jsonl"]
    printed = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    rows = {row["concept_id"]: row for row in map(json.loads, printed.splitlines())}
    assert list(rows) == ["BLEED", "SAH"]
    ratio = (6.5 / 10.5) / (2.5 / 20.5)
    reach = math.exp(1.959964 * math.sqrt(1 / 6.5 - 1 / 10.5 + 1 / 2.5 - 1 / 20.5))
    expected = {"reports": 6, "share": 0.6, "other_reports": 2, "other_share": 0.1, "ratio": ratio}
    expected |= {"low": ratio / reach, "high": ratio * reach}
    assert {name: rows["BLEED"][name] for name in expected} == pytest.approx(expected, rel=1e-3)


def test_interesting_reports_are_the_default_subset(pumps):
    with pytest.raises(eigenterm.UserError, match="eigenterm label"):
        eigenterm.compare_concepts("pumps")
    labels = {"MEB02": "yes", "MEB03": "yes", "FRN00": "no", "FRN07": "no", "FRN09": "no"}
    (row,) = eigenterm.compare_concepts("pumps", against="label:uninteresting", labels=labels).to_pylist()
    assert (row["name"], row["reports"], row["other_reports"]) == ("Pain", 2, 1)


def test_copies_of_reports_do_not_narrow_an_interval():
    def side(reports, hits, copies):
        return reports * copies, reports * copies**2, hits * copies, hits * copies**2, hits * copies**2

    once, copied = (_compared("", "", side(20, 8, copies), side(50, 0, copies)) for copies in (1, 30))
    assert (copied["low"], copied["high"]) == pytest.approx((once["low"], once["high"]))


def test_a_veto_makes_the_collection_stale_and_a_rebuild_applies_it(pumps):
    assert not edition_changed(pumps)
    load_curator().decide("veto", "bleeding", "BLEED")
    assert edition_changed(pumps)
    (rebuilt,) = eigenterm.build_reports([], collection="pumps")
    assert Collection(rebuilt).matching("concept:BLEED").nonzero()[0].tolist() == [0, 1, 2, 10, 11]


def test_status_still_answers_once_a_collections_edition_is_removed(pumps):
    forget("edition", "small")
    (entry,) = status()
    assert "its edition" in entry.stale


@pytest.mark.slow
def test_reports_get_symptoms_and_harms_without_an_edition(tmp_path, monkeypatch):
    texts = [
        "The patient died after bleeding and perforation with chest pain.",
        "No death or injury was reported. The battery was dead, and the ICD gave a shock.",
        "My father passed away while he used the pump.",
        "His father died of a stroke. A leak could cause death.",
    ]
    with (tmp_path / "reports.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("report_id", "description"), *enumerate(texts)])
    monkeypatch.setenv("EIGENTERM_ANNOTATE_UP_TO", "3")
    (large,) = eigenterm.build_reports(tmp_path / "reports.csv", collection="mine", experiments=["tf"])
    assert not large.has(ReportConcepts)
    assert Collection(large).matching("concept:death").tolist() == [True, False, True, False]
    assert not Collection(large).matching("concept:D012769").any()

    monkeypatch.delenv("EIGENTERM_ANNOTATE_UP_TO")
    eigenterm.build_reports([], collection="mine")
    names = eigenterm.sql("SELECT name FROM report_concepts WHERE row = 0 ORDER BY start")["name"]
    assert names.to_pylist() == ["Death", "Hemorrhage", "Perforation", "Chest Pain"]
