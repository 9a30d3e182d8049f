import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn.metrics import cohen_kappa_score

from eigenterm.core.errors import UserError
from eigenterm.core.progress import listening
from eigenterm.files.export import write_file
from eigenterm.store import dealing
from eigenterm.store.labels import LabelLog, NewLabel

COPIES = {f"copy-{n}": f"The casing melted and gave off smoke. Lot {n}A." for n in range(4)}


@pytest.fixture
def pair(build, topics):
    collection = build(topics(10) | COPIES)
    return collection.screen(reviewer="A"), collection.screen(reviewer="B")


def test_reviewers_are_dealt_different_cards_also_at_one_moment(pair, monkeypatch):
    def read(screening):
        for _ in range(10):
            screening.label(card := screening.next_card(), card.report_id.startswith("air"))
            yield card.report_id

    pair[0].start_from("air")
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(set, map(read, pair))
    assert len(first | second) == 20

    monkeypatch.setattr(dealing, "HELD_SECONDS", -1)
    assert pair[0].next_card().report_id == pair[1].next_card().report_id


def test_a_second_reader_gets_the_first_ones_cards_without_their_answers(pair):
    first, second = pair
    first.label("air-00", "yes")
    first.tag("air-00", "embolism")
    first.note("air-00", "Clearly.")
    card = second.next_card(double=True)
    assert (card.report_id, card.how) == ("air-00", "second")
    assert not (card.label or card.votes or card.score or card.words or card.tags or card.other_notes)
    second.label(card, "yes")
    assert second.next_card(double=True).how != "second" and second.progress().curve == [(0, 0), (1, 1)]


def test_a_disagreement_keeps_the_find_until_it_is_settled(pair):
    first, second = pair
    first.label("copy-0", "interesting")
    second.label("copy-1", "unsure")
    assert second.labels() == dict.fromkeys(COPIES, "interesting")
    conflicts = {each.report_id: each.votes for each in first.conflicts()}
    assert conflicts == {f"copy-{n}": {"A": "interesting", "B": "unsure"} for n in (1, 2, 3)}
    assert second.undo().reviewer == "B" and second.undo() is None and not first.conflicts()

    second.label("copy-0", "no")
    first.settle("copy-0", "no")
    assert first.labels() == dict.fromkeys(COPIES, "uninteresting") and not first.conflicts()
    assert [(each.reports, each.agreed) for each in first.agreement()] == [(1, 0)]


def test_a_members_own_label_outlasts_anyones_label_on_the_group(pair):
    first, second = pair
    first.label("copy-2", "interesting", duplicates=False)
    second.label("copy-0", "no")
    second.label("copy-3", "unsure")
    second.label("copy-0", "no")
    assert [first.labels()[id] for id in COPIES] == [
        "uninteresting",
        "uninteresting",
        "interesting",
        "unsure",
    ]
    assert not first.conflicts()


def test_a_label_that_an_older_group_passed_on_is_offered_for_review(pair):
    labels = [NewLabel(id, "uninteresting", None, "unnamed") for id in ("copy-0", "copy-1", "air-00")]
    LabelLog("pumps").record(labels, shown="copy-0", how="relevance")
    screening = pair[0]
    assert (screening.progress().unseen, screening.changed(), screening.card("air-00").how) == (
        1,
        [],
        "unseen",
    )
    screening.label("air-00", "yes")
    assert screening.progress().unseen == 0


def test_imports_keep_reviewers_apart_and_kappa_is_scikit_learns(pair, topics):
    draw, ids = random.Random(0), list(topics(10))
    said = [draw.choices(["interesting", "uninteresting", "unsure"], [2, 5, 1], k=40) for _ in pair]
    said[1][:20] = said[0][:20]
    for screening, labels in zip(pair, said, strict=True):
        screening.import_labels(dict(zip(ids, labels, strict=True)))
    (agreement,) = pair[0].agreement()
    assert agreement.kappa == pytest.approx(cohen_kappa_score(*said))
    differing = [id for id, first, second in zip(ids, *said, strict=True) if first != second]
    assert [each.report_id for each in pair[0].conflicts()] == differing
    pair[0].import_labels(dict.fromkeys(ids, "no"), settle=True)
    assert not pair[0].conflicts() and pair[0].agreement() == [agreement]
    assert [pair[0].labels()[id] for id in ids[:20]] == said[0][:20]


def test_tags_and_notes_are_searched_suggested_and_carried_by_files(pair, tmp_path):
    first, second = pair
    for topic, tag in [("air", "Air"), ("battery", "Power")]:
        for number in range(3):
            assert tag not in first.card(f"{topic}-09").suggested_tags
            first.label(f"{topic}-0{number}", "yes")
            first.tag(f"{topic}-0{number}", tag.lower() if number else tag)
    assert [first.card(f"{topic}-09").suggested_tags for topic in ("air", "battery", "screen")] == [
        ["Air"],
        ["Power"],
        [],
    ]
    second.tag("copy-0", "Fire; Power")
    second.note("copy-0", "=Ask the maker.")
    collection = first.collection
    assert [collection.matching(query).sum() for query in ("tag:air", "tag:power", "note:maker")] == [3, 7, 1]

    write_file(tmp_path / "out.csv", *first.export_with_reports())
    copy = collection.screen("copy")
    copy.import_labels(tmp_path / "out.csv")
    columns = ("report_id", "label", "reviewer", "tags", "note")
    assert [[row[name] for name in columns] for row in copy.export()] == [
        [row[name] for name in columns] for row in first.export()
    ]
    assert copy.import_labels(tmp_path / "out.csv") is None
    copy.undo()
    assert copy.export() == []


def test_an_import_says_what_it_did(pair, table):
    screening, header = pair[0], ["Report ID", "Label", "Comments"]
    with listening() as said:
        screening.import_labels(table("a.csv", header, [("air-00", "yes", "Seen."), ("nobody", "yes", "")]))
    assert "1 new or changed labels, 1 new or changed notes. 1 of the ids are not" in said[-1]
    assert [(row["report_id"], row["note"]) for row in screening.export()] == [("air-00", "Seen.")]
    with pytest.raises(UserError, match="blank"):
        screening.import_labels(table("b.csv", header, [("air-01", "", "")]))
    screening.import_labels(table("c.csv", header, [("air-01", "Air", ""), ("screen-01", "Display", "")]))
    screening.import_labels(table("d.csv", ["id", "Category"], [("battery-01", "Power")]))
    assert screening.tags() == ["Air", "Display", "Power"] and screening.progress().interesting == 1
    with pytest.raises(UserError, match=r"Line 3 .* unknown label"):
        screening.import_labels(table("e.csv", header, [("air-02", "no", ""), ("air-03", "intresting", "")]))


def test_the_record_accounts_for_every_report(pair):
    first, second = pair
    first.label("copy-0", "yes")
    first.label("air-00", "no")
    second.import_labels({"air-00": "no", "copy-0": "yes", "air-01": "unsure"})
    second.tag("air-00", "<b>")
    record = first.record()
    flow = {step: list(counts.values()) for step, counts in record.flow.items()}
    assert flow == {
        "Loaded": [45],
        "Filtered": [1, 0, 0, 44, 0],
        "Grouped": [44, 41],
        "Read": [6, 2, 1, 3, 0, 38],
        "Included": [4, 1, 1, 1, 0, 0],
    }
    assert "kappa is 1.00" in record.html() and "<b>" not in record.html()
    assert {"section": "Found after so many cards", "name": "2", "value": 1} in record.table()[1]
