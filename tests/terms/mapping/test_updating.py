import pytest

import eigenterm
from eigenterm.builds.recipes import TermsRecipe
from tests.quick_builds import skip_dagster
from tests.terms.mapping.lists import WARD, listed, mapping, write_older_and_newer


@pytest.fixture
def decided(start):
    project = start(
        "phrase\nheart attack\npneumonia\ndyspnea\nheadache\nstroke\nlong covid\nzorblimab\nheart attacks\n"
    )
    for code in "12345":
        project.decide(code, reviewer="A")
    for code in "67":
        project.decide(code, none=True, reviewer="A")
    return project


def test_a_new_edition_flags_only_what_needs_a_person(decided):
    done = decided.update("newer")
    assert (done.kept, done.carried, done.flagged) == (2, 1, 4)
    rows = listed(decided)
    assert [row["state"] for row in rows] == [
        "approved",
        *["flagged"] * 3,
        "approved",
        "flagged",
        "no_concept",
        "unreviewed",
    ]
    assert [rows[at]["concept_ids"] for at in (0, 2, 5, 7)] == [["C91"], ["C92"], ["C90"], ["C91"]]
    assert "C20 Pneumonia is not in newer" in rows[1]["comment"]
    assert "now Facial pain" in rows[3]["comment"]
    assert (rows[0]["reviewer"], rows[4]["names"]) == ("A", ["Cerebrovascular accident"])
    decided.update("newer")
    assert listed(decided) == rows


@pytest.mark.slow
def test_a_promotion_takes_the_familys_projects_along(decided, start, tmp_path, capsys):
    _, newer = write_older_and_newer(tmp_path)
    (newer / "MRSTY.RRF").write_text((newer / "MRSTY.RRF").read_text().replace("Drug", "Substance"))
    stranger = start(WARD, "other", edition="athena")
    eigenterm.build_terms(newer, edition="newest", family="umls")  # a whole run of Dagster
    assert "ward is now on newest. Rows: 2 kept, 1 carried, 4 flagged." in capsys.readouterr().err
    assert (decided.progress().last_move["flagged"], stranger.record.edition) == (4, "athena")
    eigenterm.promote("older")
    assert (decided.record.edition, decided.progress().done) == ("older", 7)
    decided.update("newer")
    eigenterm.promote("older")  # it is current already, and the project was moved on purpose
    assert decided.record.edition == "newer"


@pytest.mark.parametrize(("released", "edition"), [("2026AB", "own"), ("2025AB", "demo")])
def test_work_begun_on_the_demo_goes_on_with_the_users_own_release(
    start, tmp_path, monkeypatch, released, edition
):
    skip_dagster(monkeypatch)
    quick = [TermsRecipe.find("older").own_experiments["quick"].path]
    older, newer = write_older_and_newer(tmp_path)
    for source, name in ((older, "2026AA"), (newer, released)):
        (source / "release.dat").write_text(f"umls.release.name={name}\n")
    eigenterm.build_terms(older, edition="demo", family="demo-icd10cm", experiments=quick)
    project = start(WARD, edition="demo")
    eigenterm.load_curator("demo").decide("alias", "brain attack", "C16")
    eigenterm.build_terms(newer, edition="own", family="icd10cm", experiments=quick)
    eigenterm.promote("own")
    assert project.record.edition == edition
    assert len(eigenterm.load_curator("own").rows()) == (edition == "own")


def test_a_familys_name_stands_for_its_current_edition(start):
    assert start(WARD, edition="umls").record.edition == "older"


def test_going_back_brings_back_what_stood(decided):
    before = listed(decided)
    decided.update("newer")
    decided.update("older")
    assert listed(decided) == before


def test_a_longer_list_keeps_decisions_by_code(start, tmp_path):
    project = start(WARD)
    for code in ("007", "A/2", "A3"):
        project.decide(code)
    (longer := tmp_path / "longer.csv").write_text(
        "code;description;count\nB1;stroke;9000\n007;HEART ATTACK;5\nA/2;pneumonia;30\n"
    )
    done = project.update(file=longer)
    assert (done.kept, done.flagged, done.added, done.absent) == (2, 1, 1, 4)
    assert list(mapping(project).items())[:4] == [
        ("B1", ("unreviewed", "C16")),
        ("007", ("approved", "C01")),
        ("A/2", ("flagged", "C20")),
        ("A3", ("approved", "C27", "C19")),
    ]
    assert listed(project)[1]["frequency"] == 5
    project.export(tmp_path / "out.csv")
    assert (
        (tmp_path / "out.csv")
        .read_text()
        .splitlines()[4]
        .startswith("A3,nausea and headache,500,east,approved")
    )


def test_a_list_without_codes_keeps_decisions_by_phrase(start, tmp_path):
    project = start("asthma\nthe shakes\n", file="list.txt")
    project.decide("2", "C39")
    (longer := tmp_path / "longer.txt").write_text("stroke\nasthma\nheadache\nthe shakes\n")
    project.update(file=longer)
    assert [state for state, *_ in mapping(project).values()] == ["unreviewed"] * 3 + ["approved"]
    assert mapping(project)["4"] == ("approved", "C39")
