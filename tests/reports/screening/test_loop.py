import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from eigenterm.core.errors import UserError
from eigenterm.files.export import write_file
from eigenterm.store.labels import LabelLog

COPIES = {
    f"copy-{n:02}": f"The casing melted and gave off smoke. Lot {n}A, serial {n * 37}." for n in range(50)
}
LABELLER = """
import sys
from eigenterm.store.labels import LabelLog, NewLabel
log = LabelLog("pumps")
for number in range(int(sys.argv[2])):
    log.record([NewLabel(f"{sys.argv[1]}-{number}", "interesting", 0, "A")], shown=None, how="import")
    print(f"{sys.argv[1]}-{number}", flush=True)
"""


def topic(card):
    return card.report_id.split("-")[0]


@pytest.mark.parametrize("experiment", ["default", "glsa", "tf", "ngram"])
def test_a_sentence_seeds_the_queue(build, experiment):
    screening = build(experiment=experiment).screen()
    assert screening.next_card().how == "exploration" and screening.next_card().score is None
    screening.start_from("Air in line")
    assert [topic(card) for card in screening.next_cards(3)] == ["air"] * 3
    screening.label(screening.next_card(), "yes")
    assert screening.next_card().words
    with pytest.raises(UserError, match="No report uses"):
        screening.start_from("xyzzy")


def test_an_example_seeds_the_queue_and_the_card_says_why(build):
    screening = build().screen()
    screening.start_like("battery-03")
    card = screening.next_card()
    assert topic(card) == "battery" and card.how == "relevance" and card.url is None
    assert [(near["report_id"], near["label"]) for near in card.nearest] == [("battery-03", "interesting")]
    telling = card.words[0]
    assert telling.weight > 0 and telling.word in "battery charge power cord shutdown drained outlet voltage"
    _, start, end = telling.spans[0]
    assert card.report["description"][start:end].startswith(telling.word)


def test_a_word_that_every_report_holds_is_no_reason(build, topics):
    screening = build({id: f"voluntary {text}" for id, text in topics().items()}).screen()
    screening.start_from("voluntary air")
    words = [word.word for word in screening.next_card().words]
    assert "air" in words and "voluntary" not in words


def test_evidence_is_whole_words_as_the_report_spells_them(build, topics):
    texts = dict.fromkeys(("odd-1", "odd-2"), "(B)(4) re-used; she developed rashes at 3 L")
    screening = build(topics() | texts).screen()
    screening.label("odd-1", "yes", duplicates=False)
    assert {word.word for word in screening.card("odd-2").words} == {"used", "developed", "rashes"}


@pytest.mark.parametrize("experiment", ["default", "tf"])
def test_a_marked_word_counts_at_once(build, experiment):
    screening = build(experiment=experiment).screen()
    screening.import_labels({"air-00": 1, "screen-00": 0})
    screening.mark("Voltage")
    screening.mark("air", -1)
    card = screening.next_card()
    assert "voltage" in card.report["description"] and card.words[0].word == "voltage"
    assert screening.collection.rank(top=1)["report_id"][0].as_py() == card.report_id
    screening.mark("voltage", 0)
    assert screening.marked_words() == {"air": -1} and screening.card(card.report_id).score < card.score - 1
    with pytest.raises(UserError, match="no report uses it"):
        screening.mark("xyzzy")


def test_a_marked_words_neighbours_and_synonyms_count_too(build, topics):
    deaths = {"end-1": "pump ward the patient passed away", "end-2": "pump night the patient expired"}
    collection = build(topics() | deaths)
    collection.screen().mark("voltage")
    first = collection.rank(top=30)["report_id"].to_pylist()
    assert (
        all(id.startswith("battery") for id in first) and sum("voltage" in topics()[id] for id in first) < 20
    )
    collection.screen("deaths").start_from("The patient died")
    assert set(collection.rank(question="deaths", top=2)["report_id"].to_pylist()) == set(deaths)


@pytest.mark.parametrize("experiment", ["default", "tf", "ngram"])
def test_a_report_with_only_a_narrative_is_ranked_and_offered(build, topics, experiment):
    told = {"told": ("", "", topics()["air-00"]), "blank": ""}
    screening = build(topics() | told, experiment).screen()
    screening.import_labels({"air-00": 1, "screen-00": 0})
    assert "told" in [card.report_id for card in screening.next_cards(3)]
    assert screening.progress().without_text == 1


def test_a_card_shows_what_else_differs(build, table):
    rows = [
        (n, f"The casing melted. Lot {n}77.", f"2024-01-0{n}", ward) for n, ward in ((1, "ICU"), (2, "ER"))
    ]
    collection = build(
        experiment="tf", source=table("a.csv", ["report_id", "description", "event_date", "Ward"], rows)
    )
    card = collection.screen().card("1")
    assert [(each.field, each.examples) for each in card.differences] == [
        ("event date", ["2024-01-02"]),
        ("Ward", ["ER"]),
    ]
    assert (card.duplicates, card.variants) == (["2"], ["277"])


def test_a_maude_report_links_to_fda(build, tmp_path):
    source = tmp_path / "foitext.txt"
    header = "MDR_REPORT_KEY|MDR_TEXT_KEY|TEXT_TYPE_CODE|PATIENT_SEQUENCE_NUMBER|DATE_REPORT|FOI_TEXT\n"
    source.write_text(header + "140582|1|D|1||THE PUMPS’ ALARMS SOUNDED.\n140583|2|D|1||A LEAK.\n")
    screening = build(source=source).screen()
    screening.start_from("alarm")
    card = screening.next_card()
    assert card.url.startswith("https://www.accessdata.fda.gov/") and card.url.endswith("mdrfoi__id=140582")
    assert [span[1:] for word in card.words if word.word == "alarm" for span in word.spans] == [(11, 17)]


def test_the_strategies_differ_as_named(build):
    collection = build()
    screening = collection.screen()
    screening.import_labels({"air-00": 1, "air-01": 1, "battery-00": 0, "screen-00": 0})
    scores = collection.rank()["score"].to_pylist()
    assert screening.next_card("relevance").score == pytest.approx(max(scores), abs=1e-4)
    assert abs(screening.next_card("uncertainty").score) == pytest.approx(min(map(abs, scores)), abs=1e-4)
    assert screening.next_card("nearest").nearest[0]["similarity"] > 0.6
    assert topic(screening.next_card("relevance", "voltage")) == "battery"


def test_only_occlusion_labels_still_bring_other_kinds(build):
    screening = build().screen()
    for number in range(6):
        screening.label(f"occlusion-{number:02}", "interesting")
    batch = screening.next_cards(10)
    assert len({card.report_id for card in batch}) == 10
    assert 5 < sum(topic(card) == "occlusion" for card in batch) < 10


def test_fifty_reports_that_differ_by_lot_are_one_card(build, topics):
    screening = build(topics() | COPIES).screen()
    screening.start_from("smoke")
    batch = screening.next_cards(10)
    assert [card.count for card in batch if topic(card) == "copy"] == [50]
    screening.label(batch[0], "interesting")
    assert screening.labels() == dict.fromkeys(COPIES, "interesting")
    assert (screening.progress().found, screening.progress().interesting) == (1, 50)

    screening.label("copy-07", "unsure", duplicates=False)
    screening.label(batch[0].report_id, "uninteresting")
    assert screening.labels() == dict.fromkeys(COPIES, "uninteresting") | {"copy-07": "unsure"}


def test_unsure_is_neither_trained_on_nor_shown_again(build):
    screening = build().screen()
    screening.import_labels({"air-00": 1, "screen-00": 0})
    first, second = screening.next_cards(2)
    screening.label(first, "unsure")
    assert (screening.next_card().report_id, screening.next_card().score) == (second.report_id, second.score)


def test_undo_restores_the_label_before_and_stays_in_the_history(build):
    screening = build(experiment="tf").screen()
    first, other = screening.label("air-00", "yes"), screening.label("air-01", "yes")
    screening.label("air-00", "no")
    assert screening.undo().label == "uninteresting"
    assert screening.labels() == {"air-00": "interesting", "air-01": "interesting"}
    assert screening.undo(first.id).report_id == "air-00" and screening.undo(first.id) is None
    assert screening.labels() == {"air-01": "interesting"}
    assert [made.undone_at is None for made in screening.history()] == [False, True, False]
    assert other.model.startswith("tf@") and other.decided_at.endswith("+00:00")


def test_questions_are_apart_and_an_export_imports(build, tmp_path):
    collection = build()
    collection.screen("Air faults").import_labels({"air-00": 1, "screen-00": 0, "battery-00": "unsure"})
    collection.screen().label("screen-01", 1)
    assert collection.questions() == ["default", "Air faults"]
    assert collection.rank(question="air faults")["report_id"][0].as_py().startswith("air")
    write_file(tmp_path / "labels.xlsx", *collection.screen("Air faults").export_with_reports())
    copy = collection.screen("copy")
    assert copy.import_labels(tmp_path / "labels.xlsx").reports == 3
    assert (
        copy.labels() == collection.labels("Air faults")
        and copy.import_labels(tmp_path / "labels.xlsx") is None
    )


def test_a_rebuild_keeps_labels_ranks_newcomers_and_flags_new_text(build, topics):
    reports = topics(10)
    labels = {id: "interesting" if id.startswith("air") else "uninteresting" for id in list(reports)[::2]}
    build(reports).screen().import_labels(labels)
    newcomers = {f"new-{id}": text for id, text in topics(25, seed=1).items()}
    revised = {"air-00": reports["air-00"] + " patient died", "air-02": reports["air-02"].upper()}
    collection = build(
        {id: text for id, text in (reports | newcomers | revised).items() if id != "screen-00"}
    )
    screening = collection.screen()
    assert len(labels) == 20 and screening.labels() == labels
    ranked = collection.rank()["report_id"].to_pylist()
    assert set(newcomers) <= set(ranked) and all("air" in id for id in ranked[:25])
    assert screening.changed() == ["air-00"] and screening.card("air-00").text_changed
    screening.label("air-00", "interesting")
    assert screening.changed() == []


def test_six_labels_give_an_uncalibrated_score_and_a_wide_interval(build):
    screening = build().screen()
    screening.start_from("air")
    for _ in range(6):
        screening.label(card := screening.next_card(), topic(card) == "air")
    stopping = screening.progress().stopping
    assert not screening.next_card().calibrated and not stopping.can_stop
    assert stopping.recall_at_least < 0.1 and "between" in stopping.message


def test_threads_share_a_screening(build, topics):
    screening = build().screen()

    def label(report_id):
        screening.label(report_id, report_id.startswith("air"))
        return screening.next_card()

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(label, list(topics(8))))
    assert set(screening.labels()) == set(topics(8))


def labeller(name, count):
    return subprocess.Popen(
        [sys.executable, "-c", LABELLER, name, str(count)], stdout=subprocess.PIPE, text=True
    )


def test_two_processes_label_at_once():
    processes = [labeller(name, 40) for name in "ab"]
    acknowledged = [line for process in processes for line in process.communicate()[0].split()]
    assert len(acknowledged) == 80 and set(LabelLog("pumps").read().labels) == set(acknowledged)


def test_an_acknowledged_label_survives_kill_9():
    with labeller("a", 10**6) as process:
        acknowledged = [process.stdout.readline().strip() for _ in range(15)]
        process.kill()
        acknowledged += process.stdout.read().split()
    assert process.returncode == -signal.SIGKILL
    assert set(acknowledged) <= set(LabelLog("pumps").read().labels)
