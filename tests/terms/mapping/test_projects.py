from concurrent.futures import ThreadPoolExecutor

import pytest

import eigenterm
from eigenterm.builds.cleaning import forget
from eigenterm.core.errors import UserError
from eigenterm.store.mapping_store import RowFilter
from eigenterm.terms.mapping.concept_search import search_concepts
from eigenterm.terms.mapping.deciding import Conflict
from tests.support import invoke, jsonl, run
from tests.terms.mapping.lists import WARD, listed, mapping


def test_a_list_keeps_its_codes_frequencies_and_other_columns(start):
    project = start(WARD)
    rows = listed(project)
    assert [(row["code"], row["frequency"], row["cells"]["Ward"]) for row in rows[:2]] == [
        ("007", 1200, "east"),
        ("A/2", 30, "west"),
    ]
    assert {row["state"] for row in rows} == {"unreviewed"}
    first = project.page(RowFilter("unreviewed"), size=2)
    project.decide("007")
    second = project.page(RowFilter("unreviewed"), first.later, size=2)
    assert [row.source.code for row in first.rows + second.rows] == ["007", "A3", "A6", "A4"]
    assert project.progress().done_by_frequency == 1200 / 2000
    assert [row.source.code for row in project.rows(search="c01 ATTACK")] == ["007", "A6"]
    assert [row.source.code for row in project.rows(search="a/2")] == ["A/2"]


def test_a_plain_list_is_numbered_and_its_repeats_come_first(start):
    project = start("asthma\nstroke\nStroke\n", file="list.txt")
    assert [row.source.code for row in project.page(RowFilter()).rows] == ["2", "3", "1"]


def test_a_row_takes_several_concepts_or_none_with_what_its_phrase_asserts(start):
    project = start(WARD)
    project.decide("A/2", "c20", reviewer="A")
    project.decide("A3", ["C27", "D19"], relation="broader", assertions=["historical"], comment="both")
    project.decide("A4", none=True)
    project.decide("A5", assign_to="B", comment="which?")
    rows = {row["code"]: row for row in listed(project)}
    assert (rows["A/2"]["concept_ids"], rows["A/2"]["negated"], rows["A/2"]["reviewer"]) == (
        ["C20"],
        True,
        "A",
    )
    assert (rows["A3"]["concept_ids"], rows["A3"]["relation"], rows["A3"]["historical"]) == (
        ["C27", "C19"],
        "broader",
        True,
    )
    assert (rows["A4"]["state"], rows["A4"]["concept_ids"]) == ("no_concept", [])
    assert (rows["A5"]["state"], rows["A5"]["assigned_to"]) == ("flagged", "B")
    approved = eigenterm.sql("SELECT code, concept_id FROM mappings WHERE concept_id IS NOT NULL")
    assert approved["concept_id"].to_pylist() == ["C20", "C27", "C19"]


def test_a_decision_reaches_other_rows_and_the_linker_only_by_choice(start):
    project = start("phrase,context\nMS,a murmur\nMS,optic neuritis\nms,\nMS,old\n")
    project.decide("1", "C30", reviewer="A")
    project.decide("2", "C29", reviewer="B")
    assert [row["state"] for row in listed(project)] == ["approved", "approved", "unreviewed", "unreviewed"]
    assert eigenterm.load_curator().rows() == []
    outcome = project.decide("3", "C30", reviewer="A", same_phrase=True, alias=True)
    assert (outcome.rows, [ids for _, ids in mapping(project).values()]) == (3, ["C30", "C29", "C30", "C30"])
    assert eigenterm.load_linker().link("MS")[0].best.source == "curator"
    project.undo("A")
    assert [row["state"] for row in listed(project)] == ["approved", "approved", "unreviewed", "unreviewed"]
    assert eigenterm.load_curator().rows() == []


def test_undo_brings_back_what_stood_and_the_log_only_grows(start):
    project = start(WARD)
    for concept_id in ("C12", "C16", "C19"):
        project.decide("A5", concept_id, reviewer="A")
    project.decide("A4", none=True, reviewer="B")
    for expected in ("C16", "C12"):
        project.undo("A")
        assert mapping(project)["A5"] == ("approved", expected)
    assert [line["concept_ids"] for line in project.history("A5")] == [
        ["C12"],
        ["C16"],
        ["C19"],
        ["C16"],
        ["C12"],
    ]
    project.decide("A5", "C39", reviewer="B", replace=True)
    assert project.undo("A").rows == 0
    assert (mapping(project)["A5"], mapping(project)["A4"]) == (("approved", "C39"), ("no_concept",))


def test_nobody_overwrites_a_colleague_unawares(start):
    project = start(WARD)

    def decide(reviewer):
        try:
            return eigenterm.load_project("ward").decide("A5", "C12", reviewer=reviewer, revision=0).rows
        except Conflict:
            return 0

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(decide, "ABCD")) == 1
    with pytest.raises(Conflict, match=r"approved as C12 Asthma by [ABCD]"):
        project.decide("A5", "C16", reviewer="E")
    seen = listed(project)[4]["revision"]
    assert "C12" in project.decide("A5", "C16", reviewer="E", revision=seen).notes[0]


def test_all_that_is_matched_is_approved_in_one_step(start):
    project = start(WARD)
    project.decide("A6", flag=True)
    assert project.approve_matched().rows == 3
    assert mapping(project)["A3"] == ("approved", "C27", "C19")
    assert project.undo().rows == 3
    assert project.progress().done == 0


def test_a_correction_teaches_similar_rows_at_once_until_it_is_undone(start):
    project = start(
        "phrase\nwheezy chest\nvery wheezy chest\nno wheezy chest\nWheezy chest\nheadache\nn/a\nN/A\n"
    )
    before = mapping(project)
    assert before["2"] != ("unreviewed", "C12")
    eigenterm.load_project("ward").decide("1", "C12")  # as a colleague's process would
    rows = listed(project)[1:5]
    assert [(*row["concept_ids"], row["status"], row["negated"]) for row in rows] == [
        ("C12", "uncertain", False),
        ("C12", "uncertain", True),
        ("C12", "matched", False),
        ("C19", "matched", False),
    ]
    eigenterm.load_curator().decide("veto", "very wheezy chest", "C12")
    assert mapping(project)["2"] == before["2"]
    project.undo()
    assert mapping(project) == before


def test_a_list_learns_from_rows_that_are_its_parts(start):
    project = start("phrase\nblorp and zwunk\nblorp; no headache\nblorp\nzwunk\nno headache or zwunk\n")
    project.decide("3", "C21")
    project.decide("4", "C12")
    first, second, *_, last = listed(project)
    assert (last["concept_ids"], last["negated"]) == (["C19", "C12"], True)
    assert (first["concept_ids"], first["status"]) == (["C21", "C12"], "uncertain")
    assert [(each["concept_id"], each["assertions"]) for each in second["targets"]] == [
        ("C21", []),
        ("C19", ["negated"]),
    ]


def test_a_projects_edition_cannot_be_removed(start):
    start(WARD, edition="newer")
    with pytest.raises(UserError, match="mapping projects are on newer: ward"):
        forget("edition", "newer")


@pytest.mark.parametrize(
    ("text", "found"), [("D020521", ["C16"]), ("c20", ["C20"]), ("C9999999", []), ("MONDO:0005249", [])]
)
def test_a_code_finds_its_concept_and_no_other(linker, text, found):
    assert [candidate.target.concept_id for candidate in search_concepts(linker, text)] == found


def test_bad_input_is_refused_and_nothing_is_stored(start):
    project = start("code,phrase\nX,asthma\nX,stroke\nY,zorblimab\n")
    for arguments, options, cause in [
        (("Z",), {}, "no row"),
        (("X",), {}, "rows 1, 2"),
        (("Y", "C777"), {}, "no concept C777"),
        (("Y",), {}, "no concept to approve"),
        (("Y", "C12"), {"none": True}, "both"),
        (("Y", ["C12", "C16"]), {"alias": True}, "exactly one"),
        (("Y", "C12"), {"assertions": ["sure"]}, "An assertion is"),
    ]:
        with pytest.raises(UserError, match=cause):
            project.decide(*arguments, **options)
    assert project.history() == []
    assert project.decide("X", row=2).rows == 1
    for text, name, cause in [
        (WARD, "ward", "already"),
        ("phrase,count\nflu,many\ncold,2\n", "other", "Row 1 .* frequency"),
    ]:
        with pytest.raises(UserError, match=cause):
            start(text, name)
    project.remove()
    assert eigenterm.list_projects() == []


def test_the_commands_take_a_list_to_a_file(start, tmp_path):
    (tmp_path / "codes.csv").write_text(WARD)
    invoke("map", "new", "ward", "--file", tmp_path / "codes.csv")
    invoke("map", "decide", "ward", "A5", "C12", "C39", "--relation", "related", "--reviewer", "A")
    refused = run("map", "decide", "ward", "A5", "--none", "--reviewer", "B")
    assert (refused.returncode, "--replace" in refused.stderr) == (1, True)
    row = jsonl("map", "list", "ward")[4]
    assert (row["code"], row["state"], row["concept_ids"]) == ("A5", "approved", ["C12", "C39"])
    assert "left out" in invoke("map", "export", "ward", tmp_path / "map.json", "--as", "conceptmap").stderr
