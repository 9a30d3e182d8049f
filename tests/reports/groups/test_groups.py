import random
from itertools import pairwise

import pytest

STORY = (
    "It was reported that during a routine overnight infusion of saline on the general ward the "
    "volumetric pump stopped and showed an error on its display. The nurse on duty restarted it twice, "
    "checked the tubing and the clamps, moved the line to a spare unit and sent the first one to the "
    "workshop, where an engineer opened the case, cleaned the sensors and ran the usual tests before "
    "packing it for return to its maker. "
)


def grouped(build, first, second):
    groups = build({"1": first, "2": second}, "tf").features.groups
    return groups[0] == groups[1]


@pytest.mark.parametrize(
    "first, second",
    [
        ("Leak in lot A123 on 2020-01-05.", "LEAK IN LOT 77-B9 ON 3/4/21"),
        (STORY, STORY.replace("twice", "thrice")),
        (STORY + "No injury was reported.", STORY.replace("workshop", "depot") + "No injury was reported."),
    ],
)
def test_near_duplicates(build, first, second):
    assert grouped(build, first, second)


def test_copies_are_grouped_across_batches(build, monkeypatch):
    monkeypatch.setattr("eigenterm.reports.groups.grouping.SKETCHED_REPORTS", 2)
    texts = [
        "The door broke.",
        STORY,
        "A leak was seen.",
        "The door broke.",
        STORY.replace("twice", "thrice"),
    ]
    assert build({str(n): text for n, text in enumerate(texts, 1)}, "tf").features.groups.tolist() == [
        0,
        1,
        2,
        0,
        1,
    ]


@pytest.mark.parametrize(
    "first, second",
    [
        ("There was an alarm.", "There was no alarm."),
        ("The alarm did sound.", "The alarm didn’t sound."),
        ("No alarm; a leak.", "An alarm; no leak."),
        ("She was responsive.", "She was unresponsive."),
        ("She alleges a headache.", "She alleges a stroke."),
        ("The patient recovered.", "The patient died."),
    ],
)
def test_a_negation_a_disease_or_a_death_keeps_reports_apart(build, first, second):
    assert not grouped(build, STORY * 2 + first, STORY * 2 + second)


APART = [
    ("No conclusion can be drawn.", "It was reported that the patient died."),
    ("She got a tan.", "She got a graft."),
    ("She was hurt.", "She was not hurt."),
    ("She could have died.", "She died."),
    ("It gave 5 mg.", "It gave 500 mg."),
    ("It gave 5 mg.", "It gave .5 mg."),
    ("It gave 5 mg.", "It gave 5 g."),
    ("It gave 5mg.", "It gave 50mg."),
    ("It gave 10000 units.", "It gave 1000 units."),
    ("It ran at 1,000.5 mL/h.", "It ran at 1,000.2 mL/h."),
    ("Her glucose was 30.", "Her glucose was 300."),
]
TOGETHER = [
    ("Lot 7A, serial 259.", "LOT 5G; SERIAL 12"),
    ("It broke on 3/4/21.", "It broke on 2020-01-05."),
    ("It broke on July 3, 2021.", "It broke on 14 June 2020."),
    ("The customer stated that it broke. (B)(4).", "It was reported that it broke."),
]


@pytest.mark.parametrize("field", ["description", "narrative"])
def test_a_card_holds_only_reports_that_say_the_same_in_both_texts(build, field):
    reports = {}
    for number, endings in enumerate(APART + TOGETHER):
        opening = f"{STORY} Case {'x' * (number + 1)}. "
        for side, ending in zip("ab", endings, strict=True):
            texts = (opening + ending, "", "") if field == "description" else (opening, "", ending)
            reports[f"{number:02}{side}"] = texts
    features = build(reports, "tf", groups={"similarity": 0.7}).features
    share_a_card = features.cards[::2] == features.cards[1::2]
    assert share_a_card.tolist() == [False] * len(APART) + [True] * len(TOGETHER)


def test_a_card_holds_one_device(build, table):
    header = [
        "report_id",
        "description",
        "product_code",
        "manufacturer",
        "brand",
        "model_number",
        "lot_number",
    ]
    devices = ["FRN Acme Flo-1 A 1", "FRN ACME FLO1 A 2", "MEB Acme Flo-1 A 1", "FRN Zenith Flo-1 A 1"]
    devices += ["FRN Acme Flo-2 A 1", "FRN Acme Flo-1 B 1"]
    rows = [(f"R{number}", STORY, *device.split()) for number, device in enumerate(devices)]
    features = build(experiment="tf", source=table("devices.csv", header, rows)).features
    assert (features.groups.tolist(), features.cards.tolist()) == ([0] * 6, [0, 0, 2, 3, 4, 5])


def test_the_text_hash_is_that_which_stored_labels_hold(build):
    """A label keeps its report's hash. If these change, every stored label is flagged as changed."""
    texts = {"1": "The pump stopped.", "2": ("Patient’s naïve ﬁlter, 5 µg™", "", "No fault."), "3": ""}
    assert build(texts, "tf").features.text_hashes.tolist() == [4611628337447749395, 8262405420256568110, 0]


def test_event_types_are_never_mixed_and_blank_reports_stay_single(build):
    assert not grouped(build, (STORY, "Death", ""), (STORY, "Malfunction", ""))
    assert build({"1": "", "2": "", "3": STORY}, "tf").features.groups.tolist() == [0, 1, 2]


def test_groups_agree_with_comparing_every_pair(build):
    draw = random.Random(0)
    vocabulary = [f"w{a}{b}" for a in "bcdfghjklm" for b in "bcdfghjklm"]
    texts = []
    for _ in range(40):
        base = draw.choices(vocabulary, k=80)
        for changes in (0, 1, 1, 3, 10):
            words = list(base)
            for place in draw.sample(range(80), changes):
                words[place] = draw.choice(vocabulary)
            texts.append(words)
    groups = build({f"{n:03}": " ".join(words) for n, words in enumerate(texts)}, "tf").features.groups
    pairs = [set(pairwise(["", *words])) for words in texts]

    def overlap(a, b):
        return len(pairs[a] & pairs[b]) / len(pairs[a] | pairs[b])

    assert all(overlap(row, leader) >= 0.9 for row, leader in enumerate(groups))
    leaders = sorted(set(groups))
    assert len(leaders) <= 125 and all(overlap(a, b) < 0.9 for a in leaders for b in leaders if a < b)
