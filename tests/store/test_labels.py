import json
import tarfile
from pathlib import Path

import pytest

from eigenterm.core.errors import UserError
from eigenterm.core.home import make_home
from eigenterm.store.label_database import questions
from eigenterm.store.labels import SETTLED, LabelLog, NewLabel
from eigenterm.store.query import sql
from eigenterm.store.remarks import Remark

FROZEN = Path(__file__).with_name("home_915f70e")


def vote(log, reviewer, label, *report_ids, how="relevance"):
    labels = [NewLabel(report_id, label, 0, reviewer) for report_id in report_ids]
    return log.record(labels, shown=report_ids[0], how=how, reviewer=reviewer)


def labels(stored):
    return {report_id: kept.label for report_id, kept in stored.labels.items()}


def test_the_labels_of_915f70e_migrate_whole():
    with tarfile.open(FROZEN / "home.tar.xz") as archive:
        (make_home() / "labels.sqlite").write_bytes(archive.extractfile("home/labels.sqlite").read())
    answers = json.loads((FROZEN / "answers.json").read_text())
    assert questions("pumps") == ["default", "air"]
    for question, history in answers["history"].items():
        stored = LabelLog("pumps", question).read()
        assert [list(made) for made in stored.decisions[::-1]] == [[*made, "unnamed"] for made in history]
        exported = [row for row in answers["labels"][question] if row["how"] != "build"]
        assert {id: (kept.label, kept.read_on) for id, kept in stored.labels.items()} == {
            row["report_id"]: (row["label"], row["duplicate_of"]) for row in exported
        }
    assert stored.sentence == "air in the line"
    vote(LabelLog("pumps"), "B", "uninteresting", "108")
    assert LabelLog("pumps").read().labels["108"].label == "interesting"


def test_a_find_stands_until_it_is_settled_and_a_later_doubt_reopens_it():
    log, stored = LabelLog("pumps"), None
    for reviewer, label, how, stands, disputed in [
        ("A", "interesting", "relevance", "interesting", False),
        ("B", "unsure", "relevance", "interesting", True),
        ("a", "uninteresting", "chosen", "unsure", True),
        ("C", "uninteresting", SETTLED, "uninteresting", False),
        ("B", "interesting", "chosen", "interesting", True),
    ]:
        vote(log, reviewer, label, "1", how=how)
        stored = log.read(stored)
        assert (labels(stored), bool(stored.disputed)) == ({"1": stands}, disputed)
        assert stored == log.read()


def test_a_groups_label_never_replaces_a_reports_own():
    log = LabelLog("pumps")
    vote(log, "A", "interesting", "2")
    vote(log, "A", "uninteresting", "1", "2", "3")
    assert labels(log.read()) == {"1": "uninteresting", "2": "interesting", "3": "uninteresting"}


def test_only_its_reviewer_takes_a_decision_back_and_its_remarks_go_with_it():
    log = LabelLog("pumps")
    log.remark([Remark("tag", "1", "Air", 1, "B"), Remark("note", "1", "Ask the maker.", 1, "B")])
    remarks = [Remark("tag", "1", "air", 0, "A"), Remark("note", "1", "Asked.", 1, "A")]
    made = log.record([], shown=None, how="import", reviewer="A", remarks=remarks)
    stored = log.read()
    assert (stored.remarks.tags, stored.remarks.note_on("1")) == ({}, "B: Ask the maker.\nA: Asked.")
    with pytest.raises(UserError, match="another reviewer's"):
        log.undo(made.id, "B")
    log.undo(made.id, "A")
    remarks = log.read(stored).remarks
    assert (remarks.tags, remarks.note_on("1")) == ({"1": ("Air",)}, "Ask the maker.")


def test_names_that_differ_in_case_are_one_question_and_sql_has_what_stands():
    vote(LabelLog("pumps", "Ärger"), "A", "uninteresting", "1")
    vote(LabelLog("pumps", "ärger"), "A", "interesting", "1")
    (row,) = sql("SELECT * FROM labels").to_pylist()
    assert list(row.values())[:5] == ["pumps", "Ärger", "1", "interesting", "A"]
    assert len(sql("SELECT * FROM label_log JOIN label_decisions ON decision = id")) == 2
