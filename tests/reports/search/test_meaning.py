"""Search by meaning, on reports in which three wordings take turns in the same sentences."""

import random

import pytest

import eigenterm
from eigenterm.core.errors import UserError

CHANCE = random.Random(0)
PEOPLE, TIMES = ["patient", "man", "woman", "child", "user"], ["overnight", "yesterday", "today", "later"]
DEATHS = [
    f"The {CHANCE.choice(PEOPLE)} {CHANCE.choice(['died', 'expired', 'passed away'])} {CHANCE.choice(TIMES)} "
    f"in hospital, and the autopsy gave the cause as {CHANCE.choice(['sepsis', 'stroke', 'cancer'])}."
    for _ in range(60)
]
FAULTS = [
    f"The {CHANCE.choice(['case', 'door', 'screen'])} {CHANCE.choice(['cracked', 'broke'])} during "
    f"{CHANCE.choice(['shipping', 'cleaning', 'testing'])}, and a technician replaced the part."
    for _ in range(60)
]


def test_related_words_and_similar_reports(tmp_path, without_dagster):
    rows = "".join(f"{number}\t{text}\n" for number, text in enumerate([*DEATHS, *FAULTS]))
    (tmp_path / "reports.tsv").write_text(f"report_id\tdescription\n{rows}")
    eigenterm.build_reports(tmp_path / "reports.tsv", collection="made")
    collection = eigenterm.load_collection("made")
    assert set(eigenterm.related_words(collection, "died")["died"][:2]) == {"expired", "passed away"}
    assert eigenterm.related_words(collection, "zebra") == {}

    like = [row["report_id"] for row in eigenterm.search(collection, like="0", similar=59)]
    assert sorted(map(int, like)) == list(range(1, 60))
    about = list(eigenterm.search(collection, "-died", about="died", similar=10))
    assert len(about) == 10 and all(row["description"] in DEATHS for row in about)
    assert not any("died" in row["description"] for row in about)
    with pytest.raises(UserError, match="no report with that id"):
        eigenterm.search(collection, like="999")
