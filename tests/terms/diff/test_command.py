import csv
import json

import pytest

import eigenterm
from eigenterm.cli.diff import diff
from eigenterm.cli.output import Format
from eigenterm.core.errors import UserError
from eigenterm.store.catalog import open_edition
from eigenterm.terms.diff.editions import diff_editions
from tests.quick_builds import building_in, train_quickly

pytestmark = pytest.mark.slow

OLD = {
    "C1": "Grippe",
    "C2": "Influenza",
    "C3": "Ague",
    "C4": "Marthambles",
    "C5": "Oedema",
    "C6": "Pox",
    "C7": "Hepatitis",
}
NEW = {"C2": "Influenza", "C5": "Edema", "C8": "Pox", "C7": "Hepatitis", "C9": "Viral hepatitis"}
MRCUI = "C0|1999AA|SY|||C1|Y|\nC1|2025AA|SY|||C2|Y|\nC3|2025AA|DEL|||||\nC4|2025AA|RB|||C5|Y|\n"
MAPPINGS = """ward,phrase,concept_id
1,influenza,C2
2,grippe,C1
3,,C0
4,ague,C3
5,marthambles,C4
6,pox,C6
7,,C1|C5
8,viral hepatitis,C7
9,,C404
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editions")
    train_quickly(folder / "home")
    with building_in(folder / "home"):
        for name, concepts in (("2025AA", OLD), ("2025AB", NEW)):
            (folder / name).mkdir()
            atoms = (
                f"{cui}|ENG|P|L1|PF|S1|Y|A1||||MSH|MH|D1|{text}|0|N||\n" for cui, text in concepts.items()
            )
            (folder / name / "MRCONSO.RRF").write_text("".join(atoms))
            (folder / name / "MRCUI.RRF").write_text(MRCUI if concepts is NEW else "")
            eigenterm.build_terms(folder / name)
        eigenterm.build_terms(folder / "2025AA", edition="other", family="other")
    (folder / "mappings.csv").write_text(MAPPINGS)
    return folder


@pytest.fixture(autouse=True)
def home(built, monkeypatch):
    monkeypatch.setenv("EIGENTERM_HOME", str(built / "home"))


def printed(capsys, **options):
    diff("2025AA", "2025AB", format=Format.jsonl, **options)
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_one_object_for_each_change(capsys):
    assert [(row["concept_id"], row["change"]) for row in printed(capsys)] == [
        ("C3", "removed"),
        ("C4", "removed"),
        ("C1", "merged"),
        ("C6", "reidentified"),
        ("C5", "renamed"),
        ("C9", "added"),
    ]


def test_a_build_is_compared_with_its_familys_previous_edition():
    assert "edition_diff" not in open_edition("2025AA").folders()
    assert "edition_diff" not in open_edition("other").folders()
    assert "Viral hepatitis" in (open_edition("2025AB").folders()["edition_diff"] / "report.html").read_text()


def test_only_a_stated_merge_is_carried_forward(built, capsys):
    rows = printed(capsys, mappings=built / "mappings.csv")
    assert [
        (r["concept_id"], r["change"], r["action"], r["new_concept_id"], r["suggested_id"]) for r in rows
    ] == [
        ("C1", "merged", "carried", "C2", ""),
        ("C0", "merged", "carried", "C2", ""),
        ("C3", "removed", "review", "", ""),
        ("C4", "removed", "review", "", ""),
        ("C6", "reidentified", "review", "", "C8"),
        ("C1|C5", "merged|renamed", "review", "C2|C5", ""),
        ("C7", "relinked", "review", "C7", "C9"),
        ("C404", "unknown", "review", "", ""),
    ]
    assert "broader: C5 Edema" in rows[3]["reason"]


def test_the_output_file_has_every_row_and_the_users_columns(built, tmp_path):
    diff("2025AA", "2025AB", mappings=built / "mappings.csv", output=tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["ward"] for row in rows] == list("123456789")
    assert (rows[0]["action"], rows[0]["new_concept_id"]) == ("keep", "C2")


@pytest.mark.parametrize(
    ("new", "message"), [("other", "--family umls"), ("absent", "no edition named absent")]
)
def test_editions_that_cannot_be_compared(new, message):
    with pytest.raises(UserError, match=message):
        diff_editions("2025AA", new)
