import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenterm.sources.vocabularies.ingest import ingest_thesaurus
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.terms.diff.changes import NO_MOVES, find_changes
from eigenterm.terms.diff.report import compare_editions


def edition(folder, concepts, retired=""):
    """`concepts` has lines of id, name, synonyms and parents."""
    (folder / "source").mkdir(parents=True)
    (folder / "source/concepts.csv").write_text(f"id,name,synonyms,parents\n{concepts}")
    (folder / "source/retired.csv").write_text(f"id,successor\n{retired}")
    ingest_thesaurus(folder, [folder / "source"])
    return Thesaurus(folder)


def changes(folder, old, new, retired=""):
    found, _ = find_changes(edition(folder / "old", old), edition(folder / "new", new, retired))
    return [
        (row["change"], row["concept_id"], row["new_concept_id"], row["inferred"])
        for row in found.to_pylist()
    ]


def test_each_kind_of_change(tmp_path):
    old = """root,Disease
        flu,Flu,,root
        grippe,Grippe,,root
        pox,Pox,,root
        cowpox,Cowpox,,pox
        zona,Zona,,root
        ague,Ague,,root
        hernia,Hernia,,root"""
    new = """root,Disease
        flu,Influenza,,root
        pox2,POX,,root
        cowpox,Cowpox,,pox2
        zona,Zona,,pox2
        hernia,Hernia,,root
        covid,Covid,,root"""
    assert changes(tmp_path, old, new, "grippe,flu") == [
        ("removed", "ague", None, False),
        ("merged", "grippe", "flu", False),
        ("reidentified", "pox", "pox2", True),
        ("renamed", "flu", "flu", False),
        ("moved", "zona", "zona", False),  # but not cowpox, whose parent only changed its id
        ("added", "covid", "covid", False),
    ]


@pytest.mark.parametrize(
    ("new", "retired", "expected"),
    [
        ("B,Rheum,Chill", "A,X\nX,B", ("merged", "A", "B", False)),
        ("B,Rheum,Chill", "A,X\nX,A", ("removed", "A", None, False)),
        ("B,Rheum,Chill\nC,Cold", "A,B", ("merged", "A", "B", False)),
        ("B,Rheum,Chill\nC,Cold", "A,C", ("reidentified", "A", "C", False)),
        ("B,Rheum,Chill|Cold", "", ("merged", "A", "B", True)),
        ("B,Rheum,Chill|Cold", "A,", ("removed", "A", None, False)),
        ("B,Rheum,Chill\nC,Cold\nD,Cold", "", ("removed", "A", None, False)),
    ],
    ids=["chain", "cycle", "stated beats a name", "stated", "absorbed", "stated as deleted", "ambiguous"],
)
def test_where_a_concept_went(tmp_path, new, retired, expected):
    assert changes(tmp_path, "A,Cold\nB,Rheum,Chill", new, retired)[0] == expected


def test_a_synonym_that_another_concept_always_had_is_no_merge(tmp_path):
    assert changes(tmp_path, "A,Cold\nB,COPD,Cold", "B,COPD,Cold") == [("removed", "A", None, False)]


def test_an_edition_without_a_hierarchy_does_not_move_everything(tmp_path):
    found, notes = find_changes(
        edition(tmp_path / "old", "A,a\nB,b,,A"), edition(tmp_path / "new", "A,a\nB,b")
    )
    assert (len(found), notes) == (0, [NO_MOVES])


def test_the_report_shows_names_as_text(tmp_path):
    old, new = edition(tmp_path / "old", "A,Cold"), edition(tmp_path / "new", "A,Cold\nB,<script>Flu")
    assert compare_editions(tmp_path, old.folder, new.folder, "first", "second").added == 1
    report = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;Flu" in report and "<script" not in report


EDITIONS = st.dictionaries(st.sampled_from("ABCDE"), st.sampled_from(["cold", "flu", "pox"]), min_size=1)


@settings(max_examples=8)
@given(EDITIONS, EDITIONS)
@pytest.mark.slow
def test_the_changes_turn_the_old_edition_into_the_new(old, new):
    with tempfile.TemporaryDirectory() as folder:
        found = changes(Path(folder), *("\n".join(map(",".join, side.items())) for side in (old, new)))
    left = sorted(before for change, before, _, _ in found if change in ("removed", "merged", "reidentified"))
    came = sorted(after for change, _, after, _ in found if change in ("added", "reidentified"))
    assert (left, came) == (sorted(set(old) - set(new)), sorted(set(new) - set(old)))
    renamed = {before for change, before, _, _ in found if change == "renamed"}
    assert renamed == {key for key in old if new.get(key, old[key]) != old[key]}
